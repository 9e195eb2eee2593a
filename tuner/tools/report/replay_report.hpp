#pragma once

#include <string>
#include <vector>

#include "core/support/json.hpp"
#include "tuner/search/replay/replay.hpp"

namespace warptune {

// How near the optimum the trials came, by evaluations and by simulated time. There must be one.
std::string replay_text(const RecordedSpace& recorded, const ReplayOptions& options,
                        const std::vector<ReplayTrial>& trials);
Json replay_json(const RecordedSpace& recorded, const ReplayOptions& options,
                 const std::vector<ReplayTrial>& trials);

}  // namespace warptune
