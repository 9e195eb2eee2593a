#pragma once

// The simulated driver's objects, and what every entry point shares.

#include <cuda.h>

#include <array>
#include <map>
#include <thread>

#include "tests/simulated/driver/probe.hpp"
#include "tests/simulated/driver/script.hpp"
#include "tests/simulated/driver/timeline.hpp"

struct CUgraph_st {
  std::vector<warptune::simulated::Work> nodes;
};

struct CUgraphExec_st : CUgraph_st {
  warptune::simulated::OperationPtr last_run{};
};

struct CUstream_st {
  struct Capture {
    CUstreamCaptureMode mode;
    std::thread::id thread;
    bool invalidated = false;
    CUgraph_st graph{};
  };

  CUcontext context = nullptr;
  /// Whether it is ordered with the legacy default stream.
  bool blocking = true;
  warptune::simulated::OperationPtr last{};
  std::optional<Capture> capture{};
  /// The handle is invalid, but the context still waits for the work.
  bool destroyed = false;
};

struct CUevent_st {
  bool has_timing = true;
  warptune::simulated::OperationPtr record{};
};

struct CUctx_st {
  int device;
  unsigned long long id;
  CUstream_st legacy{this};
  std::list<CUstream_st> streams{};
  /// A sticky error, and when on the virtual clock it happens.
  CUresult fault = CUDA_SUCCESS;
  double fault_time = 0;
};

struct CUfunc_st {
  CUmodule module;
  std::string name;
  unsigned launches = 0;
};

struct CUmod_st {
  int mark;
  CUcontext context;
  /// Every variable of the module is this one. Queued work may outlive the module.
  std::shared_ptr<std::array<float, 1024>> variable = std::make_shared<std::array<float, 1024>>();
  std::list<CUfunc_st> functions{};
};

namespace warptune::simulated {

/// Ends a driver call with this result.
struct Failure {
  CUresult result;
};

inline void require(bool condition, CUresult otherwise) {
  if (!condition) throw Failure{otherwise};
}

/// Owns the objects behind one kind of handle.
template <typename T>
class Handles {
 public:
  T* add(T object) {
    auto owned = std::make_unique<T>(std::move(object));
    T* const handle = owned.get();
    objects_.emplace(handle, std::move(owned));
    return handle;
  }
  T& at(T* handle) const {
    require(objects_.contains(handle), CUDA_ERROR_INVALID_HANDLE);
    return *handle;
  }
  void remove(T* handle) { require(objects_.erase(handle) == 1, CUDA_ERROR_INVALID_HANDLE); }

 private:
  std::map<T*, std::unique_ptr<T>> objects_;
};

struct State {
  Script script;
  Timeline timeline;
  std::array<CUctx_st, 2> contexts{{{0, 100}, {1, 200}}};
  Handles<CUevent_st> events;
  Handles<CUmod_st> modules;
  Handles<CUgraph_st> graphs;
  Handles<CUgraphExec_st> executables;
  std::map<void*, std::vector<char>> allocations;
  /// The size of each of those that is device memory.
  std::map<void*, std::size_t> device_bytes;
  test::SimulatedLaunch last_run;
};

/// Only within a Call.
State& state();

/// What the driver keeps for each thread.
struct ThreadState {
  std::array<CUcontext, 8> contexts{};
  std::size_t top = 0;
  test::SimulatedLaunch last_launch;

  CUcontext& current() { return contexts.at(top); }
};
ThreadState& this_thread();

/// Holds the driver's lock, lets the device catch up, and charges the host for one call.
class Call {
 public:
  Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();
};

/// Runs the body of an entry point, which reports an error by throwing a Failure.
template <typename Body>
CUresult uncounted_call(Body body) {
  const Call scope;
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return failure.result;
  }
}

/// The same, counted in SimulatedDriver::other_calls.
template <typename Body>
CUresult call(Body body) {
  simulated_driver()->other_calls.fetch_add(1, std::memory_order_relaxed);
  return uncounted_call(body);
}

/// Blocks in real time while something holds the operation back, and lets other threads call the
/// driver meanwhile. Then moves the host's clock to the operation's end.
void wait_until_complete(const OperationPtr& operation);

/// Fails with the context's sticky error, once that has happened.
void require_no_fault(const CUctx_st& context);
/// Fails where the thread has none, or it has a sticky error.
CUctx_st& current_context();

// In streams.cpp.
CUstream_st& stream_at(CUstream handle);
/// Queues the work, or adds it to the graph that the stream captures.
void enqueue(CUstream_st& stream, Work work, const OperationPtr& also_after = nullptr);
void synchronize(CUctx_st& context);
/// For a launch that is synchronous. One that is captured runs nothing, and so does not wait.
void wait_for_launch(CUstream_st& stream);

// In graphs.cpp. Each of these invalidates the captures that it conflicts with, and then fails.
/// For a call that is not allowed on a capturing stream.
void require_no_capture(CUstream_st& stream);
/// For a use of the legacy default stream, which would depend on every blocking stream.
void require_no_blocking_capture(CUctx_st& context);
/// For a call that CUDA counts as potentially unsafe, which only a relaxed capture allows.
void require_no_strict_capture();

}  // namespace warptune::simulated
