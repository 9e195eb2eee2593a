#pragma once

// Where CUDA Toolkits are, in the layouts of NVIDIA's installer, of Debian, of conda and of pip.

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/device/device_info.hpp"
#include "core/support/files.hpp"

namespace warptune::cuda {

struct Release {
  int major = 0;
  int minor = 0;

  /// From the number that CUDA_VERSION is, such as 12040.
  static Release of_number(int number) { return {number / 1000, number % 1000 / 10}; }
  /// From "12.4", whatever follows.
  static Release of_text(std::string_view text);
  /// "12.4".
  [[nodiscard]] std::string text() const;
  // NOLINTNEXTLINE(modernize-use-nullptr): the comparison is with the literal 0
  auto operator<=>(const Release&) const = default;
};

struct Toolkit {
  /// In the order of preference. A `setting` is used even where it does not suit the GPU.
  enum class Origin : std::uint8_t { setting, active_environment, elsewhere };

  /// The toolkit that a library belongs to.
  static Toolkit around(const fs::path& library);

  /// Such as "bin/nvcc" or "include/cuda.h", from whichever of the toolkit's parts has it.
  [[nodiscard]] std::optional<fs::path> file(const fs::path& name) const;
  [[nodiscard]] std::optional<fs::path> library(const std::string& name) const;
  /// Each folder of headers, those of libcu++, CUB and Thrust among them.
  [[nodiscard]] std::vector<fs::path> include_folders() const;
  /// That of its headers.
  [[nodiscard]] std::optional<Release> release() const;

  /// For pip's CUDA 12 packages, which stand side by side, it is the folder `nvidia`.
  fs::path root;
  Origin origin = Origin::elsewhere;
  /// The environment variable that led to it, if one did.
  std::string variable{};
};

/// Every folder that may hold a toolkit, the most preferred first.
std::vector<Toolkit> list_toolkits();
/// The same, but those that do not suit the device come last, unless they are a setting.
std::vector<Toolkit> list_toolkits(const DeviceInfo& device);

/// The CUDA release of the device's driver, where that is known.
std::optional<Release> driver_release(const DeviceInfo& device);
/// A driver loads the machine code of any release up to the end of its own major one.
bool driver_loads(Release code, const DeviceInfo& device);

}  // namespace warptune::cuda
