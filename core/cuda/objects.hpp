#pragma once

// What the files of the CUDA back end share.

#include <memory>
#include <optional>
#include <utility>

#include "core/cuda/driver.hpp"
#include "core/device/context.hpp"

namespace warptune::cuda {

class Context final : public DeviceContext, public std::enable_shared_from_this<Context> {
 public:
  /// The device's primary context, which the CUDA runtime uses too: its pointers work here.
  explicit Context(DeviceInfo info);
  /// One that the application created, and must keep.
  Context(DeviceInfo info, CUcontext foreign);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() override;

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<DeviceQueue> make_queue() override;
  std::unique_ptr<DeviceQueue> borrow_queue(void* foreign) override;
  std::unique_ptr<DeviceMemory> allocate(std::size_t bytes) override;
  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override;
  std::unique_ptr<DeviceKernel> load(const Binary& binary) override;
  std::unique_ptr<DeviceTexture> make_texture(DeviceQueue& queue, const TextureLayout& layout,
                                              MemoryHandle memory) override;
  [[nodiscard]] TensorMap encode_tensor_map(const TensorMapLayout& layout,
                                            MemoryHandle memory) const override;
  [[nodiscard]] std::shared_ptr<void> make_current() override;
  void allow_profiling(bool allowed) override;
  [[nodiscard]] bool is_mps_client() const override;

  [[nodiscard]] CUcontext handle() const { return context_; }
  /// Many programs end with cudaDeviceReset(), which frees all that was created here.
  [[nodiscard]] bool is_gone() const noexcept;

 private:
  DeviceInfo info_;
  /// Set while the primary context is retained.
  std::optional<CUdevice> retained_;
  CUcontext context_ = nullptr;
  /// A reset keeps the handle, and changes this.
  unsigned long long id_ = 0;
};

/// Makes a context current for a scope, and leaves the application's own as it was. A failure
/// here shows in the call that follows, which is checked.
class Current {
 public:
  explicit Current(const Context& context) noexcept : Current(context.handle()) {}
  // NOLINTNEXTLINE(bugprone-exception-escape): driver() throws only until it has loaded
  explicit Current(CUcontext context) noexcept {
    CUcontext previous = nullptr;
    if (driver().cuCtxGetCurrent(&previous) != CUDA_SUCCESS || previous != context) {
      pushed_ = driver().cuCtxPushCurrent(context) == CUDA_SUCCESS;
    }
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): driver() throws only until it has loaded
  ~Current() {
    if (CUcontext popped = nullptr; pushed_) driver().cuCtxPopCurrent(&popped);
  }

 private:
  bool pushed_ = false;
};

/// Owns one driver handle, and keeps its context open.
template <typename Handle>
class Owned {
 public:
  using Release = CUresult (*)(Handle);

  Owned(std::shared_ptr<Context> context, Release release)
      : context_(std::move(context)), release_(release) {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle_ == Handle{} || context_->is_gone()) return;
    const Current current(*context_);
    release_(handle_);  // Fails only in a context that is already lost.
  }

  [[nodiscard]] Handle get() const { return handle_; }
  /// For the call that creates the handle.
  Handle* out() { return &handle_; }

 private:
  std::shared_ptr<Context> context_;
  Release release_;
  Handle handle_{};
};

inline CUstream stream_of(const DeviceQueue& queue) {
  return static_cast<CUstream>(queue.handle());
}

}  // namespace warptune::cuda
