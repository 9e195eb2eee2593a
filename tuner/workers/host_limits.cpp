#include "tuner/workers/host_limits.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "core/support/text.hpp"

namespace warptune {
namespace {

/// NVRTC takes about half of this with CUB's headers. The rest is for the tuner and its buffers.
constexpr double bytes_per_compiler = 1 << 30;

// No limit is "max" in version 2 of cgroups, and -1 in version 1.
double limit_in(const fs::path& file) {
  double limit = 0;
  return std::ifstream(file) >> limit && limit > 0 ? limit : HUGE_VAL;
}

double allowed_in(const fs::path& group) {
  const auto limit = [&](const char* name) { return limit_in(group / name); };
  double quota = limit("cpu.cfs_quota_us");
  double period = limit("cpu.cfs_period_us");
  if (double stated = 0; std::ifstream(group / "cpu.max") >> stated >> period) quota = stated;
  const double cores = std::isinf(quota) ? HUGE_VAL : std::ceil(quota / period);
  const double bytes = std::min(limit("memory.max"), limit("memory.limit_in_bytes"));
  return std::min(cores, bytes / bytes_per_compiler);
}

}  // namespace

std::size_t compilers_allowed_by_cgroups(const fs::path& root) {
  constexpr double plenty = 1 << 20;
  double allowed = plenty;
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is number:controllers:path. Version 2 names no controllers, and has no folder for
  // them.
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    // The limits of every ancestor apply too. A container sees its own group as the topmost.
    fs::path group = root / "sys/fs/cgroup" / controllers;
    for (const std::string& name : split(path, '/'))
      allowed = std::min(allowed, allowed_in(group /= name));
  }
  return static_cast<std::size_t>(std::max(allowed, 1.0));
}

std::size_t usual_compile_workers(const DeviceInfo& device, std::size_t sharers) {
  // A batch system may allow fewer cores than the machine has.
  cpu_set_t allowed;
  const std::size_t all =
      ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  const std::size_t cores =
      std::max<std::size_t>(1, std::min(all, compilers_allowed_by_cgroups()) / sharers);
  // Each OpenCL compiler holds a context, which takes hundreds of megabytes of a GPU's memory.
  const bool holds_gpu_context = device.traits().compiles_in_driver && !device.is_cpu;
  return holds_gpu_context ? std::min<std::size_t>(cores, 4) : cores;
}

bool has_memory_limit() {
  return std::ranges::any_of(std::array{RLIMIT_AS, RLIMIT_DATA}, [](auto resource) {
    rlimit limit{};
    return ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  });
}

}  // namespace warptune
