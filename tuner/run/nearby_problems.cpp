#include "tuner/run/nearby_problems.hpp"

#include <warptune/error.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "core/space/argument_values.hpp"
#include "core/space/occupancy.hpp"
#include "tuner/base/buffer_plan.hpp"

namespace warptune {
namespace {

bool uses_name(const Expression& expression, const std::string& name) {
  return std::ranges::count(expression.names_used(), name, &ScopeName::name) > 0;
}

Settings with_size(Settings problem, const std::string& dimension, Integer size) {
  std::ranges::find(problem.items, dimension, &Setting::name)->value = size;
  return problem;
}

// Below, a seventh is taken off: of a power of two, that leaves a large remainder by every tile.
// Above, the remainder is as small as can be. The two leave different remainders by 4.
Integer odd_multiple_near(Integer size, Integer factor, Side side) {
  const Integer count = size / factor;
  const Integer more = (count + 1) | 1;
  if (side == Side::above) return more * factor;
  Integer fewer = (count - count / 7) | 1;
  if (fewer >= count) fewer -= 2;
  if (fewer > 2 && (more - fewer) % 4 == 0) fewer -= 2;
  return fewer * factor;
}

// Only what divides the tuned size can be what the constraints ask of it.
std::set<Integer> divisors_of(Integer size) {
  constexpr Integer largest_tried = 1 << 16;
  std::set<Integer> divisors;
  for (Integer i = 1; i <= largest_tried && i * i <= size; ++i) {
    if (size % i == 0) divisors.insert({i, size / i});
  }
  return divisors;
}

double total_bytes(const Instance& instance, const Settings& config) {
  const Bindings bindings = instance.bind(config);
  double total = 0;
  for (const BufferSpec& buffer : instance.space().buffers) {
    if (can_evaluate(buffer.size, bindings))
      total +=
          static_cast<double>(buffer_bytes(buffer, bindings) * allocation_count(buffer, bindings));
  }
  return total;
}

/// Tells which problems are near enough, and allowed.
class Neighbourhood {
 public:
  Neighbourhood(const Instance& tuned, const Settings& config)
      : tuned_(tuned), config_(config), space_(std::make_shared<const Space>(tuned.space())) {}

  // Nearness is measured in memory, which may grow with a high power of a dimension.
  [[nodiscard]] bool admits(const Settings& problem, const Settings& from,
                            double most_growth = 1.9) const {
    constexpr double negligible_bytes = 1 << 16;
    try {
      const Instance instance(space_, tuned_.device(), problem);
      if (!can_run(instance, config_)) return false;
      const double bytes = total_bytes(instance, config_) + negligible_bytes;
      const double before =
          total_bytes({space_, tuned_.device(), from}, config_) + negligible_bytes;
      return bytes < most_growth * before && bytes > 0.2 * before;
    } catch (const InputError&) {
      return false;
    }
  }

