#pragma once

#include <set>
#include <vector>

#include "cache/known_results.hpp"
#include "core/space/instance.hpp"

namespace warptune {

/// What this and earlier runs know of a space. All that is added goes to the journal first.
class ResultLog {
 public:
  /// `journal` may be null. It and `instance` must outlive the result log.
  ResultLog(const Instance& instance, KnownResults known, JournalWriter* journal);

  /// An earlier result that still holds: a timeout does not once its limit is raised.
  [[nodiscard]] const Result* reusable(const Settings& config) const;

  /// Makes an earlier run's result count as not reusable.
  void measure_again(const std::string& key) { to_retime_.insert(key); }

  /// Stamps the result with the time, and turns a time of zero or NaN into a failure.
  const Result& record(Result result);
  void record(Finals finals);
  /// Makes all results so far void, for later runs too.
  void restart();

  [[nodiscard]] const KnownResults& known_results() const { return known_results_; }
  /// The valid results that the space still offers, best first.
  [[nodiscard]] std::vector<const Result*> valid_results() const;
  /// All that was tried and that the space still offers, oldest first.
  [[nodiscard]] std::vector<const Result*> tried_in_order() const;

 private:
  const Instance& instance_;
  KnownResults known_results_;
  JournalWriter* journal_;
  /// The keys of those to measure again, as one that an earlier run timed under a disturbance.
  std::set<std::string> to_retime_;
  /// What is added must count as later than this, even if an earlier run's clock was ahead.
  std::string latest_;
};

}  // namespace warptune
