#pragma once

// What a test in the same process can ask of the simulated driver, beyond the driver API.

#include <atomic>
#include <cstdint>

namespace warptune::test {

/// A marked binary is a blank ELF header and then one byte, the mark. The driver refuses a mark of
/// 0, and a real cubin counts as the mark -1. A marked kernel takes (pointer, anything, int, ...).
constexpr std::size_t simulated_mark_offset = 64;

struct SimulatedLaunch {
  int mark = 0;
  /// Of the context that was current. The kernel must have been loaded in it.
  int device = -1;
  unsigned grid = 0;
  unsigned block = 0;
  void* stream = nullptr;
  /// The first and the third argument of a marked kernel.
  std::uint64_t out = 0;
  std::int32_t n = 0;
  /// What the module's constant variable starts with.
  float constant = 0;
};

struct SimulatedDriver {
  std::atomic<int> loads = 0;
  std::atomic<int> unloads = 0;
  /// Calls other than launching, and getting or switching the context.
  std::atomic<int> other_calls = 0;
  /// Kernels whose turn has come on the device. A captured launch counts each time its graph runs.
  std::atomic<int> kernels_run = 0;
  /// The largest block that a kernel takes.
  std::atomic<int> most_threads = 1024;
  /// Called on entering and on leaving the driver, so that a test can leave out what it allocates.
  std::atomic<void (*)(bool entering)> on_call = nullptr;

  /// The last launch that this thread queued or captured.
  SimulatedLaunch (*last_launch)();
  /// The last kernel whose turn came on the device, with the constant that it then saw.
  SimulatedLaunch (*last_run)();
  /// As cudaSetDevice does. -1 leaves this thread without a context.
  void (*set_device)(int device);
  int (*current_device)();
  /// As cudaDeviceReset does.
  void (*reset_device)(int device);
};

}  // namespace warptune::test

extern "C" warptune::test::SimulatedDriver* simulated_driver();
