#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "tuner/base/evaluator.hpp"
#include "tuner/search/budget.hpp"
#include "tuner/search/result_log.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

/// How far a search has come.
struct Tally {
  /// Tried for the first time, failed ones too.
  std::uint64_t measured = 0;
  std::uint64_t reused = 0;
  /// Left out before compiling, because they cannot fit the device.
  std::uint64_t dropped = 0;
  /// The status of each that was measured or reused, by its key.
  std::map<std::string, Status> statuses;
  /// The first candidate of each kind of failure, dropped ones too.
  std::map<Status, Result> first_failures;
  std::optional<Result> best;
  /// The share of the search that is done, where that can be told.
  std::optional<double> fraction_done;

  void count(const Result& result);
  [[nodiscard]] std::uint64_t count_of(Status status) const;
};

struct SearchPlan {
  /// Tried before the strategy's proposals, within the budget: the default, and a stored winner.
  std::vector<Settings> first;
  Budget budget;
  /// Called after each result, and a few times a second in between, with null.
  std::function<void(const Tally&, const Result*)> observe;
  /// The strategy is not asked.
  bool first_alone = false;
  /// Where set, a strategy that learns gets no more in flight than keep this many compilers, or
  /// else the device, busy.
  std::optional<std::size_t> compilers{};
  /// By key, what earlier runs' strategies were told before the finals revised it. Told the same,
  /// a strategy that had stopped stops again.
  std::map<std::string, double> first_costs{};
  /// The seconds since the start, where they are not those of the wall.
  std::function<double()> clock{};
};

/// Runs the search to its end, keeping `tally` current even where an exception ends it early.
void search(const Instance& instance, Strategy& strategy, Evaluator& evaluator,
            ResultLog& result_log, const SearchPlan& plan, Tally& tally);

}  // namespace warptune
