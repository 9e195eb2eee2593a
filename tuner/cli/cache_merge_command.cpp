#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tuner/cli/common.hpp"
#include "tuner/results/cached_sets.hpp"
#include "tuner/tools/upkeep/merge.hpp"

namespace warptune::cli {
namespace {

CacheLayout cache_to_merge(const std::string& folder) {
  if (is_file(folder)) {
    throw InputError(
        fmt::format("{} is a file. Name a cache's folder, or use 'warptune import'.", folder));
  }
  if (!is_folder(folder)) throw InputError(fmt::format("there is no folder '{}'", folder));
  CacheLayout cache(folder);
  if (devices_with_results(cache).empty() && !list_folder(folder).empty()) {
    throw InputError(
        fmt::format("{} is no cache. Name the folder that holds the devices' folders.", folder));
  }
  return cache;
}

class CacheMergeCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options
        .add("sources", sources_, "DIR", "The caches to take results from; they stay as they are")
        .required = true;
    options.add_cache(cache_);
  }

  int run() override {
    const CacheLayout cache(cache_);
    std::vector<CacheLayout> sources;
    for (const std::string& folder : sources_) sources.push_back(cache_to_merge(folder));
    const MergeOutcome outcome = merge_caches(sources, cache);
    for (const std::string& warning : outcome.warnings) warn(warning);
    for (const std::string& refusal : outcome.refusals) fmt::print(stderr, "error: {}\n", refusal);
    if (json) {
      print_json({{"cache", cache.root().string()},
                  {"runs", outcome.runs},
                  {"imports", outcome.imports},
                  {"refused", outcome.refusals}});
    } else {
      fmt::print("{} gained {} run(s) and {} imported file(s)\n", cache.root().string(),
                 outcome.runs, outcome.imports);
    }
    return outcome.refusals.empty() ? done : job_failed;
  }

 private:
  std::vector<std::string> sources_;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Command> make_cache_merge_command() {
  return std::make_unique<CacheMergeCommand>();
}

}  // namespace warptune::cli
