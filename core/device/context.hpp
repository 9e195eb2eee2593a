#pragma once

#include <warptune/error.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/device/binary.hpp"
#include "core/device/descriptors.hpp"
#include "core/device/device_info.hpp"
#include "core/device/launch_shape.hpp"

namespace warptune {

/// The device turned down a binary or a launch, and is still fit for use.
class LaunchRefused : public Error {
 public:
  using Error::Error;
};

/// A kernel faulted while it ran. Only a new process gets a working context again.
class DeviceFault : public Error {
 public:
  using Error::Error;
};

/// A call failed for a reason that is no kernel's, such as a lack of memory or a device that is
/// taken.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A CUdeviceptr or a cl_mem: the eight bytes that a kernel takes for a pointer.
using MemoryHandle = std::uintptr_t;

class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  [[nodiscard]] virtual MemoryHandle handle() const = 0;
  /// The memory from `offset` on, which must be a multiple of 4,096. It must not outlive this.
  [[nodiscard]] virtual std::unique_ptr<DeviceMemory> tail(std::size_t offset) const = 0;
};

/// A byte in device memory.
struct Address {
  MemoryHandle memory = 0;
  std::size_t offset = 0;
};

/// The bytes of one kernel parameter.
struct RawArgument {
  const void* data = nullptr;
  std::size_t size = 0;
};

template <typename T>
RawArgument raw(const T& value) {
  return {&value, sizeof value};
}

/// Throws LaunchRefused unless there is an argument for each parameter, and of its size.
void check_arguments(std::span<const std::size_t> parameter_sizes,
                     std::span<const RawArgument> arguments);
/// Arguments of these sizes with no values, for checking.
std::vector<RawArgument> placeholders(std::span<const std::size_t> sizes);

class DeviceQueue;

/// Where a launch goes: to `queue`, or where that is null, to the application's own CUstream or
/// cl_command_queue.
struct Destination {
  DeviceQueue* queue = nullptr;
  void* foreign = nullptr;
};

/// A __constant__ or __device__ variable of a loaded kernel, which must outlive it. Its copies are
/// queued and allocate nothing, so a graph may capture them.
class DeviceVariable {
 public:
  virtual ~DeviceVariable() = default;

  /// As the source declares it.
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  /// Copies `bytes` of `from.memory` to the same offset in the variable.
  virtual void assign(Destination to, Address from, std::size_t bytes) = 0;
  /// Copies the variable's first `bytes` out.
  virtual void fetch(Destination to, MemoryHandle into, std::size_t bytes) = 0;
};

/// A texture object, with the array that it reads where it has one.
class DeviceTexture {
 public:
  virtual ~DeviceTexture() = default;
  /// The cudaTextureObject_t.
  [[nodiscard]] virtual std::uint64_t handle() const = 0;
};

class DeviceKernel {
 public:
  virtual ~DeviceKernel() = default;

  /// Queues a launch. Throws LaunchRefused, also for arguments of the wrong number or size.
  virtual void launch(DeviceQueue& queue, const LaunchShape& shape,
                      std::span<const RawArgument> arguments) = 0;

  /// The half of launch() that can be done ahead: checks, and the kernel's settings. Throws
  /// LaunchRefused. All shapes for which one kernel is prepared must agree in their carve-out.
  virtual void prepare(const LaunchShape& shape, std::span<const std::size_t> argument_sizes) = 0;
  /// The other half, for a shape that was prepared. Any number of threads may call it, also during
  /// another's prepare(). It allocates nothing, and on CUDA takes no lock.
  virtual void submit(Destination to, const LaunchShape& shape, const void* const* values) = 0;

  /// Copies into the __constant__ variable `name`, where this build of the kernel has one.
  /// Returns false on OpenCL, whose kernels take constant memory as a parameter instead.
  virtual bool set_constant(DeviceQueue& queue, const std::string& name, MemoryHandle from,
                            std::size_t bytes) = 0;

  /// Whether its module holds memory that a launch or set_constant() can change.
  [[nodiscard]] virtual bool has_state() const { return false; }
  /// Null where this build has none. Throws LaunchRefused where it has fewer than `bytes`.
  virtual std::unique_ptr<DeviceVariable> find_variable(const std::string& /*name*/,
                                                        std::size_t /*bytes*/) {
    return nullptr;
  }

  /// How many blocks of this shape fit one multiprocessor at once, and how many clusters the
  /// device. The grid is ignored. Only CUDA tells.
  virtual std::uint64_t resident_blocks(const LaunchShape& shape);
  virtual std::uint64_t resident_clusters(const LaunchShape& shape);

