#include "tuner/run/precompile.hpp"

#include <algorithm>

#include "core/program/compiler_identity.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/measure/device_checks.hpp"

namespace warptune {

Precompiler::Precompiler(const Instance& instance, const CacheLayout& cache,
                         CompilePoolOptions options, Observer observer)
    : instance_(instance),
      store_(cache, instance.device(), compiler_identity(instance)),
      // Two of nvcc's largest batches for each worker.
      most_pending_(64 * options.workers),
      pool_(instance, store_, std::move(options)),
      observer_(std::move(observer)) {}

void Precompiler::add(const Settings& config) {
  CompiledCandidate candidate{config, {}, false, {}};
  const Bindings bindings = instance_.bind(config);
  std::vector<CompileJob> jobs = compile_jobs(instance_, config);
  for (const KernelSpec* kernel : instance_.kernels_of(config)) {
    Resources dynamic;
    if (const auto& bytes = kernel->launch.shared_bytes)
      dynamic.shared_bytes = bytes->count(bindings);
    std::string digest = pool_.request(std::move(jobs[candidate.kernels.size()]));
    candidate.kernels.push_back({kernel->name, std::move(digest), dynamic});
  }
  pending_.push_back(std::move(candidate));
  // The first ones start at once, since assembling the others' sources takes a while.
  pool_.dispatch(CompilePool::Order::as_requested);
  while (pending_.size() > most_pending_) advance();
}

std::string Precompiler::finish() {
  std::vector<CompileJob> jobs = reference_compile_jobs(instance_);
  jobs.push_back({support_kernel_request(instance_.device().backend)});
  CompiledCandidate for_verifying;
  for (CompileJob& job : jobs) {
    // The default's failure is told among the candidates'.
    const bool is_candidate = !job.kernel.empty();
    std::string digest = pool_.request(std::move(job));
    if (!is_candidate) for_verifying.kernels.push_back({{}, std::move(digest), {}});
  }
  while (!pending_.empty() || !pool_.is_idle()) advance();
  conclude(for_verifying);
  return for_verifying.error;
}

void Precompiler::advance() {
  throw_if_interrupted();
  pool_.collect();
  pool_.dispatch(CompilePool::Order::as_requested);
  if (pending_.empty() || !is_done(pending_.front())) {
    if (!pool_.is_idle()) WorkerProcess::wait_for_any(pool_.busy_workers());
    return;
  }
  CompiledCandidate candidate = std::move(pending_.front());
  pending_.pop_front();
  conclude(candidate);
  observer_(std::move(candidate));
}

bool Precompiler::is_done(const CompiledCandidate& candidate) const {
  return std::ranges::all_of(candidate.kernels, [&](const CompiledKernel& kernel) {
    return pool_.outcome(kernel.digest) != nullptr;
  });
}

void Precompiler::conclude(CompiledCandidate& candidate) const {
  for (CompiledKernel& kernel : candidate.kernels) {
    const CompileOutcome& outcome = *pool_.outcome(kernel.digest);
    candidate.compiled_now |= outcome.compiled_now;
    if (outcome.status != Status::ok) {
      if (candidate.error.empty()) candidate.error = outcome.log;
      // So that tuning need not find that out again. A time limit is for each machine to try.
      if (outcome.status == Status::compile_error && outcome.blame == Blame::kernel)
        store_.put_failure(kernel.digest, outcome.log);
      kernel.resources = {};
      continue;
    }
    const std::optional<std::uint64_t> dynamic = kernel.resources.shared_bytes;
    const Binary binary = unpack_binary(pool_.binary(kernel.digest)).value();
    kernel.resources = binary.resources;
    kernel.parameter_sizes = binary.parameter_sizes;
    if (kernel.resources.shared_bytes) *kernel.resources.shared_bytes += dynamic.value_or(0);
  }
}

}  // namespace warptune
