#pragma once

#include "tuner/cluster/local_peers.hpp"
#include "tuner/run/tuning_run.hpp"

namespace warptune {

/// Tunes on the job's own device and on `peers`, which may be null.
TuningOutcome tune_with(PeerEvaluators* peers, const TuningJob& job, const CacheLayout& cache,
                        TuningOptions options, TuningObserver& observer);

/// One of those others: a device of this machine with its own workers.
OpenEvaluator evaluator_for(const TuningJob& job, const DeviceInfo& device,
                            const CacheLayout& cache, WorkerOptions workers);

}  // namespace warptune
