#include <atomic>
#include <condition_variable>
#include <optional>
#include <thread>

#include "core/cuda/objects.hpp"

namespace warptune::cuda {
namespace {

/// Times queued work without the host's part in it. Between two plain events the device would run
/// ahead of the host and then sit idle until the next launch is queued, which for a short kernel is
/// most of the time measured. So the stream first waits at a gate, a word in mapped host memory,
/// and the host opens it once both events and all between them are queued.
///
/// The hazard is deadlock: whatever waits for the stream while the gate is closed never returns.
/// Loading a kernel lazily can, so a first launch is not gated. So does every launch under
/// CUDA_LAUNCH_BLOCKING=1 or a profiler, and no call of the driver tells that beforehand. So a
/// timer opens any gate that stays closed too long, and an exception opens it too. The word counts
/// up and is never reset, so a late write cannot close a gate again.
class GatedTimer {
 public:
  explicit GatedTimer(const std::shared_ptr<Context>& context)
      : start_(context, driver().cuEventDestroy),
        stop_(context, driver().cuEventDestroy),
        word_(context, driver().cuMemFreeHost) {
    check(driver().cuEventCreate(start_.out(), CU_EVENT_DEFAULT), "create an event");
    check(driver().cuEventCreate(stop_.out(), CU_EVENT_DEFAULT), "create an event");
    check(driver().cuMemHostAlloc(word_.out(), sizeof ticket_, CU_MEMHOSTALLOC_DEVICEMAP),
          "allocate the gate");
    check(driver().cuMemHostGetDevicePointer(&word_on_device_, word_.get(), 0), "map the gate");
    open_gate();
  }

  double time(CUstream stream, const DeviceQueue::Timed& timed) {
    using namespace std::chrono_literals;
    if (timed.gated && !launches_are_synchronous_) {
      // The first event is behind the gate too, so the wait is no part of the time.
      if (timed.may_wait) return sample(stream, timed, 5ms).milliseconds;
      // A busy host can miss the first limit. Only launches that wait miss all three.
      for (const auto longest_hold : {50ms, 150ms, 400ms}) {
        const Sample taken = sample(stream, timed, longest_hold);
        if (!taken.was_forced_open) return taken.milliseconds;
      }
      launches_are_synchronous_ = true;
    }
    return sample(stream, timed, std::nullopt).milliseconds;
  }

  [[nodiscard]] bool launches_are_synchronous() const { return launches_are_synchronous_; }

 private:
  using Hold = std::chrono::milliseconds;
  struct Sample {
    float milliseconds = 0;
    bool was_forced_open = false;
  };

  /// Without `longest_hold` there is no gate.
  Sample sample(CUstream stream, const DeviceQueue::Timed& timed,
                std::optional<Hold> longest_hold) {
    std::jthread opener;
    if (longest_hold) {
      ++ticket_;
      opener = open_gate_after(*longest_hold);
      check(
          driver().cuStreamWaitValue32(stream, word_on_device_, ticket_, CU_STREAM_WAIT_VALUE_GEQ),
          "close the gate");
    }
    if (timed.prepare) timed.prepare();
    check(driver().cuEventRecord(start_.get(), stream), "record an event");
    timed.work();
    check(driver().cuEventRecord(stop_.get(), stream), "record an event");
    Sample taken{.was_forced_open = open_gate()};
    if (timed.started) timed.started();
    check(driver().cuStreamSynchronize(stream), "wait for the device");
    check(driver().cuEventElapsedTime(&taken.milliseconds, start_.get(), stop_.get()),
          "read the timer");
    return taken;
  }

  /// Returns whether it was open already.
  bool open_gate() {
    return std::atomic_ref(*static_cast<std::uint32_t*>(word_.get())).exchange(ticket_) == ticket_;
  }

  // Destroying the thread opens the gate at once, which is how an exception does it.
  std::jthread open_gate_after(Hold longest_hold) {
    return std::jthread([this, longest_hold](const std::stop_token& sample_has_ended) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any().wait_for(lock, sample_has_ended, longest_hold,
                                             [] { return false; });
      open_gate();
    });
  }

