#pragma once

#include "core/recording/manifest.hpp"
#include "tuner/tools/record/advice.hpp"

namespace warptune::recorded {

Shape shape_of(const Instance& instance, const Settings& config);

/// Adds what the application must change to get the advice's configuration, and what else those
/// changes reach. `recorded` is the default's build.
void list_changes(const Runs& runs, const BuildFlags& recorded, Advice& advice);

}  // namespace warptune::recorded
