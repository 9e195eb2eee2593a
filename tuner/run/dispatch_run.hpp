#pragma once

#include "cache/dispatcher.hpp"
#include "tuner/dispatch/survey_plan.hpp"
#include "tuner/run/tuning_run.hpp"

namespace warptune {

/// One space and region on one device, checked and ready to get a dispatcher.
struct DispatchJob {
  /// `given` and `listed` are as for region_of(). Throws as TuningJob does.
  DispatchJob(const std::shared_ptr<const Space>& space, const DeviceInfo& device,
              const Settings& given, std::span<const WeightedProblem> listed);

  Region region;
  /// Of the listed shapes. Empty for equal ones.
  std::vector<double> weights;
  /// At the shape with which the survey begins.
  TuningJob first;
};

/// Whether `tune` makes a dispatcher, and does not tune each problem by itself.
bool needs_dispatcher(const Space& space, const DeviceInfo& device, const Settings& given,
                      std::span<const WeightedProblem> listed);

struct DispatchOutcome {
  /// Unset where the run failed or was interrupted.
  std::optional<Dispatcher> dispatcher;
  /// It was stored before, and nothing called for another.
  bool kept = false;
  /// Configurations that failed at some shape.
  struct Rejected {
    Settings problem;
    Result result;
  };
  std::vector<Rejected> rejected;
  LeftOut left_out;
  /// The runs that gave each variant its strict checks.
  std::vector<std::pair<Instance, TuningOutcome>> checks;
  std::size_t shapes = 0;
  std::size_t candidates = 0;
  std::size_t measured = 0;
  std::size_t reused = 0;
  std::size_t compiled = 0;
  double seconds = 0;
  bool interrupted = false;
  std::string error;
};

/// Surveys the region, picks the variants, verifies them and stores the dispatcher. Whatever ends
/// it early, all that was measured is stored, and an earlier dispatcher stays.
DispatchOutcome tune_dispatcher(const DispatchJob& job, const CacheLayout& cache,
                                const TuningOptions& options, TuningObserver& observer);

}  // namespace warptune
