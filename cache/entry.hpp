#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/journal.hpp"

namespace warptune {

/// The winner for one device, space and problem: the small file that a launcher reads.
struct Entry {
  RunIdentity run_identity;
  /// The best of a run that was stopped before its finals.
  bool provisional = false;
  /// The winner, then the other finalists by cost. Never empty.
  std::vector<Finalist> ranking;
  /// Faster than the winner, but left out by the space that was tuned last. Fastest first.
  std::vector<Finalist> displaced;
  Resources resources;
  /// The digests of the winner's compile requests.
  std::vector<std::string> binaries;
  Settings default_config;
  std::optional<double> default_time_ms;
  Coverage journals;
  /// See wrong_configurations(). Unset in an entry of the first release.
  std::optional<std::vector<std::string>> wrong{std::in_place};

  [[nodiscard]] const Finalist& winner() const { return ranking[0]; }
};

/// Why one of the entry's configurations must not run on another problem: it failed at a nearby
/// size, its check there was cut short, or the winner failed and it was never tried there.
std::optional<std::string> why_not_lent(const Entry& entry, const Settings& config,
                                        const Settings& problem);

/// A run that compared no outputs cannot clear what the last verified one found at nearby sizes, so
/// its finalists get those failures back.
void keep_nearby_failures(const History& history, const RunIdentity& run,
                          std::vector<Finalist>& ranking);

/// The winner under the latest conditions that had finals, or else the best valid result of the
/// latest that had one. A winner that was found faulty under later conditions is passed over.
std::optional<Entry> derive_entry(const History& history);

void write_entry(const EntryFolder& folder, const Entry& entry);
/// `file` is for messages. Throws NewerFormat, and other exceptions for damage.
Entry parse_entry(const std::string& text, const fs::path& file);

/// The stored entry, or one derived afresh where it is missing, damaged or behind its journals.
/// Writes nothing. Adds a line to `damage` for each damaged file. Throws NewerFormat.
std::optional<Entry> load_entry(const EntryFolder& folder, std::vector<std::string>& damage);

}  // namespace warptune
