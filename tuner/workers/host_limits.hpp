#pragma once

#include <cstddef>

#include "core/device/device_info.hpp"
#include "core/support/files.hpp"

namespace warptune {

/// The most compiler processes that the CPU quota and the memory limit of this process's cgroups
/// allow, and at least 1. `root` is that of the file system.
std::size_t compilers_allowed_by_cgroups(const fs::path& root = "/");

/// As many compiler processes as suit the machine and the device, where `sharers` pools run at
/// once.
std::size_t usual_compile_workers(const DeviceInfo& device, std::size_t sharers = 1);

/// Whether `ulimit -v` or `ulimit -d` applies to this process and its workers.
bool has_memory_limit();

}  // namespace warptune
