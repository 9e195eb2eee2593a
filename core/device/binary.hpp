#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/json.hpp"

namespace warptune {

/// What a kernel occupies. A figure that the back end does not report stays unset.
struct Resources {
  std::optional<std::uint64_t> registers;
  /// Bytes stored to and loaded from spill slots, as the assembler counts them.
  std::optional<std::uint64_t> spill_bytes;
  /// Static, and for a launch dynamic too.
  std::optional<std::uint64_t> shared_bytes;
  /// Resident warps over the most that a multiprocessor holds.
  std::optional<double> occupancy;
};

void to_json(Json& json, const Resources& resources);
void from_json(const Json& json, Resources& resources);

/// Registers, spills and static shared memory of the kernel `symbol`, from a log that holds ptxas's
/// verbose report.
Resources resources_in_ptxas_log(std::string_view log, std::string_view symbol);

/// One compiled kernel, ready to load.
struct Binary {
  std::string image;
  /// The kernel's name in the image: mangled, for C++.
  std::string symbol;
  /// OpenCL builds a program again when it loads one.
  std::string load_options;
  Resources resources;
  /// Drivers read as many bytes as the kernel declares, whatever they are given. 0 where a size
  /// is not known.
  std::vector<std::size_t> parameter_sizes;
  /// What nvcc would need beyond the space's options to give this code, such as a target.
  std::vector<std::string> added_options{};
  /// On OpenCL, the places of the __local parameters. Unset in the first release's binaries.
  std::optional<std::vector<std::size_t>> local_parameters{};
};

/// A checksum line, a line of JSON, then the image.
std::string pack(const Binary& binary);
/// Nothing where the bytes are not, to the last one, what pack() gave.
std::optional<Binary> unpack_binary(std::string_view bytes);

}  // namespace warptune
