#pragma once

#include "cache/entry.hpp"
#include "tuner/results/result_set.hpp"

// A cache's contents as result sets.
namespace warptune {

/// The results under the latest run's conditions, in the order of its value lists. One with a
/// value that is no longer listed is left out. `history` must hold a journal.
ResultSet set_from_history(const History& history);

/// The finalists and the default.
ResultSet set_from_entry(const Entry& entry, const std::string& origin);

/// As much as the folder holds: its journals, or else its results file, or else its entry.
/// Adds a line to `damage` for each file that cannot be read. Throws NewerFormat.
std::optional<ResultSet> read_cached_set(const EntryFolder& folder,
                                         std::vector<std::string>& damage);

/// The folders of the devices that have results, their own or imported.
std::vector<std::string> devices_with_results(const CacheLayout& cache);

/// The sets of one of those devices, of every version of each kernel. With `space`, those alone
/// that have this name, or that were imported and so may go by another.
std::vector<ResultSet> read_cached_sets(const CacheLayout& cache, const std::string& device,
                                        std::vector<std::string>& damage,
                                        const std::string& space = {});

}  // namespace warptune
