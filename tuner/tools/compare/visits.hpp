#pragma once

#include "tuner/run/tuning_run.hpp"
#include "tuner/tools/compare/columns.hpp"

namespace warptune {

/// A short run that times other devices' winners on a device of this machine.
struct Visit {
  TuningJob job;
  fs::path cache;
  std::vector<Settings> guests;
};

struct VisitPlan {
  std::vector<Visit> visits;
  /// A line for each winner that cannot be timed, with the cause.
  std::vector<std::string> obstacles;
};

/// For each column that is a cache's folder for a device of this machine. `space` stands in for the
/// file that the results name. Throws InputError where there is no such column.
VisitPlan plan_visits(const std::vector<DeviceResults>& columns,
                      const std::vector<std::string>& labels,
                      const std::shared_ptr<const Space>& space);

}  // namespace warptune
