#pragma once

#include <span>

#include "cache/decision_tree.hpp"
#include "tuner/dispatch/share_table.hpp"

namespace warptune {

/// A tree whose rankings of the rows' columns lose as little speed as it can find. The model that
/// gave the rows is far too large and slow for a launch, and this takes its place.
DecisionTree grow_tree(const Region& region, std::span<const ShareRow> rows);

}  // namespace warptune
