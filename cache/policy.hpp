#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/layout.hpp"

namespace warptune {

/// What the application or its environment says about choosing.
struct Policy {
  /// In the order in which they are searched.
  std::vector<CacheLayout> caches{};
  /// The identity whose entries count as this device's own. Empty: its own.
  std::string as_device{};
  /// Runs whatever the caches hold. A parameter that it leaves out takes its default.
  std::optional<Settings> forced{};
  bool strict = false;
  /// Of settings that have no effect, and were probably meant to.
  std::vector<std::string> warnings{};
};

/// What is set in code or on a command line. The environment fills in what is left unset.
struct PolicyRequest {
  std::filesystem::path cache{};
  std::vector<std::filesystem::path> shipped_caches{};
  std::string as_device{};
  std::string config{};
  std::optional<bool> strict{};
};

/// Throws InputError for a setting that makes no sense, naming it.
Policy resolve_policy(const PolicyRequest& request, const Space& space);

/// Throws InputError for a value that means neither yes nor no.
bool environment_flag(const char* name);

/// The values that a text such as "block_size=128,per_thread=2" gives to this space's parameters.
/// Nothing where it is for other spaces alone. `origin` names the text's source in messages.
std::optional<Settings> read_forced(const std::string& text, const Space& space,
                                    std::string_view origin);

}  // namespace warptune