 private:
  const Instance& tuned_;
  const Settings& config_;
  std::shared_ptr<const Space> space_;
};

}  // namespace

bool can_run(const Instance& instance, const Settings& config) {
  try {
    if (instance.why_excluded(config) || why_untunable(instance, config)) return false;
    const Bindings bindings = instance.bind(config);
    for (const BufferSpec& buffer : instance.space().buffers) {
      if (knows_elements(buffer, bindings)) compared_elements(buffer, bindings);
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::vector<std::string> size_dimensions(const Instance& tuned, const Settings& config) {
  const Space& space = tuned.space();
  std::vector<Expression> extents = space.kernels[0].launch.grid;
  for (const BufferSpec& buffer : space.buffers) {
    extents.push_back(buffer.size);
    if (buffer.pointers) extents.push_back(*buffer.pointers);
  }
  const auto is_exponent = [&](const std::string& name, Integer value) {
    try {
      const Instance next(std::make_shared<const Space>(space), tuned.device(),
                          with_size(tuned.problem(), name, value + 1));
      return value >= 8 && total_bytes(next, config) > 1.9 * total_bytes(tuned, config);
    } catch (const InputError&) {
      return false;
    }
  };
  std::vector<std::string> names;
  for (const Setting& dimension : tuned.problem().items) {
    const auto uses_it = [&](const Expression& extent) {
      return uses_name(extent, dimension.name);
    };
    if (dimension.value.kind() == Value::Kind::integer && dimension.value.integer() > 0 &&
        std::ranges::any_of(extents, uses_it) &&
        !is_exponent(dimension.name, dimension.value.integer()))
      names.push_back(dimension.name);
  }
  return names;
}

std::optional<Settings> nearby_problem(const Instance& tuned, const std::vector<Settings>& configs,
                                       const std::vector<std::string>& dimensions, Side side) {
  std::vector<Neighbourhood> neighbourhoods;
  for (const Settings& config : configs) neighbourhoods.emplace_back(tuned, config);
  std::optional<Settings> nearby;
  std::set<Integer> taken;
  for (const std::string& dimension : dimensions) {
    const Settings from = nearby.value_or(tuned.problem());
    const Integer size = from.find(dimension)->integer();
    std::vector<Integer> sizes;
    if (size == 1 && side == Side::above) sizes.push_back(2);
    for (const Integer factor : size > 1 ? divisors_of(size) : std::set<Integer>()) {
      // Strides that are swapped go unseen while two sizes are equal.
      const Integer moved = odd_multiple_near(size, factor, side);
      Integer apart = moved;
      while (taken.contains(apart)) apart += (side == Side::above ? 2 : -2) * factor;
      sizes.insert(sizes.end(), {apart, moved});
    }
    for (const Integer moved : sizes) {
      Settings problem = with_size(from, dimension, moved);
      const auto admits = [&](const Neighbourhood& one) {
        return one.admits(problem, from, size == 1 ? 4.1 : 1.9);
      };
      if (moved <= 0 || !std::ranges::all_of(neighbourhoods, admits)) continue;
      taken.insert(moved);
      nearby = std::move(problem);
      break;
    }
  }
  return nearby;
}

std::vector<Divisor> likely_divisors(const Instance& tuned, const Settings& config,
                                     const std::string& dimension) {
  // Of equal numbers the first spelling is kept, and the grid's parameters are the likeliest.
  std::vector<Setting> factors;
  for (const Setting& parameter : config.items) {
    if (parameter.value.kind() == Value::Kind::integer && parameter.value.integer() > 1)
      factors.push_back(parameter);
  }
  const std::vector<Expression>& grid = tuned.space().kernels[0].launch.grid;
  std::ranges::stable_sort(factors, std::greater(), [&](const Setting& factor) {
    int rank = 0;
    for (const Expression& blocks : grid) {
      if (uses_name(blocks, factor.name))
        rank = std::max(rank, uses_name(blocks, dimension) ? 2 : 1);
    }
    return rank;
  });
  const Integer size = tuned.problem().find(dimension)->integer();
  std::map<Integer, std::string> spellings;
  for (const auto& [name, value] : factors) spellings.emplace(value.integer(), name);
  for (auto a = factors.begin(); a != factors.end(); ++a) {
    for (auto b = a + 1; b != factors.end(); ++b) {
      if (a->value.integer() > size / b->value.integer()) continue;
      spellings.emplace(a->value.integer() * b->value.integer(),
                        "(" + a->name + " * " + b->name + ")");
    }
  }
  for (Integer power = 2; power <= 1024; power *= 2) spellings.emplace(power, Value(power).str());

  const Neighbourhood neighbourhood(tuned, config);
  std::vector<Divisor> divisors;
  for (const auto& [factor, spelling] : spellings) {
    if (size % factor != 0) continue;
    // The tuned size is the only odd multiple of itself that is near.
    const Integer moved = factor == size ? size : odd_multiple_near(size, factor, Side::below);
    Settings problem = with_size(tuned.problem(), dimension, moved);
    if (neighbourhood.admits(problem, tuned.problem()))
      divisors.push_back({spelling, std::move(problem)});
  }
  return divisors;
}

bool is_padded(const BufferSpec& buffer, const Instance& tuned, const Instance& nearby,
               const Settings& config) {
  const Bindings bindings = nearby.bind(config);
  if (!buffer.tolerance || !knows_elements(buffer, bindings)) return false;
  const std::uint64_t elements = volume(compared_shape(buffer, bindings));
  bool follows_problem = false;
  for (const Variable& dimension : nearby.space().problem) {
    const Value& size = bindings[dimension.slot];
    if (!size.is_integer() || size == tuned.base()[dimension.slot] ||
        !uses_name(buffer.size, dimension.name))
      continue;
    follows_problem = true;
    // Rounding up spares room at this size only if the next size needs no more.
    Bindings larger = bindings;
    larger[dimension.slot] = size.integer() + 1;
    if (volume(compared_shape(buffer, larger)) == elements) return true;
  }
  return !follows_problem && buffer.size.names_used().empty();
}

}  // namespace warptune
