#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/support/text.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/tools/report/table.hpp"
#include "tuner/tools/upkeep/prune.hpp"

namespace warptune::cli {
namespace {

class CachePruneCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("--device", choice_.filter.device, "DEVICE",
                "Choose this device's results, current or not");
    options.add("--space", choice_.filter.space, "NAME",
                "Choose this space's results, current or not");
    Option& age = options.add("--older-than", choice_.older_than_days, "DAYS",
                              "Choose what has had no run for this long, current or not");
    age.least = 1;
    age.most = 36'500;
    options.add_flag("--yes", confirmed_, "Remove it. Without this, nothing is changed");
    options.add_cache(cache_);
  }

  int run() override {
    const CacheLayout cache(cache_);
    const std::vector<Removal> removals = plan_pruning(cache, choice_);
    Table table({">size", "what", "reason"});
    Json items = Json::array();
    std::uint64_t bytes = 0;
    for (const Removal& removal : removals) {
      table.add({format_bytes(static_cast<double>(removal.bytes)), removal.what, removal.reason});
      items.push_back(
          {{"what", removal.what}, {"reason", removal.reason}, {"bytes", removal.bytes}});
      bytes += removal.bytes;
    }
    if (!json && !removals.empty()) fmt::print("{}", table.render());
    if (confirmed_) prune(cache, removals);

    const std::string size = format_bytes(static_cast<double>(bytes));
    if (json) {
      print_json({{"cache", cache.root().string()},
                  {"removed", confirmed_},
                  {"bytes", bytes},
                  {"items", items}});
    } else if (removals.empty()) {
      fmt::print("{} has nothing to prune\n", cache.root().string());
    } else if (confirmed_) {
      fmt::print("removed {} from {}\n", size, cache.root().string());
    } else {
      fmt::print("this would remove {} from {}. To do so, add --yes.\n", size,
                 cache.root().string());
    }
    return done;
  }

 private:
  PruneChoice choice_;
  bool confirmed_ = false;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Command> make_cache_prune_command() {
  return std::make_unique<CachePruneCommand>();
}

}  // namespace warptune::cli
