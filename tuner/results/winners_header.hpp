#pragma once

#include <span>

#include "cache/dispatcher.hpp"
#include "tuner/results/result_set.hpp"

namespace warptune {

/// A C++17 header that includes nothing: for each space a namespace with its winners by device and
/// problem. Throws InputError where one space's sets have different parameters.
/// A space that has dispatchers gets those in place of its winners, from `space` if that is given.
std::string write_winners_header(std::span<const ResultSet> sets,
                                 std::span<const Dispatcher> dispatchers = {},
                                 const std::shared_ptr<const Space>& space = {});

}  // namespace warptune
