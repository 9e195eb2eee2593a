#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cache/lender.hpp"
#include "cache/policy.hpp"

namespace warptune {

enum class Source : std::uint8_t { exact, nearest_problem, similar_device, space_default, forced };

/// "exact", "nearest_problem", "similar_device", "default" or "forced".
std::string name_of(Source source);

struct Selection {
  Settings config;
  Source source = Source::space_default;
  std::string reason;
  /// Where the configuration comes from, unless it is the default or forced.
  std::shared_ptr<const Entry> entry;
  EntryFolder folder;
  /// It is not that entry's winner, which does not fit.
  bool is_runner_up = false;
  /// The parts in which that entry's key is not the one asked for: "n is 4096 there and 5000 here".
  std::vector<std::string> differences;
  /// This device was tuned for the space, but that no longer applies.
  bool stale = false;
  /// The winner is used, but was measured under other conditions or by an unfinished run.
  bool retune = false;
  /// Files that could not be read, and doubtful settings. They never stop a launch.
  std::vector<std::string> warnings;
};

/// Chooses for one space on one device: the exact entry; else the nearest problem's on a
/// logarithmic scale; else the most similar device's; else the default. Each step looks in every
/// cache before the next is taken. A configuration must meet the constraints and fit the device,
/// and one from elsewhere must not be known to be wrong.
class Selector {
 public:
  /// `conditions` are the present ones, as far as the caller knows them.
  Selector(const Space& space, Policy policy, Fingerprint conditions);
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;

  /// Throws InputError where the space does not allow a forced configuration.
  Selection select(const Instance& instance, const Refusals& refused = {});

  /// Throws NotTuned in strict mode, for anything but an exact match.
  void enforce(const Instance& instance, const Selection& selection) const;

 private:
  class ProblemLookup;

  Policy policy_;
  Fingerprint conditions_;
  Fingerprint kernel_;
  std::string version_;
  std::vector<std::string> warnings_;
  std::vector<CacheReader> readers_;
};

/// The default, with `given` in place of its values. Throws InputError where that cannot run.
Settings forced_config(const Instance& instance, const Settings& given);

/// One choice from one cache.
Selection select(const CacheLayout& cache, const Instance& instance, const Fingerprint& conditions);

}  // namespace warptune
