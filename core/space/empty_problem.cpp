#include "core/space/empty_problem.hpp"

#include <warptune/error.hpp>

#include <algorithm>

#include "core/space/enumerate.hpp"
#include "core/space/occupancy.hpp"
#include "core/space/problems.hpp"

namespace warptune {
namespace {

/// Unset where the grid cannot be evaluated, as for a configuration that a constraint rules out.
std::optional<bool> has_blocks(const Instance& instance, const Settings& config) {
  const Bindings bindings = instance.bind(config);
  const std::vector<Expression>& grid = instance.space().kernels[0].launch.grid;
  try {
    if (!can_evaluate(grid, bindings)) return std::nullopt;
    return volume(evaluate_axes(grid, bindings)) > 0;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// Whether there are buffers whose size follows the problem alone, and all of those are empty.
bool has_no_data(const Instance& instance) {
  const Space& space = instance.space();
  bool has_empty_buffer = false;
  for (const BufferSpec& buffer : space.buffers) {
    if (!follows_problem(space, buffer.size) || uses_occupancy(buffer.size) ||
        !parameters_used_by({buffer.size}, space).empty())
      continue;
    if (buffer.size.holds(instance.base())) return false;
    has_empty_buffer = true;
  }
  return has_empty_buffer;
}

// `n // tile` is 0 for a tile that is too large, and `ceil_div(n, tile - halo)` can be for one that
// its halo fills. So this looks beyond the listed tiles, in both directions.
bool has_work_for_unlisted_tile(const Instance& instance, const Settings& written) {
  const auto has_blocks_with = [&](const auto& change) {
    Settings config = written;
    for (auto& [name, value] : config.items) {
      if (value.is_integer() && value.integer() > 0) value = Value(change(value.integer()));
    }
    return has_blocks(instance, config);
  };
  constexpr Integer largest = Integer{1} << 30;
  if (has_blocks_with([&](Integer own) { return 1024 * std::min(own, largest); }) == true)
    return true;
  for (Integer most = largest; most > 0; most -= 1 + most / 64) {
    // Past a divisor of zero, a negative size would seem to have blocks.
    const auto blocks = has_blocks_with([&](Integer own) { return std::min(own, most); });
    if (blocks != false) return blocks.has_value();
  }
  return false;
}

}  // namespace

bool has_no_work(const Instance& instance) {
  const Settings written = instance.config_at(instance.written_default());
  if (has_blocks(instance, written) != false) return false;
  if (has_no_data(instance)) return true;
  if (stand_in_for_default(instance)) return false;
  // Work that the constraints leave to no configuration must be an error, and not a launch that
  // does nothing.
  return !instance.why_excluded(written) || !has_work_for_unlisted_tile(instance, written);
}

}  // namespace warptune
