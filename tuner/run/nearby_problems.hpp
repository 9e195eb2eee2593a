#pragma once

// The problems near the tuned one at which a winner is checked before it is lent.

#include <optional>
#include <string>
#include <vector>

#include "core/space/instance.hpp"

namespace warptune {

enum class Side : std::uint8_t { below, above };

/// The dimensions that are sizes: positive integers on which a buffer's size or the grid depends,
/// other than exponents.
std::vector<std::string> size_dimensions(const Instance& tuned, const Settings& config);

/// The problem with each of `dimensions` moved to an odd size, or else to an odd multiple of the
/// least number that the constraints allow for all `configs`. Equal sizes part where they may, and
/// one of 1 becomes 2. Nothing where none can move.
std::optional<Settings> nearby_problem(const Instance& tuned, const std::vector<Settings>& configs,
                                       const std::vector<std::string>& dimensions, Side side);

/// A number that divides the tuned size, so that a kernel may rely on it.
struct Divisor {
  /// As a constraint would have it: "TILE", "block * items" or "4".
  std::string spelling;
  /// A problem in which the size is an odd multiple of it.
  Settings problem;
};
/// Those among the parameters' values, their products and the powers of two, smallest first.
std::vector<Divisor> likely_divisors(const Instance& tuned, const Settings& config,
                                     const std::string& dimension);

/// Whether the space offers `config` for the instance's problem, and it fits the device.
bool can_run(const Instance& instance, const Settings& config);

/// Whether the buffer has room to spare at `nearby`, because its size is rounded up or fixed.
bool is_padded(const BufferSpec& buffer, const Instance& tuned, const Instance& nearby,
               const Settings& config);

}  // namespace warptune