  Owned<CUevent> start_;
  Owned<CUevent> stop_;
  Owned<void*> word_;
  CUdeviceptr word_on_device_ = 0;
  std::uint32_t ticket_ = 0;
  bool launches_are_synchronous_ = false;
};

class Graph final : public Recording {
 public:
  Graph(std::shared_ptr<Context> context, CUstream stream, const std::function<void()>& work)
      : context_(std::move(context)),
        stream_(stream),
        runnable_(context_, driver().cuGraphExecDestroy) {
    const Current current(*context_);
    Owned<CUgraph> captured(context_, driver().cuGraphDestroy);
    check(driver().cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED), "record a graph");
    try {
      work();
    } catch (...) {
      driver().cuStreamEndCapture(stream, captured.out());  // The first error is the one to tell.
      throw;
    }
    check_accepted(driver().cuStreamEndCapture(stream, captured.out()), "record a graph");
    check_accepted(driver().cuGraphInstantiateWithFlags(runnable_.out(), captured.get(), 0),
                   "build a graph");
    check_accepted(driver().cuGraphUpload(runnable_.get(), stream), "upload a graph");
  }

  void replay() override {
    const Current current(*context_);
    check_accepted(driver().cuGraphLaunch(runnable_.get(), stream_), "launch a graph");
  }

 private:
  std::shared_ptr<Context> context_;
  CUstream stream_;
  Owned<CUgraphExec> runnable_;
};

CUdeviceptr pointer_to(Address address) {
  return address.memory + address.offset;
}

class Queue final : public DeviceQueue {
 public:
  explicit Queue(std::shared_ptr<Context> context) : Queue(std::move(context), nullptr) {
    const Current current(*context_);
    // A blocking stream stays in order with the application's cudaMemcpy.
    check(driver().cuStreamCreate(created_.out(), CU_STREAM_DEFAULT), "create a stream");
    stream_ = created_.get();
  }
  Queue(std::shared_ptr<Context> context, CUstream foreign)
      : context_(std::move(context)),
        created_(context_, driver().cuStreamDestroy),
        stream_(foreign) {}

  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  // Queued copies may name host memory that goes away next.
  // NOLINTNEXTLINE(bugprone-exception-escape): driver() throws only until it has loaded
  ~Queue() override {
    if (created_.get() == nullptr || context_->is_gone()) return;
    const Current current(*context_);
    driver().cuStreamSynchronize(stream());
  }

  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] void* handle() const override { return stream_; }
  [[nodiscard]] bool is_recording() const override {
    const Current current(*context_);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    check(driver().cuStreamIsCapturing(stream_, &status), "inspect a stream");
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  void write(Address to, const void* from, std::size_t bytes) override {
    const Current current(*context_);
    check(driver().cuMemcpyHtoDAsync(pointer_to(to), from, bytes, stream()), "copy to the device");
  }
  void read(void* to, Address from, std::size_t bytes) override {
    const Current current(*context_);
    check(driver().cuMemcpyDtoHAsync(to, pointer_to(from), bytes, stream()),
          "copy from the device");
  }
  void copy(Address to, Address from, std::size_t bytes) override {
    const Current current(*context_);
    check(driver().cuMemcpyDtoDAsync(pointer_to(to), pointer_to(from), bytes, stream()),
          "copy on the device");
  }
  void fill(Address to, std::uint8_t byte, std::size_t bytes) override {
    const Current current(*context_);
    check(driver().cuMemsetD8Async(pointer_to(to), byte, bytes, stream()), "fill device memory");
  }
  void wait_for(DeviceQueue& other) override {
    const Current current(*context_);
    Owned<CUevent> reached(context_, driver().cuEventDestroy);
    check(driver().cuEventCreate(reached.out(), CU_EVENT_DISABLE_TIMING), "create an event");
    check(driver().cuEventRecord(reached.get(), stream_of(other)), "record an event");
    check(driver().cuStreamWaitEvent(stream(), reached.get(), 0), "wait for a stream");
  }
  void synchronize() override {
    const Current current(*context_);
    check(driver().cuStreamSynchronize(stream()), "wait for the device");
  }
  std::unique_ptr<Recording> record(std::function<void()> work) override {
    return std::make_unique<Graph>(context_, stream(), work);
  }
  double time(const Timed& timed) override {
    const Current current(*context_);
    if (!timer_) timer_.emplace(context_);
    return timer_->time(stream(), timed);
  }
  [[nodiscard]] bool launches_are_synchronous() const override {
    return timer_ && timer_->launches_are_synchronous();
  }

 private:
  std::shared_ptr<Context> context_;
  Owned<CUstream> created_;
  CUstream stream_;
  std::optional<GatedTimer> timer_;
};

}  // namespace

std::unique_ptr<DeviceQueue> Context::make_queue() {
  return std::make_unique<Queue>(shared_from_this());
}

std::unique_ptr<DeviceQueue> Context::borrow_queue(void* foreign) {
  return std::make_unique<Queue>(shared_from_this(), static_cast<CUstream>(foreign));
}

}  // namespace warptune::cuda
