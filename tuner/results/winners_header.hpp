#pragma once

#include <span>

#include "tuner/results/result_set.hpp"

namespace warptune {

/// A C++17 header that includes nothing: for each space a namespace with its winners by device and
/// problem. Throws InputError where one space's sets have different parameters.
std::string write_winners_header(std::span<const ResultSet> sets);

}  // namespace warptune
