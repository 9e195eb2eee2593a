#pragma once

#include <optional>
#include <string>

namespace warptune {

/// How many milliseconds a unit such as "us" or "Microseconds" has. Nothing for any other unit.
std::optional<double> milliseconds_in(const std::string& unit);

/// Throws BadMember for a unit that is not one of time.
double require_time_unit(const std::string& unit);

}  // namespace warptune
