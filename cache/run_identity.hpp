#pragma once

#include <warptune/error.hpp>

#include <filesystem>
#include <string>

#include "cache/fingerprint.hpp"
#include "core/space/settings.hpp"

namespace warptune {

constexpr int cache_format = 1;

/// A file from a later release. It is refused by name and left untouched.
class NewerFormat : public Error {
 public:
  using Error::Error;
};

/// What was tuned, where, and under which conditions. Opens every journal and entry.
struct RunIdentity {
  std::string space;
  /// Where the space stood, so that `cache check` can look at it again.
  std::string space_file;
  std::string function;
  DeviceInfo device;
  Settings problem;
  Fingerprint kernel;
  /// Results are ranked together only where these are equal.
  Fingerprint conditions;
  /// False where outputs were compared with nothing. The conditions then differ too.
  bool verified = true;
};

/// Starts with the format's version.
void to_json(Json& json, const RunIdentity& run_identity);
/// Both throw NewerFormat, naming `file`.
void check_format(const Json& json, const std::filesystem::path& file);
RunIdentity read_run_identity(const Json& json, const std::filesystem::path& file);

}  // namespace warptune
