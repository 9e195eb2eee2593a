#pragma once

#include "tuner/tools/compare/sources.hpp"

// Which results a diff sets side by side.
namespace warptune {

/// One column for each source. A sole source gives one for each of its devices. Throws InputError
/// for fewer than two, and where a source's device cannot be told.
std::vector<DeviceResults> choose_columns(std::vector<ResultSource> sources);

/// Short and distinct, for the heads of tables.
std::vector<std::string> labels_of(const std::vector<DeviceResults>& columns);

/// One space and problem: each column's set, or null where it has none.
using AlignedSets = std::vector<const ResultSet*>;

/// Points into `columns`. Throws InputError where two or more have results, but of no common
/// kernel.
std::vector<AlignedSets> align_sets(const std::vector<DeviceResults>& columns);

/// How `set` differs from `first` in what was measured: kernel, problem and objective.
std::vector<std::string> other_work(const ResultSet& first, const ResultSet& set);

/// The first of the sets, or rather the first that knows its space.
const ResultSet& leader_of(const AlignedSets& aligned);

}  // namespace warptune
