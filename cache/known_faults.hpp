#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "cache/nearest_problems.hpp"

namespace warptune {

/// An entry's place in every cache.
struct EntryKey {
  std::string device;
  std::string version;
  std::string problem;
};

/// Tells what the caches hold against running a configuration on one device and problem.
class KnownFaults {
 public:
  KnownFaults(std::span<CacheReader> readers, EntryKey wanted)
      : readers_(readers), wanted_(std::move(wanted)) {}

  /// That it failed at this very problem, or was wrong at one that differs in numbers alone.
  /// Nothing where it was valid at this one. `lender` is the device that it was measured on.
  std::optional<std::string> against(const Settings& config, const std::string& lender);

  /// It stays where it is for as long as this does.
  NearestProblems& problems_on(const std::string& device);

 private:
  std::optional<std::string> search(const std::string& key, const std::string& lender);
  std::optional<std::string> search_nearest(const std::string& key, const std::string& device);
  std::optional<std::string> search_index(const std::string& key, const std::string& lender);
  bool was_valid(const std::string& key, const std::string& problem);

  std::span<CacheReader> readers_;
  EntryKey wanted_;
  std::map<std::string, NearestProblems> problems_;
  /// By key and lender.
  std::map<std::pair<std::string, std::string>, std::optional<std::string>> answers_;
};

}  // namespace warptune
