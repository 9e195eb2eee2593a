#pragma once

// Tells a kernel's outputs from its inputs by replaying it.
//
// Comparing the memory before and after the launch is not enough. An output often holds the right
// result already, from the launch before, and a candidate that skipped part of its work would then
// pass. So each buffer that the kernel may write is replayed with poison in it, and what the kernel
// restores is poisoned for every candidate.

#include <functional>

#include "cache/result.hpp"
#include "tuner/tools/record/plan.hpp"

namespace warptune::recorded {

struct Replayed {
  Result result;
  /// By the names of the segments that are outputs. Empty where the kernel did not finish.
  std::map<std::string, std::string> outputs{};
};

/// Runs the default on a plan's arguments.
using Replay = std::function<Replayed(const Plan&)>;

/// The names of those that a finished replay has not given bit for bit as they were recorded.
std::vector<std::string> inexact_outputs(const Plan& plan, const Replayed& replayed,
                                         const fs::path& recording);

/// `baseline` is a replay of the plan as it is.
Plan find_outputs(const Plan& plan, const Replayed& baseline, const Replay& replay,
                  const fs::path& recording);

}  // namespace warptune::recorded
