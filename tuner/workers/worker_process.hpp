#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "cache/blame.hpp"
#include "tuner/workers/channel.hpp"
#include "tuner/workers/suspension.hpp"

namespace warptune {

/// The first argument with which the program runs as a worker.
constexpr const char* worker_argument = "--worker";

/// For a compiler's or a worker's log. A full disk must end the run, and not fail candidates.
void throw_if_disk_is_full(std::string_view log);

/// A child that does one job at a time. It is spawned and never forked, since CUDA does not
/// survive a fork. Destroying it kills it, with all that it started.
class WorkerProcess {
 public:
  /// `role` is "compile" or "measure". `program` is the warptune executable.
  WorkerProcess(const fs::path& program, const std::string& role);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// A worker that has died shows it at the next poll().
  void send(const Json& message);

  /// Sets the time from now within which the worker must answer. Nothing: no limit. Time during
  /// which it or this process is suspended does not count.
  void set_limit(std::optional<double> seconds);

  enum class Event { none, message, died, overdue };
  /// Does not wait. Throws the InputError, DeviceError or Error that the worker met, if that is its
  /// message.
  Event poll(Json& message);

  /// After Event::died: the signal or exit status, and the last lines that the worker printed.
  std::string cause_of_death();

  /// After that: what the death shows of whose fault it was.
  [[nodiscard]] Evidence evidence() const { return evidence_; }

  /// Returns when one of them may have an event, or a signal came, and after 50 ms at most.
  static void wait_for_any(const std::vector<WorkerProcess*>& workers);

 private:
  int stop();
  bool is_stopped();

  Channel channel_;
  FileDescriptor error_output_;
  pid_t pid_ = 0;
  Evidence evidence_;
  bool is_stopped_ = false;
  std::optional<double> limit_seconds_;
  RunningTime since_limit_;
};

}  // namespace warptune
