#pragma once

#include <optional>
#include <string>

#include "cache/layout.hpp"

namespace warptune {

/// Compiled candidates on disk, shared by all spaces, problems and runs.
class BinaryStore {
 public:
  BinaryStore(const CacheLayout& cache, const DeviceInfo& device, const std::string& compiler);

  /// The packed binary for a compile request. Nothing where it is absent, unreadable or damaged.
  [[nodiscard]] std::optional<std::string> find(const std::string& request_digest) const;
  void put(const std::string& request_digest, std::string_view packed) const;

  /// The log of a request that `warptune compile` found not to compile.
  [[nodiscard]] std::optional<std::string> find_failure(const std::string& request_digest) const;
  void put_failure(const std::string& request_digest, std::string_view log) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace warptune
