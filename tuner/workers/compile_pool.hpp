#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "cache/result.hpp"
#include "core/support/subprocess.hpp"
#include "tuner/workers/batch_planner.hpp"
#include "tuner/workers/binary_store.hpp"
#include "tuner/workers/compile_costs.hpp"
#include "tuner/workers/compile_job.hpp"
#include "tuner/workers/host_limits.hpp"
#include "tuner/workers/idle_workers.hpp"
#include "tuner/workers/lost_binaries.hpp"
#include "tuner/workers/sharing/preprocessed.hpp"

namespace warptune {

struct CompileOutcome {
  /// ok, compile_error or timeout. The binary is in the store.
  Status status = Status::ok;
  std::string log;
  /// 0 for a binary that was compiled in an earlier run, or for an equal request.
  double milliseconds = 0;
  bool compiled_now = false;
  Blame blame = Blame::kernel;
};

struct CompilePoolOptions {
  /// The warptune executable.
  fs::path program = "/proc/self/exe";
  std::size_t workers = 1;
  /// Whether to take the store's word that a request does not compile.
  bool reuses_failures = true;
  /// Where set, processes are taken from here, and stop() leaves those without a job here.
  IdleWorkers* idle = nullptr;
};

/// Compiles in worker processes, so that a compiler that hangs or crashes can be replaced. Requests
/// that are equal after preprocessing are compiled once, register caps share a front end, and nvcc
/// gets many requests in one call.
class CompilePool {
 public:
  CompilePool(const Instance& instance, const BinaryStore& store, CompilePoolOptions options);

  /// Returns the request's digest, by which to ask for the outcome.
  std::string request(CompileJob job);
  /// Null while the request waits or compiles.
  [[nodiscard]] const CompileOutcome* outcome(const std::string& digest) const;
  /// The packed binary of a request that compiled. One that has left the store is compiled again.
  [[nodiscard]] std::string binary(const std::string& digest) const;

  /// Takes in what has finished. Does not wait.
  void collect();
  enum class Order : std::uint8_t { as_requested, longest_first };
  /// Hands waiting requests to idle workers.
  void dispatch(Order order);
  /// Drops the waiting requests and gives up the workers.
  void stop();

  /// For a device that admits one process at a time, where a compiler holds a context: from here on
  /// there is one worker. The pool calls it too, when a worker cannot open the device.
  void use_one_process();
  [[nodiscard]] bool uses_one_process() const { return uses_one_process_; }
  /// Ends the workers that have no job, and so their contexts.
  void release_idle_workers();

  [[nodiscard]] bool is_idle() const { return unfinished_.empty(); }
  [[nodiscard]] std::vector<WorkerProcess*> busy_workers() const;

 private:
  struct Task : CompileJob {
    std::string digest;
    /// The digest after preprocessing, without the cap.
    std::string source;
    /// Empty for one that must be compiled alone.
    std::string family;
  };

  struct Slot {
    std::unique_ptr<WorkerProcess> worker;
    /// Those without a result yet, by their place in the job.
    std::map<std::size_t, Task> tasks;
    /// How many the job began with. 0 while idle.
    std::size_t size = 0;
    std::string family;
    bool started = false;
    bool was_given_front_end = false;
  };

  [[nodiscard]] bool awaits_front_end(const Task& task) const;
  std::optional<Task> take_next(Order order);
  std::vector<Task> take_batch(Task first);
  void start(Slot& slot, std::vector<Task> tasks);
  void collect_from(Slot& slot);
  void note_reply(Slot& slot, const Json& reply);
  void note_death(Slot& slot);
  void note_timeout(Slot& slot);
  void finish(Slot& slot, std::size_t index, CompileOutcome outcome);
  void end_batch(Slot& slot, BatchOutcome outcome);
  void pass_on(const std::string& from, const std::string& to);

  CompilePoolOptions options_;
  DeviceInfo device_;
  const BinaryStore& store_;
  double limit_seconds_;
  MacroFacts macro_facts_;
  /// For nvcc's files, which a worker that is killed cannot remove. It outlives the workers.
  std::optional<TemporaryFolder> temporary_folder_;
  std::vector<Slot> slots_;
  std::deque<Task> waiting_;
  std::set<std::string> unfinished_;
  std::set<std::string> retried_;
  std::map<std::string, CompileOutcome> outcomes_;
  /// The request that is compiled for each preprocessed source and cap, and those that wait for it.
  std::map<std::pair<std::string, std::uint64_t>, std::string> leaders_;
  std::map<std::string, std::vector<std::string>> followers_;
  /// Until a compiler shows that it has none to share.
  bool expects_front_ends_;
  CompileCosts costs_;
  BatchPlanner batches_;
  mutable LostBinaries lost_binaries_;
  bool uses_one_process_ = false;
};

}  // namespace warptune
