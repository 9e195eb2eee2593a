#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "tuner/cli/common.hpp"
#include "tuner/cli/search_options.hpp"
#include "tuner/results/result_file.hpp"
#include "tuner/search/warm_start.hpp"
#include "tuner/tools/report/replay_report.hpp"

namespace warptune::cli {
namespace {

ResultSet set_to_replay(const std::string& file) {
  std::vector<ResultSet> sets = read_result_file(file);
  if (sets.size() != 1) {
    throw InputError(
        fmt::format("{} holds results for {} kernels, devices or problems, and replay needs one",
                    file, sets.size()));
  }
  for (const std::string& message : sets[0].warnings) warn(message);
  if (!sets[0].stated_objective.empty()) {
    warn(fmt::format("{} was tuned for {}, but is replayed by {}", file, sets[0].stated_objective,
                     sets[0].objective));
  }
  return std::move(sets[0]);
}

void require_recorded_costs(const ResultSet& set) {
  const bool has_costs = std::ranges::any_of(set.records, [](const Record& record) {
    return record.compile_ms + record.verify_ms + record.sampling_ms > 0;
  });
  if (has_costs) return;
  throw InputError(fmt::format(
      "{} does not say how long its evaluations took. Give the budget as a count.", set.origin));
}

class ReplayCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("file", file_, "FILE", "A Kernel Tuner cache or T4 results").required = true;
    search_.declare(options);
    Option& repeats =
        options.add("--repeats", repeats_, "N", "Searches, each with the next seed (default: 1)");
    repeats.least = 1;
    repeats.most = 1'000'000;
    Option& jobs = options.add("-j,--jobs", jobs_, "N", "Candidates in flight (default: 1)");
    jobs.least = 1;
    jobs.most = 1024;
  }

  int run() override {
    search_.check();
    ReplayOptions options;
    if (!search_.strategy.empty()) options.strategy = search_.strategy;
    options.budget = search_.budget();
    options.jobs = jobs_;
    const RecordedSpace recorded(set_to_replay(file_));
    if (options.budget.seconds) require_recorded_costs(recorded.set());
    WarmStart start;
    const auto useless = start.add_given(search_.read_warm_starts(), *recorded.domain());
    if (!useless.empty()) throw InputError(useless[0]);
    if (!start.priors.empty() && !takes_warm_start(options.strategy))
      warn(describe_ignored_warm_start(options.strategy));
    options.priors = std::move(start.priors);

    std::vector<ReplayTrial> trials;
    for (std::uint64_t i = 0; i < repeats_; ++i)
      trials.push_back(replay(recorded, options, search_.seed + i));
    if (json) {
      print_json(replay_json(recorded, options, trials));
    } else {
      fmt::print("{}", replay_text(recorded, options, trials));
    }
    return done;
  }

 private:
  std::string file_;
  SearchOptions search_;
  std::uint64_t repeats_ = 1;
  std::uint64_t jobs_ = 1;
};

}  // namespace

std::unique_ptr<Command> make_replay_command() {
  return std::make_unique<ReplayCommand>();
}

}  // namespace warptune::cli
