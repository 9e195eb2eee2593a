#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cache/known_faults.hpp"

namespace warptune {

/// Why a configuration turned out not to run, by its key. A runner-up has no stored binary, so its
/// refusal says nothing against an entry that has the same configuration as its winner.
struct Refusals {
  std::map<std::string, std::string> winners;
  std::map<std::string, std::string> runners_up;
};

/// A configuration, and the entry that measured it.
struct Offer {
  /// Null where the folder has none.
  std::shared_ptr<const Entry> entry;
  CacheReader* reader = nullptr;
  EntryFolder folder;
  Settings config{};
  bool is_runner_up = false;
};

/// Finds a measured configuration for a problem whose own winner is missing or cannot be used.
class Lender {
 public:
  Lender(std::span<CacheReader> readers, const EntryKey& wanted, const Instance& instance,
         const Refusals& refused)
      : wanted_(wanted), instance_(instance), refused_(refused), faults_(readers, wanted) {}

  /// The entry's winner, whether it can be used or not.
  Offer winner_of(CacheReader& reader, const std::string& device, const std::string& problem) const;
  /// Why the space, the device or an attempt to load it rules a configuration out.
  [[nodiscard]] std::optional<std::string> why_unusable(const Settings& config) const;
  /// Without values for parameters that the space lacks.
  [[nodiscard]] Settings in_order(const Settings& config) const;

  /// The best that fits and is not known to be wrong, of the nearest problem that has one.
  std::optional<Offer> nearest_on(const std::string& device);
  /// What the caches hold against running it here, on this device.
  std::optional<std::string> known_fault_of(const Settings& config) {
    return faults_.against(config, wanted_.device);
  }
  /// Of the first winner that was not lent, as a clause to add to a sentence. Empty if none.
  [[nodiscard]] const std::string& passed_over() const { return passed_over_; }

 private:
  [[nodiscard]] std::optional<std::string> why_unchecked(const Entry& entry,
                                                         const Settings& config) const;
  std::optional<Offer> best_of(Offer offer, const std::string& device, bool winner_only);
  std::optional<Offer> runner_up_of(Offer offer, const std::string& device);

  EntryKey wanted_;
  const Instance& instance_;
  const Refusals& refused_;
  KnownFaults faults_;
  std::string passed_over_;
};

}  // namespace warptune
