#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cache/layout.hpp"

namespace warptune {

struct Verdict {
  enum class State {
    ok,
    /// The launcher does not use it: the kernel changed, or the space excludes the winner.
    stale,
    /// The launcher uses it, but it was measured under other conditions or by an unfinished run.
    retune,
    damaged,
    /// For another version of the kernel, beside an entry for the present one.
    superseded,
    /// Its files are sound, but its space could not be found to compare.
    unchecked,
    /// A space that was named has no entry.
    untuned,
  };

  State state = State::ok;
  std::filesystem::path folder;
  std::string device;
  std::string space;
  Settings problem;
  std::string reason;
  /// Its space now has another version of the kernel.
  bool kernel_changed = false;

  [[nodiscard]] bool needs_attention() const {
    return state == State::stale || state == State::retune || state == State::damaged ||
           state == State::untuned;
  }
};

std::string name_of(Verdict::State state);

/// Checks the entries of the given spaces, or with none given every entry against the space that
/// it was tuned from. `device` limits this to one identity. Writes nothing.
std::vector<Verdict> audit(const CacheLayout& cache,
                           const std::vector<std::filesystem::path>& spaces,
                           const std::string& device);

}  // namespace warptune
