#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/support/text.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/tools/report/dispatch_summary.hpp"
#include "tuner/tools/report/table.hpp"
#include "tuner/tools/upkeep/inventory.hpp"

namespace warptune::cli {
namespace {

Json holding_json(const Holding& holding) {
  Json best;
  if (holding.winner) {
    best = {{"config", *holding.winner},
            {"time_ms", holding.time_ms ? Json(*holding.time_ms) : Json()},
            {"verified", holding.verified}};
  }
  return {{"device", holding.device},     {"space", holding.space},
          {"problem", holding.problem},   {"best", best},
          {"results", holding.results},   {"imported", holding.imported},
          {"updated", holding.updated},   {"bytes", holding.bytes},
          {"path", holding.path.string()}};
}

std::string holdings_text(const std::vector<Holding>& holdings) {
  std::string text;
  for (auto holding = holdings.begin(); holding != holdings.end();) {
    const std::string& device = holding->device;
    Table table({"space", "problem", ">results", ">size", "updated (UTC)", ">time", "winner"});
    for (; holding != holdings.end() && holding->device == device; ++holding) {
      std::string problem = holding->problem.describe();
      std::string winner = "none";
      for (const Dispatcher& dispatcher :
           holding->dispatchers.value_or(std::vector<Dispatcher>())) {
        problem += (problem.empty() ? "" : "; ") + dispatcher.region.describe();
        winner = "dispatched";
      }
      const char* mark = holding->verified || holding->imported ? "" : " (not verified)";
      table.add({holding->space, problem, std::to_string(holding->results),
                 format_bytes(static_cast<double>(holding->bytes)),
                 holding->updated.substr(0, sizeof "2026-01-31 09:54" - 1),
                 holding->time_ms ? format_duration(*holding->time_ms) : "",
                 holding->winner ? holding->winner->describe() + mark : winner});
    }
    text += fmt::format("{}{}\n{}", text.empty() ? "" : "\n", device, table.render("  "));
  }
  return text;
}

class CacheListCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("--device", filter_.device, "DEVICE", "List this device's results alone");
    options.add("--space", filter_.space, "NAME", "List the results of this space alone");
    options.add_cache(cache_);
  }

  int run() override {
    const CacheLayout cache(cache_);
    const std::vector<Holding> holdings = list_holdings(cache, filter_);
    Json entries = Json::array();
    Json dispatchers = Json::array();
    for (const Holding& holding : holdings) {
      for (const std::string& damage : holding.damage) warn(damage);
      if (!holding.dispatchers) entries.push_back(holding_json(holding));
      for (const Dispatcher& dispatcher : holding.dispatchers.value_or(std::vector<Dispatcher>()))
        dispatchers.push_back(describe_dispatcher(dispatcher));
    }
    if (json) {
      print_json(
          {{"cache", cache.root().string()}, {"entries", entries}, {"dispatchers", dispatchers}});
    } else if (holdings.empty()) {
      fmt::print("{} has no entry to list\n", cache.root().string());
    } else {
      fmt::print("{}", holdings_text(holdings));
    }
    return done;
  }

 private:
  HoldingFilter filter_;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Command> make_cache_list_command() {
  return std::make_unique<CacheListCommand>();
}

}  // namespace warptune::cli
