#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace warptune {

/// `info` tells each choice. `warning` tells of a fault that the launcher worked around.
enum class Severity : std::uint8_t { info, warning };

/// Where a member is left unset, the environment variable in its comment applies.
struct Options {
  /// The user's cache, which is searched first. WARPTUNE_CACHE, else $XDG_CACHE_HOME/warptune.
  std::filesystem::path cache{};
  /// Searched last, after the site's caches in WARPTUNE_CACHE_PATH.
  std::vector<std::filesystem::path> shipped_caches{};

  /// Anything but an exact or a dispatched match throws NotTuned. WARPTUNE_STRICT.
  std::optional<bool> strict{};
  /// The identity whose entries count as this device's own. WARPTUNE_AS_DEVICE.
  std::string as_device{};
  /// Runs this whatever is tuned: "block_size=128,layout=padded", or "default". WARPTUNE_CONFIG.
  std::string config{};

  /// A folder in which to note each problem that has no exact entry. WARPTUNE_PROBLEM_LOG.
  std::filesystem::path problem_log{};
  /// Saves there the arguments of each problem's first launch, tuned or not. WARPTUNE_CAPTURE.
  std::optional<bool> capture{};

  /// Called by whichever thread meets a new problem; it must not call back into the object.
  /// Unset: warnings go to standard error, and with WARPTUNE_VERBOSE the rest too.
  std::function<void(Severity, const std::string&)> log{};
};

}  // namespace warptune
