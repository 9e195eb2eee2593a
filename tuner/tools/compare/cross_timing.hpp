#pragma once

#include "tuner/run/tuning_run.hpp"
#include "tuner/tools/compare/columns.hpp"

namespace warptune {

/// A short run that times other devices' winners on a device of this machine.
struct CrossTiming {
  TuningJob job;
  fs::path cache;
  std::vector<Settings> extra_finalists;
};

struct CrossTimingPlan {
  std::vector<CrossTiming> timings;
  /// A line for each winner that cannot be timed, with the cause.
  std::vector<std::string> obstacles;
};

/// For each column that is a cache's folder for a device of this machine. `space` stands in for the
/// file that the results name. Throws InputError where there is no such column.
CrossTimingPlan plan_cross_timings(const std::vector<DeviceResults>& columns,
                                   const std::vector<std::string>& labels,
                                   const std::shared_ptr<const Space>& space);

}  // namespace warptune
