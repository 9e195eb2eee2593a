#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>

#include "tuner/base/evaluator.hpp"
#include "tuner/workers/compile_pool.hpp"
#include "tuner/workers/device_watch.hpp"
#include "tuner/workers/measurer_process.hpp"
#include "tuner/workers/worker_options.hpp"

namespace warptune {

/// No candidate can be verified, because the reference gave no outputs to trust.
class ReferenceFailed : public Error {
 public:
  ReferenceFailed(Result failure, const std::string& message)
      : Error(message), result(std::move(failure)) {}
  Result result;
};

/// Compiles on all cores ahead of the device, and times one candidate at a time. For a CPU device
/// or a host loop the two take turns, since they would share the cores. Starts no process until it
/// has work.
class LiveEvaluator : public Evaluator {
 public:
  LiveEvaluator(const Instance& instance, const BinaryStore& store, const WorkerOptions& options,
                Warn warn);

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }
  void submit(const Settings& config) override;
  std::optional<Result> collect(std::optional<double> best_cost) override;
  void abandon() override;
  Result retime(const Settings& config, double typical_ms) override;

  /// Lets later candidates that do the same work take this result, which may be an earlier run's.
  void remember(const Result& result);

  /// For the strict checks, while nothing is in flight.
  [[nodiscard]] CompilePool& compile_pool() { return pool_; }
  [[nodiscard]] MeasurerProcess& measurer() { return measurer_; }

  /// How many candidates it takes to keep the compilers busy.
  [[nodiscard]] std::size_t compiled_at_once() const;
  [[nodiscard]] std::size_t compiled() const override { return compiled_.size(); }

 private:
  struct Candidate {
    Settings config;
    /// Of each kernel that it uses.
    std::vector<std::string> digests;
    /// Set for a finalist.
    std::optional<double> typical_ms;
    bool was_repeated = false;
    /// As Result::work, once it is compiled.
    std::string work{};
  };

  std::optional<Result> advance(std::optional<double> best_cost, bool may_wait);
  void enqueue(const Settings& config, std::optional<double> typical_ms);
  std::vector<std::string> request_all(std::vector<CompileJob> jobs);
  void request_prerequisites();
  [[nodiscard]] bool is_compiled(const Candidate& candidate) const;
  [[nodiscard]] std::vector<std::string> binaries_of(const Candidate& candidate) const;
  std::optional<Result> take_compile_failure();
  const Result* result_of_same_work(Candidate& candidate);
  std::optional<Result> take_repeated_work();
  std::optional<Result> take_measurement();
  std::optional<Result> poll_measurer();
  [[noreturn]] void fail_device(const std::string& cause) const;
  void start_reference();
  void start_next(std::optional<double> best_cost);
  void start_ahead(double best_cost);
  void dispatch(std::optional<double> best_cost);
  void use_one_process();
  void dispatch_in_one_process(std::optional<double> best_cost, CompilePool::Order order);
  void note_surroundings(Result& result);
  void warn_once(const std::string& message);
  [[nodiscard]] std::optional<Result> compile_failure(const Candidate& candidate) const;
  [[noreturn]] void fail_reference(Result result);
  Result annotate(Result result, const Candidate& candidate);

  const Instance& instance_;
  std::size_t compilers_;
  std::size_t capacity_;
  WorkerOptions options_;
  CompilePool pool_;
  MeasurerProcess measurer_;
  Warn warn_;
  /// From the first candidate on.
  std::optional<DeviceWatch> watch_;

  std::string support_digest_;
  /// Without digests where the reference does not run.
  Candidate reference_;
  std::deque<Candidate> queue_;
  /// Unset while the measurer is idle or runs the reference.
  std::optional<Candidate> being_measured_;
  /// A failure that cost its worker. It may be the device's own, so it counts only once the
  /// reference has run in a fresh worker.
  std::optional<Result> unconfirmed_failure_;
  bool device_has_worked_ = false;
  /// Where compiling and timing take turns: whose turn it is.
  bool compiling_turn_ = true;
  /// The device admits one process at a time, so each turn ends the other side's worker.
  bool uses_one_process_ = false;
  std::set<std::string> warned_;
  std::set<std::string> compiled_;
  /// By Result::work.
  std::map<std::string, Result> work_done_;
};

}  // namespace warptune
