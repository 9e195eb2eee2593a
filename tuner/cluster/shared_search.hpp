#pragma once

#include "tuner/cluster/local_crew.hpp"
#include "tuner/run/tuning_run.hpp"

namespace warptune {

/// Tunes on the job's own device and on `crew`, which may be null.
TuningOutcome tune_with(Crew* crew, const TuningJob& job, const CacheLayout& cache,
                        TuningOptions options, TuningObserver& observer);

/// One of those others: a device of this machine with its own workers.
OpenEvaluator station_for(const TuningJob& job, const DeviceInfo& device, const CacheLayout& cache,
                          WorkerOptions workers);

}  // namespace warptune
