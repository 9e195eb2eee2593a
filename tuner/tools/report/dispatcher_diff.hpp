#pragma once

#include "core/support/json.hpp"
#include "tuner/tools/compare/dispatcher_comparison.hpp"
#include "tuner/tools/report/sheet.hpp"

namespace warptune {

/// The variants on each device, and at which shapes the devices' choices and speeds part.
Section dispatcher_section(const DispatcherComparison& comparison,
                           const std::vector<std::string>& labels);

/// With every timed shape, from which the page draws its maps.
Json dispatcher_comparison_json(const DispatcherComparison& comparison);

}  // namespace warptune
