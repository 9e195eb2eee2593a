#pragma once

// What the simulated driver is told to do. tests/simulated/README.md has the format.

#include <cuda.h>

#include <string>
#include <vector>

namespace warptune::simulated {

constexpr std::size_t total_bytes = std::size_t{1} << 36;

struct KernelRule {
  std::string name;
  /// Threads in a block. 0 matches any number.
  unsigned block = 0;
  double us = 1;
  /// Launches of a loaded kernel that go well before the next three apply.
  unsigned after = 0;
  CUresult refuse = CUDA_SUCCESS;
  CUresult fault = CUDA_SUCCESS;
  bool hang = false;
  bool blocking = false;
};

struct Script {
  /// What a driver call costs the host.
  double call_us = 5;
  /// What starting a kernel or a graph costs the device. Kernels within a graph cost nothing.
  double launch_us = 2;
  /// The fraction of its time that a kernel gains in each second on the virtual clock.
  double drift = 0;
  CUresult init = CUDA_SUCCESS;
  /// Every launch returns only when its kernel has ended.
  bool blocking = false;
  bool mps = false;
  /// What other processes leave of the device's memory.
  std::size_t free_bytes = total_bytes - (std::size_t{1} << 30);
  std::vector<KernelRule> kernels;

  /// The first rule that matches, or null.
  [[nodiscard]] const KernelRule* find(const std::string& name, unsigned block) const;
};

/// Throws std::invalid_argument for a word that it does not understand.
Script parse_script(const std::string& text);

}  // namespace warptune::simulated
