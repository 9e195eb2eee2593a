#pragma once

// Which of a launch's arguments tuning can use, and the reading of them. A capture has a file for
// each such buffer and each such value.

#include <functional>
#include <string>
#include <vector>

#include "core/device/context.hpp"
#include "core/space/space.hpp"
#include "core/support/files.hpp"

namespace warptune {

/// Not what the kernel only writes, nor what the space computes from a parameter: each candidate
/// needs its own of those. Nor what a texture or a tensor map hides.
bool is_capturable(const Space& space, const Field& reference);
/// The same for the numbers of a scalar or a struct.
bool has_capturable_numbers(const Space& space, const ArgumentSpec& spec);
/// A sentence for each input that is left out.
std::vector<std::string> inputs_not_captured(const Space& space);

fs::path captured_file(const fs::path& arguments, const std::string& name);

using SaveCaptured = std::function<void(const std::string& name, std::string_view bytes)>;

/// Saves what can be used of one argument, given the bytes that the kernel takes for it. For a
/// plain buffer those are its address.
void capture_argument(const Space& space, const ArgumentSpec& spec, std::string_view value,
                      const Bindings& bindings, DeviceQueue& queue, const SaveCaptured& save);

}  // namespace warptune