  [[nodiscard]] virtual Resources resources(const LaunchShape& shape) = 0;
};

/// Work that was recorded once, to be queued many times at little cost: on CUDA, a graph.
class Recording {
 public:
  virtual ~Recording() = default;
  virtual void replay() = 0;
};

/// Work in order. Every call returns once the work is queued, so host memory that it names
/// must stay until synchronize().
class DeviceQueue {
 public:
  virtual ~DeviceQueue() = default;

  /// The CUstream or cl_command_queue.
  [[nodiscard]] virtual void* handle() const = 0;
  /// Whether work goes into a graph instead of running.
  [[nodiscard]] virtual bool is_recording() const = 0;

  virtual void write(Address to, const void* from, std::size_t bytes) = 0;
  virtual void read(void* to, Address from, std::size_t bytes) = 0;
  virtual void copy(Address to, Address from, std::size_t bytes) = 0;
  virtual void fill(Address to, std::uint8_t byte, std::size_t bytes) = 0;
  /// Later work here waits for all that `other`, a queue of the same context, holds now.
  virtual void wait_for(DeviceQueue& other) = 0;
  /// Throws DeviceFault where queued work faulted.
  virtual void synchronize() = 0;

  /// `work` queues launches on this queue and does nothing else. A back end without graphs calls
  /// it at each replay, so all that it refers to must outlive the recording, as must the queue.
  virtual std::unique_ptr<Recording> record(std::function<void()> work) = 0;

  struct Timed {
    /// Queues work that comes first and is not timed.
    std::function<void()> prepare;
    /// Queues the launches or copies to time.
    std::function<void()> work;
    /// Holds the device back until all is queued, so that no host time is counted. Every kernel
    /// must have run before, because loading it lazily may wait for the queue. Unless `may_wait`
    /// is set, `prepare` and `work` are called again if they were too slow for the gate.
    bool gated = true;
    /// Called when the device has begun. A CPU runtime may first compile, for a long while.
    std::function<void()> started;
    /// Whether `work` may itself wait for the device, which a gate must then not hold for long.
    bool may_wait = false;
  };
  /// Milliseconds on the device's clock. Waits for the work.
  virtual double time(const Timed& timed) = 0;
  /// Whether time() has found that launches wait for their kernels, and so has given up the gate.
  [[nodiscard]] virtual bool launches_are_synchronous() const { return false; }
  /// Makes time() try the gate again.
  virtual void forget_synchronous_launches() {}
};

// Each waits for its copy.
void upload(DeviceQueue& queue, Address to, std::string_view bytes);
std::string download(DeviceQueue& queue, Address from, std::size_t bytes);

/// An open device. What it creates keeps it open.
class DeviceContext {
 public:
  virtual ~DeviceContext() = default;

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  virtual std::unique_ptr<DeviceQueue> make_queue() = 0;
  /// Wraps the application's CUstream or cl_command_queue, which stays the application's.
  virtual std::unique_ptr<DeviceQueue> borrow_queue(void* foreign) = 0;
  virtual std::unique_ptr<DeviceMemory> allocate(std::size_t bytes) = 0;
  /// Host memory that the device copies to and from directly, while other work goes on.
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;
  /// Throws LaunchRefused for a binary that this device does not take.
  virtual std::unique_ptr<DeviceKernel> load(const Binary& binary) = 0;

  /// Makes this the thread's CUDA context for as long as the result lives, for others' code.
  [[nodiscard]] virtual std::shared_ptr<void> make_current() { return nullptr; }
  /// Tells a profiler that watches this process whether to record the launches that follow.
  virtual void allow_profiling(bool /*allowed*/) {}
  /// Whether NVIDIA's Multi-Process Service runs its work together with other processes'.
  [[nodiscard]] virtual bool is_mps_client() const { return false; }

  // Only CUDA has the next two. Each throws LaunchRefused for a layout that the driver turns down.
  /// An array gets a copy of `memory`, on `queue`. Any other texture reads it in place.
  virtual std::unique_ptr<DeviceTexture> make_texture(DeviceQueue& queue,
                                                      const TextureLayout& layout,
                                                      MemoryHandle memory);
  /// Any number of threads may call it. It allocates nothing, and takes no lock.
  [[nodiscard]] virtual TensorMap encode_tensor_map(const TensorMapLayout& layout,
                                                    MemoryHandle memory) const;
};

}  // namespace warptune
