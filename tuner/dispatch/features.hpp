#pragma once

#include <vector>

#include "cache/decision_tree.hpp"

namespace warptune {

/// What a choice may depend on: each dimension that varies, and of those that are sizes their
/// alignments, the products and ratios of pairs, and the product of all.
std::vector<Feature> features_of(const Region& region);

}  // namespace warptune
