#include "tests/simulated/driver/state.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>

// A lock that every launch takes would order the launching threads, and so hide the launcher's
// races from ThreadSanitizer. It is told to ignore all that happens inside the driver.
#ifdef __SANITIZE_THREAD__
extern "C" {
void AnnotateIgnoreSyncBegin(const char* file, int line);
void AnnotateIgnoreSyncEnd(const char* file, int line);
void AnnotateIgnoreReadsBegin(const char* file, int line);
void AnnotateIgnoreReadsEnd(const char* file, int line);
void AnnotateIgnoreWritesBegin(const char* file, int line);
void AnnotateIgnoreWritesEnd(const char* file, int line);
}
#define WARPTUNE_IGNORE(edge)                    \
  AnnotateIgnoreSync##edge(__FILE__, __LINE__);  \
  AnnotateIgnoreReads##edge(__FILE__, __LINE__); \
  AnnotateIgnoreWrites##edge(__FILE__, __LINE__)
#else
#define WARPTUNE_IGNORE(edge)
#endif

namespace warptune::simulated {
namespace {

std::mutex driver_mutex;

test::SimulatedLaunch read_last_run() {
  const Call scope;
  return state().last_run;
}

void set_device(int device) {
  const Call scope;
  this_thread().current() = device < 0 ? nullptr : &state().contexts.at(device);
}

int current_device() {
  const Call scope;
  return this_thread().current() == nullptr ? -1 : this_thread().current()->device;
}

void reset_device(int device) {
  const Call scope;
  ++state().contexts.at(device).id;
}

test::SimulatedDriver probe{.last_launch = [] { return this_thread().last_launch; },
                            .last_run = read_last_run,
                            .set_device = set_device,
                            .current_device = current_device,
                            .reset_device = reset_device};

}  // namespace

State& state() {
  // Never destroyed: a static object of the program may still call the driver at exit.
  static auto* const only = new State();
  return *only;
}

ThreadState& this_thread() {
  thread_local ThreadState own;
  return own;
}

Call::Call() {
  WARPTUNE_IGNORE(Begin);
  if (const auto observer = probe.on_call.load()) observer(true);
  driver_mutex.lock();
  // The host may have written a word that a stream waits on since its last call.
  state().timeline.schedule();
  state().timeline.now += state().script.call_us;
}

Call::~Call() {
  driver_mutex.unlock();
  if (const auto observer = probe.on_call.load()) observer(false);
  WARPTUNE_IGNORE(End);
}

void wait_until_complete(const OperationPtr& operation) {
  Timeline& timeline = state().timeline;
  while (!operation->end) {
    driver_mutex.unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    driver_mutex.lock();
    timeline.schedule();
  }
  timeline.now = std::max(timeline.now, *operation->end);
}

void require_no_fault(const CUctx_st& context) {
  require(context.fault == CUDA_SUCCESS || state().timeline.now < context.fault_time,
          context.fault);
}

CUctx_st& current_context() {
  CUctx_st* const context = this_thread().current();
  require(context != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  require_no_fault(*context);
  return *context;
}

}  // namespace warptune::simulated

warptune::test::SimulatedDriver* simulated_driver() {
  return &warptune::simulated::probe;
}
