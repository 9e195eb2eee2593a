#pragma once

#include <string>

#include "core/support/json.hpp"
#include "tuner/run/dispatch_run.hpp"

namespace warptune {

/// "softmax for rows from 4 to 4096 on cuda:0 (NVIDIA H100)".
std::string title_of(const DispatchJob& job);

std::string summary_text(const DispatchJob& job, const DispatchOutcome& outcome);
Json summary_json(const DispatchJob& job, const DispatchOutcome& outcome);

/// Its region, variants, expected share and file.
Json describe_dispatcher(const Dispatcher& dispatcher);
/// A sentence on the speed to expect.
std::string describe_assessment(const Assessment& assessment);

}  // namespace warptune
