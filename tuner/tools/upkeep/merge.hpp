#pragma once

#include <string>
#include <vector>

#include "cache/layout.hpp"

namespace warptune {

struct MergeOutcome {
  /// Journals that are new or longer, and imported files that are new.
  std::size_t runs = 0;
  std::size_t imports = 0;
  /// Damage in the sources, and runs that cannot be compared. Every whole record was taken even so.
  std::vector<std::string> warnings;
  /// One line for each entry that was left alone, because a newer release wrote a part of it.
  std::vector<std::string> refusals;
};

/// Gives `target` the union of all journals and imported files, and derives the rest anew. So
/// neither the order nor a repetition changes the result. Tuners may run meanwhile.
MergeOutcome merge_caches(const std::vector<CacheLayout>& sources, const CacheLayout& target);

}  // namespace warptune
