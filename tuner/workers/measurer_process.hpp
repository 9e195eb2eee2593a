#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "cache/result.hpp"
#include "core/space/instance.hpp"
#include "core/support/clock.hpp"
#include "tuner/measure/measurer.hpp"
#include "tuner/workers/idle_workers.hpp"

namespace warptune {

/// A Measurer in a worker process, under the space's limits. After a crash, a hang or a wild write
/// the process is gone, and the next job must be start_reference() again.
class MeasurerProcess {
 public:
  /// Takes its process from `idle`, where that has one, and leaves it there in the end.
  MeasurerProcess(fs::path program, const Instance& instance, IdleWorkers* idle = nullptr);
  MeasurerProcess(const MeasurerProcess&) = delete;
  MeasurerProcess& operator=(const MeasurerProcess&) = delete;
  ~MeasurerProcess();

  /// Starts the process, if there is none, so that it can open the device.
  void warm_up();
  void stop();
  /// As stop(), but a process that can serve again is kept for the next start_reference().
  void reset();
  /// For a device that admits one process at a time.
  void never_leave_idle() { idle_ = nullptr; }

  // Each starts one job, whose result comes from poll(). Binaries are packed.
  void start_reference(const Settings& config, const std::string& support_kernel,
                       const std::vector<std::string>& binaries);
  void start_measure(const Settings& config, const std::vector<std::string>& binaries,
                     const Sampling& sampling, const fs::path& outputs_folder = {});
  void start_retime(const Settings& config,
                    const std::function<std::vector<std::string>()>& binaries, double typical_ms);
  /// One of the strict checks' jobs, which CheckRunner makes. Its runs have this limit.
  void start_check(const Settings& config, Json job, double run_seconds);

  /// Does not wait.
  std::optional<Result> poll();

  [[nodiscard]] bool has_reference() const { return worker_ && jobs_started_ > 0; }
  [[nodiscard]] bool busy() const { return job_.has_value(); }
  /// Whether other candidates ran in the process before the last job.
  [[nodiscard]] bool last_job_had_predecessors() const { return had_predecessors_; }
  /// Known once a job has ended.
  [[nodiscard]] bool is_mps_client() const { return is_mps_client_; }
  /// From the last job that asked for it and succeeded.
  [[nodiscard]] const ReferenceReport& report_on_reference() const { return reference_report_; }
  [[nodiscard]] WorkerProcess* process() const { return worker_.get(); }

 private:
  void start(const Settings& config, Json& job);
  void watch(Activity activity);
  [[nodiscard]] double housekeeping_seconds() const;
  [[nodiscard]] bool may_be_damaged() const;
  Result lose_worker(Status status, std::string message, Evidence evidence = {});

  fs::path program_;
  const Instance& instance_;
  std::string files_stamp_;
  IdleWorkers* idle_;
  std::unique_ptr<WorkerProcess> worker_;
  /// It has a context, and waits to be told of a problem.
  std::unique_ptr<WorkerProcess> spare_;
  bool is_reused_ = false;
  std::optional<Settings> job_;
  Activity activity_ = Activity::housekeeping;
  double run_seconds_ = 0;
  bool reached_kernel_ = false;
  /// In this job, and in any job of this process.
  bool ran_kernel_ = false;
  bool has_run_any_ = false;
  Stopwatch in_activity_;
  double longest_housekeeping_ = 0;
  bool is_mps_client_ = false;
  std::size_t jobs_started_ = 0;
  bool had_predecessors_ = false;
  std::set<std::string> loaded_finalists_;
  ReferenceReport reference_report_;
};

}  // namespace warptune
