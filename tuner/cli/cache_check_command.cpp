#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/backends/discovery.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/tools/report/table.hpp"
#include "tuner/tools/upkeep/audit.hpp"

namespace warptune::cli {
namespace {

class CacheCheckCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("spaces", spaces_, "FILE", "Check these spaces' entries alone");
    options.add("--device", device_, "DEVICE", "Check this device's entries alone");
    options.add_cache(cache_);
  }

  int run() override {
    const CacheLayout cache(cache_);
    std::string device = device_;
    if (!device.empty() && std::ranges::count(cache.devices(), device) == 0) {
      device = find_device(device).identity();
    }
    const std::vector<Verdict> verdicts = audit(cache, {spaces_.begin(), spaces_.end()}, device);
    const auto troubled = std::ranges::count_if(verdicts, &Verdict::needs_attention);

    Table table({"state", "space", "problem", "device", "reason"});
    Json entries = Json::array();
    for (const Verdict& verdict : verdicts) {
      table.add({name_of(verdict.state), verdict.space, verdict.problem.describe(), verdict.device,
                 verdict.reason});
      entries.push_back({{"state", name_of(verdict.state)},
                         {"space", verdict.space},
                         {"problem", verdict.problem},
                         {"device", verdict.device},
                         {"reason", verdict.reason},
                         {"folder", verdict.folder.string()}});
    }
    if (json) {
      print_json({{"ok", troubled == 0}, {"cache", cache.root().string()}, {"entries", entries}});
    } else if (verdicts.empty()) {
      fmt::print("{} has no entry to check\n", cache.root().string());
    } else {
      fmt::print("{}", table.render());
      if (troubled > 0) fmt::print("{} of {} need tuning\n", troubled, verdicts.size());
    }
    return troubled == 0 ? done : job_failed;
  }

 private:
  std::vector<std::string> spaces_;
  std::string device_;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Command> make_cache_check_command() {
  return std::make_unique<CacheCheckCommand>();
}

}  // namespace warptune::cli
