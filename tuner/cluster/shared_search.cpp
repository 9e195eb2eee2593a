#include "tuner/cluster/shared_search.hpp"

#include "tuner/cluster/shared_evaluator.hpp"

namespace warptune {
namespace {

struct DeviceEvaluatorParts {
  Instance instance;
  BinaryStore store;
};

// The parts are a base, so that they exist before the base that refers to them.
class DeviceEvaluator final : private DeviceEvaluatorParts, public LiveEvaluator {
 public:
  DeviceEvaluator(DeviceEvaluatorParts parts, const WorkerOptions& workers, const Warn& warn)
      : DeviceEvaluatorParts(std::move(parts)), LiveEvaluator(instance, store, workers, warn) {}
};

}  // namespace

TuningOutcome tune_with(PeerEvaluators* peers, const TuningJob& job, const CacheLayout& cache,
                        TuningOptions options, TuningObserver& observer) {
  if (peers == nullptr) return tune(job, cache, options, observer);
  options.workers.collect_waits = false;
  return tune(job, cache, options, observer, [&](Evaluator& own) {
    return std::make_unique<SharedEvaluator>(
        own, *peers, [&](const std::string& warning) { observer.on_warning(warning); });
  });
}

OpenEvaluator evaluator_for(const TuningJob& job, const DeviceInfo& device,
                            const CacheLayout& cache, WorkerOptions workers) {
  workers.collect_waits = false;
  return [&job, &cache, device, workers](const Warn& warn) {
    DeviceEvaluatorParts parts{job.instance.on(device),
                               {cache, device, job.conditions.at("compiler")}};
    return std::make_unique<DeviceEvaluator>(std::move(parts), workers, warn);
  };
}

}  // namespace warptune
