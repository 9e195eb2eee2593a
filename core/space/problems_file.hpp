#pragma once

#include <filesystem>
#include <vector>

#include "core/space/region.hpp"

namespace warptune {

/// The shapes of a CSV file whose first line names the columns, or of a JSON list of objects, as
/// they are written. A column `weight` says how much each matters, unless `space` has a dimension
/// of that name. Throws InputError.
std::vector<WeightedProblem> read_problems_file(const std::filesystem::path& path,
                                                const Space& space);

/// As the space spells them, with each of its values for a listed dimension that they leave out,
/// and without those that its filters refuse. Repeats add their weights. Throws InputError.
std::vector<WeightedProblem> complete_problems(const Space& space, const DeviceInfo& device,
                                               const std::vector<WeightedProblem>& problems);

}  // namespace warptune
