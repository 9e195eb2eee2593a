#pragma once

#include <memory>

#include "tuner/results/result_set.hpp"
#include "tuner/search/domain.hpp"
#include "tuner/search/point_set.hpp"

namespace warptune {

/// Recorded results as a space to search: its configurations are the entries.
class RecordedSpace {
 public:
  /// Throws InputError where no entry is valid.
  explicit RecordedSpace(ResultSet set);
  RecordedSpace(const RecordedSpace&) = delete;
  RecordedSpace& operator=(const RecordedSpace&) = delete;

  [[nodiscard]] const ResultSet& set() const { return set_; }
  /// Its values are indices into the set's, since a file may hold values that a space cannot.
  [[nodiscard]] const Instance& instance() const { return instance_; }
  [[nodiscard]] const std::shared_ptr<const Domain>& domain() const { return domain_; }
  [[nodiscard]] const Record& optimum() const { return *optimum_; }

  /// For a configuration of the instance that the domain allows.
  [[nodiscard]] const Record& record_of(const Settings& config) const;
  /// The optimum's cost over this one's, and 0 for a failure.
  [[nodiscard]] double quality_of(const Record& record) const;

 private:
  ResultSet set_;
  const Record* optimum_;
  Instance instance_;
  std::shared_ptr<const Domain> domain_;
  PointMap<const Record*> records_;
};

}  // namespace warptune
