#include <optional>

#include "core/cuda/gated_timer.hpp"
#include "core/cuda/objects.hpp"

namespace warptune::cuda {
namespace {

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
  void forget_synchronous_launches() override {
    if (timer_) timer_->forget_synchronous_launches();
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
