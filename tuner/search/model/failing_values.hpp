#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "tuner/search/model/observation.hpp"

namespace warptune {

/// The values with which every candidate so far has failed. The model of times keeps returning to
/// those, since it is less sure of them than of the region that it has searched.
class FailingValues {
 public:
  void add(const Observation& observation);
  /// Whether one of the point's values has had its share of tries for now.
  [[nodiscard]] bool rule_out(const Point& point) const;

 private:
  struct Record {
    std::uint64_t failures = 0;
    bool has_worked = false;
  };

  /// For each parameter, by the value's index.
  std::vector<std::map<std::uint32_t, Record>> records_;
  std::uint64_t results_ = 0;
};

}  // namespace warptune
