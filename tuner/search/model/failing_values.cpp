#include "tuner/search/model/failing_values.hpp"

namespace warptune {

void FailingValues::add(const Observation& observation) {
  ++results_;
  records_.resize(observation.point.size());
  for (std::size_t i = 0; i < records_.size(); ++i) {
    Record& record = records_[i][observation.point[i]];
    if (observation.failed()) {
      ++record.failures;
    } else {
      record.has_worked = true;
    }
  }
}

bool FailingValues::rule_out(const Point& point) const {
  // A value near a limit fails often, and the best may lie there. So none is given up for good.
  constexpr std::uint64_t first_tries = 6;
  constexpr std::uint64_t results_per_further_try = 25;
  const std::uint64_t share = first_tries + results_ / results_per_further_try;
  for (std::size_t i = 0; i < records_.size(); ++i) {
    const auto seen = records_[i].find(point[i]);
    if (seen != records_[i].end() && !seen->second.has_worked && seen->second.failures >= share)
      return true;
  }
  return false;
}

}  // namespace warptune
