#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cache/dispatch.hpp"
#include "cache/lender.hpp"
#include "cache/policy.hpp"

namespace warptune {

enum class Source : std::uint8_t {
  exact,
  nearest_problem,
  similar_device,
  space_default,
  forced,
  dispatched
};

/// "exact", "nearest_problem", "similar_device", "default", "forced" or "dispatched".
std::string name_of(Source source);

struct Selection {
  Settings config;
  Source source = Source::space_default;
  std::string reason;
  /// Where the configuration comes from, unless it is the default or forced: one of these two.
  std::shared_ptr<const Entry> entry;
  std::shared_ptr<const Dispatcher> dispatcher;
  std::size_t variant = 0;
  /// Of either. It holds the binaries.
  EntryFolder folder;
  /// It is not that entry's winner, which does not fit.
  bool is_runner_up = false;
  /// The problem has no work, so the default stands here although it does not run.
  bool is_empty = false;
  /// The parts in which that entry's key is not the one asked for: "n is 4096 there and 5000 here".
  std::vector<std::string> differences;
  /// This device was tuned for the space, but that no longer applies.
  bool stale = false;
  /// The winner is used, but was measured under other conditions or by an unfinished run.
  bool retune = false;
  /// Files that could not be read, and doubtful settings. They never stop a launch.
  std::vector<std::string> warnings;

  /// Of the entry or the dispatcher. Null where there is neither.
  [[nodiscard]] const RunIdentity* origin() const {
    return entry ? &entry->run_identity : dispatcher ? &dispatcher->run_identity : nullptr;
  }
  [[nodiscard]] fs::path file() const {
    return dispatcher ? dispatcher->file : folder.entry_file();
  }
};

/// Chooses for one space on one device: a dispatcher's variant; else the exact entry; else the
/// nearest problem's on a logarithmic scale; else the most similar device's; else the default. Each
/// step looks in every cache before the next is taken. A configuration must meet the constraints
/// and fit the device, and one from elsewhere must not be known to be wrong.
class Selector {
 public:
  /// `conditions` are the present ones, as far as the caller knows them. `space` must outlive this.
  Selector(const Space& space, Policy policy, Fingerprint conditions);
  Selector(const Selector&) = delete;
  Selector& operator=(const Selector&) = delete;

  /// Throws InputError where the space does not allow a forced configuration.
  Selection select(const Instance& instance, const Refusals& refused = {});

  /// Throws NotTuned in strict mode, for anything but an exact or a dispatched match.
  void enforce(const Instance& instance, const Selection& selection) const;

  /// What select() asks first, for a caller that needs no reasons. Null until select() has asked
  /// it.
  [[nodiscard]] Dispatch* dispatch() { return dispatch_ ? &*dispatch_ : nullptr; }

 private:
  class ProblemLookup;

  const Space& space_;
  Policy policy_;
  Fingerprint conditions_;
  Fingerprint kernel_;
  std::string version_;
  std::vector<std::string> warnings_;
  std::vector<CacheReader> readers_;
  std::optional<Dispatch> dispatch_;
};

/// The default, with `given` in place of its values. Throws InputError where that cannot run.
Settings forced_config(const Instance& instance, const Settings& given);

/// One choice from one cache.
Selection select(const CacheLayout& cache, const Instance& instance, const Fingerprint& conditions);

}  // namespace warptune
