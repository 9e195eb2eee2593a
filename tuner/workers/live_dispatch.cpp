// How LiveEvaluator hands work to the compilers and the device, at once or in turns.

#include <algorithm>

#include "core/space/metrics.hpp"
#include "tuner/workers/live_evaluator.hpp"

namespace warptune {

// An OpenCL compiler holds a context, and a GPU in exclusive-process mode has room for one. OpenCL
// neither tells the mode nor has an error of its own for it, so any failure to open leads here.
void LiveEvaluator::use_one_process() {
  uses_one_process_ = compiling_turn_ = true;
  pool_.use_one_process();
  measurer_.stop();
  measurer_.never_leave_idle();
  if (being_measured_) queue_.push_front(*std::exchange(being_measured_, std::nullopt));
}

void LiveEvaluator::dispatch_in_one_process(std::optional<double> best_cost,
                                            CompilePool::Order order) {
  if (measurer_.busy()) return;
  if (!compiling_turn_ || pool_.is_idle()) {
    pool_.release_idle_workers();
    start_next(best_cost);
    compiling_turn_ = !measurer_.busy();
  }
  if (!compiling_turn_ || pool_.is_idle()) return;
  measurer_.stop();
  pool_.dispatch(order);
}

void LiveEvaluator::dispatch(std::optional<double> best_cost) {
  // Once no more candidates come, the last compilation sets the time, so it should be a short one.
  const bool is_full = queue_.size() + (being_measured_ ? 1 : 0) >= capacity_;
  const auto order = is_full ? CompilePool::Order::as_requested : CompilePool::Order::longest_first;
  if (uses_one_process_) return dispatch_in_one_process(best_cost, order);
  if (!queue_.empty() || unconfirmed_failure_) measurer_.warm_up();
  if (!timed_on_host(instance_)) {
    start_next(best_cost);
    return pool_.dispatch(order);
  }
  // A turn of compiling lasts until all is compiled; one of timing, until all that is timed.
  if (compiling_turn_) {
    pool_.dispatch(order);
    compiling_turn_ = !pool_.busy_workers().empty();
  }
  if (compiling_turn_) return;
  start_next(best_cost);
  compiling_turn_ = !measurer_.busy();
  if (compiling_turn_) pool_.dispatch(order);
}

// Keeps the device busy while the caller records a result and its strategy chooses again.
void LiveEvaluator::start_ahead(double best_cost) {
  if (!uses_one_process_ && !timed_on_host(instance_) && measurer_.has_reference())
    start_next(best_cost);
}

void LiveEvaluator::start_next(std::optional<double> best_cost) {
  if (measurer_.busy() || (queue_.empty() && !unconfirmed_failure_)) return;
  if (!measurer_.has_reference()) return start_reference();
  const auto ready = std::ranges::find_if(queue_, [&](Candidate& candidate) {
    return is_compiled(candidate) && !compile_failure(candidate) &&
           result_of_same_work(candidate) == nullptr;
  });
  if (ready == queue_.end()) return;
  being_measured_ = std::move(*ready);
  queue_.erase(ready);
  const auto binaries = [&] { return binaries_of(*being_measured_); };
  if (being_measured_->typical_ms) {
    measurer_.start_retime(being_measured_->config, binaries, *being_measured_->typical_ms);
  } else {
    measurer_.start_measure(
        being_measured_->config, binaries(),
        {best_cost ? time_at_cost(instance_, being_measured_->config, *best_cost) : std::nullopt});
  }
}

void LiveEvaluator::start_reference() {
  const CompileOutcome* support = pool_.outcome(support_digest_);
  if (support == nullptr || !is_compiled(reference_)) return;
  if (support->status != Status::ok) {
    throw Error("the kernel that verifies outputs does not compile here:\n" + support->log);
  }
  measurer_.start_reference(reference_.config, pool_.binary(support_digest_),
                            binaries_of(reference_));
}

}  // namespace warptune
