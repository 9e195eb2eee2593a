#pragma once

#include <optional>

#include "cache/layout.hpp"
#include "cache/result.hpp"
#include "core/space/instance.hpp"
#include "core/support/files.hpp"

namespace warptune {

/// The message of each of its findings starts with this too.
inline constexpr const char* sanitizer_program = "compute-sanitizer";

/// On the PATH, or else in a toolkit. Throws InputError where there is none, or the device is not
/// CUDA's.
fs::path find_sanitizer(const DeviceInfo& device);

/// Runs `warptune run --once` under each of the sanitizer's tools, and gives the first finding.
/// Throws Error where a tool fails without one.
std::optional<Result> sanitize(const fs::path& sanitizer, const fs::path& warptune,
                               const Instance& instance, const CacheLayout& cache,
                               const Settings& config);

}  // namespace warptune
