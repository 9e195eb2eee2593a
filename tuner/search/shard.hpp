#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "tuner/search/strategy.hpp"

namespace warptune {

/// One of several parts of a space. A configuration's part follows from its values alone, so the
/// parts are disjoint whatever each job's seed, and stay so when values are added.
struct Shard {
  /// Below `count`.
  std::uint64_t index = 0;
  std::uint64_t count = 1;

  [[nodiscard]] bool holds(const Settings& config) const;
};

/// "3/16". Arrays count from 0 or from 1, so 0/16 and 16/16 are the same. Throws InputError.
Shard parse_shard(std::string_view text);

/// Passes over the proposals of `strategy` that belong to other shards.
std::unique_ptr<Strategy> within_shard(std::unique_ptr<Strategy> strategy, const Shard& shard,
                                       const Instance& instance);

}  // namespace warptune
