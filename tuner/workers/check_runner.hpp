#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "tuner/base/evaluator.hpp"
#include "tuner/workers/compile_pool.hpp"
#include "tuner/workers/measurer_process.hpp"

namespace warptune {

struct CheckOutcome {
  /// How the reference failed. Nothing can then be said of any configuration.
  std::optional<Result> reference_failure;
  /// By key, each configuration that failed where the reference did not.
  std::map<std::string, Result> failures;
};

/// Checks configurations on one variation of the inputs at a time, with the evaluator's compilers
/// and its measuring process. Each function throws Error where the machine keeps a check from being
/// made, and InputError where the space's files do.
class CheckRunner {
 public:
  CheckRunner(const Instance& tuned, CompilePool& pool, MeasurerProcess& measurer, Warn warn);

  /// `reference` is the configuration under which the reference runs.
  CheckOutcome check(const Variation& variation, const Settings& reference,
                     const std::vector<Settings>& configs);
  /// With nothing to compare it with: for a crash, a stray write, NaN or an unwritten element.
  std::optional<Result> check_alone(Variation variation, const Settings& config);
  /// Tells how long a configuration takes on the tuned inputs.
  void note_time(double milliseconds) { slowest_ms_ = std::max(slowest_ms_, milliseconds); }
  /// Lets these compile alongside the next check's binaries.
  void compile_ahead(const Variation& variation, const std::vector<Settings>& configs);

  /// Of the tuned inputs, after a check on them.
  [[nodiscard]] const ReferenceReport& tuned_reference() const { return tuned_reference_; }
  /// Leaves the measuring process as the evaluator expects it: with the tuned inputs, or with none.
  void finish();

 private:
  class Session;

  const Instance& tuned_;
  CompilePool& pool_;
  MeasurerProcess& measurer_;
  Warn warn_;
  ReferenceReport tuned_reference_;
  double slowest_ms_ = 0;
  bool holds_other_inputs_ = false;
};

}  // namespace warptune
