#include <array>
#include <chrono>
#include <thread>
#include <vector>

#include "core/opencl/objects.hpp"

namespace warptune::opencl {
namespace {

class Repetition final : public Recording {
 public:
  explicit Repetition(std::function<void()> work) : work_(std::move(work)) {}
  void replay() override { work_(); }

 private:
  std::function<void()> work_;
};

class Queue final : public DeviceQueue {
 public:
  explicit Queue(std::shared_ptr<Context> context) : context_(std::move(context)) {
    queue_.reset(create("create a queue", clCreateCommandQueue, context_->handle(),
                        context_->device(), CL_QUEUE_PROFILING_ENABLE));
  }
  Queue(std::shared_ptr<Context> context, cl_command_queue foreign)
      : context_(std::move(context)), is_foreign_(true) {
    check(clRetainCommandQueue(foreign), "use the application's queue");
    queue_.reset(foreign);
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  // PoCL crashes when a process exits with work in flight.
  ~Queue() override {
    if (!is_foreign_) clFinish(queue_.get());
  }

  [[nodiscard]] void* handle() const override { return queue_.get(); }
  [[nodiscard]] bool is_recording() const override { return false; }

  void write(Address to, const void* from, std::size_t bytes) override {
    if (bytes == 0) return;
    check(enqueue(clEnqueueWriteBuffer, as_buffer(to.memory), CL_FALSE, to.offset, bytes, from),
          "copy to the device");
  }
  void read(void* to, Address from, std::size_t bytes) override {
    if (bytes == 0) return;
    check(enqueue(clEnqueueReadBuffer, as_buffer(from.memory), CL_FALSE, from.offset, bytes, to),
          "copy from the device");
  }
  void copy(Address to, Address from, std::size_t bytes) override {
    if (bytes == 0) return;
    check(enqueue(clEnqueueCopyBuffer, as_buffer(from.memory), as_buffer(to.memory), from.offset,
                  to.offset, bytes),
          "copy on the device");
  }
  void fill(Address to, std::uint8_t byte, std::size_t bytes) override {
    // Some runtimes write one pattern at a time, so the bulk gets a wide one.
    constexpr std::size_t wide = 64;
    std::array<std::uint8_t, wide> pattern{};
    pattern.fill(byte);
    const std::size_t bulk = to.offset % wide == 0 ? bytes - bytes % wide : 0;
    const auto part = [&](std::size_t width, std::size_t offset, std::size_t length) {
      if (length == 0) return;
      check(
          enqueue(clEnqueueFillBuffer, as_buffer(to.memory), pattern.data(), width, offset, length),
          "fill device memory");
    };
    part(wide, to.offset, bulk);
    part(1, to.offset + bulk, bytes - bulk);
  }
  void wait_for(DeviceQueue& other) override {
    cl_command_queue theirs = static_cast<Queue&>(other).queue_.get();
    cl_event marker = nullptr;
    check(clEnqueueMarkerWithWaitList(theirs, 0, nullptr, &marker), "mark a queue");
    const Event reached(marker);
    check(clFlush(theirs), "start a queue");
    check(clEnqueueBarrierWithWaitList(queue_.get(), 1, &marker, nullptr), "wait for a queue");
  }
  void synchronize() override {
    const cl_int status = clFinish(queue_.get());
    if (status != CL_SUCCESS) throw DeviceFault("the kernel faulted: " + describe(status));
  }

  std::unique_ptr<Recording> record(std::function<void()> work) override {
    return std::make_unique<Repetition>(std::move(work));
  }

  // Each command carries the device's own start and end, so no gate is needed.
  double time(const Timed& timed) override {
    if (timed.prepare) timed.prepare();
    std::vector<Event> events;
    timed_events_ = &events;
    try {
      timed.work();
    } catch (...) {
      timed_events_ = nullptr;
      throw;
    }
    timed_events_ = nullptr;
    if (timed.started) {
      if (!events.empty()) wait_for_start(events[0].get());
      timed.started();
    }
    synchronize();
    double nanoseconds = 0;
    for (const Event& event : events) {
      if (const cl_int status = status_of(event.get()); status < 0) {
        throw DeviceFault("the kernel faulted: " + describe(status));
      }
      const auto at = [&](cl_profiling_info moment) {
        return info<cl_long>(clGetEventProfilingInfo, event.get(), moment);
      };
      nanoseconds +=
          static_cast<double>(at(CL_PROFILING_COMMAND_END) - at(CL_PROFILING_COMMAND_START));
    }
    return nanoseconds * 1e-6;
  }

  template <typename Function, typename... Arguments>
  cl_int enqueue(Function function, Arguments... arguments) {
    cl_event event = nullptr;
    const cl_int status =
        function(queue_.get(), arguments..., 0, nullptr, timed_events_ ? &event : nullptr);
    if (event != nullptr) timed_events_->emplace_back(event);
    // A runtime may hold work back until a flush, which would keep queues from overlapping.
    return status == CL_SUCCESS ? clFlush(queue_.get()) : status;
  }

 private:
  static cl_int status_of(cl_event event) {
    return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  }

  // PoCL generates code for each block size at its first launch. GPU runtimes do not, and may
  // never report a command as running.
  void wait_for_start(cl_event event) {
    while (context_->info().is_cpu && status_of(event) > CL_RUNNING) {
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  }

  std::shared_ptr<Context> context_;
  Owned<cl_command_queue, clReleaseCommandQueue> queue_;
  bool is_foreign_ = false;
  std::vector<Event>* timed_events_ = nullptr;
};

}  // namespace

std::unique_ptr<DeviceQueue> Context::make_queue() {
  return std::make_unique<Queue>(shared_from_this());
}

std::unique_ptr<DeviceQueue> Context::borrow_queue(void* foreign) {
  return std::make_unique<Queue>(shared_from_this(), static_cast<cl_command_queue>(foreign));
}

cl_int enqueue_kernel(Destination to, cl_kernel kernel, const LaunchShape& shape) {
  std::array<std::size_t, 3> local{};
  std::array<std::size_t, 3> global{};
  cl_uint dimensions = 1;
  for (cl_uint axis = 0; axis < 3; ++axis) {
    local[axis] = shape.block[axis];
    global[axis] = shape.block[axis] * shape.grid[axis];
    if (global[axis] > 1) dimensions = axis + 1;
  }
  if (to.queue == nullptr) {
    return clEnqueueNDRangeKernel(static_cast<cl_command_queue>(to.foreign), kernel, dimensions,
                                  nullptr, global.data(), local.data(), 0, nullptr, nullptr);
  }
  return static_cast<Queue*>(to.queue)->enqueue(clEnqueueNDRangeKernel, kernel, dimensions, nullptr,
                                                global.data(), local.data());
}

}  // namespace warptune::opencl
