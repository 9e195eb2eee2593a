#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/space/enumerate.hpp"
#include "tuner/search/rng.hpp"

namespace warptune {

/// The valid combinations of a few parameters that no constraint ties to the others. Its points
/// have one index for each of those parameters.
class Factor {
 public:
  virtual ~Factor() = default;

  /// Nothing where the combinations are too many to list.
  [[nodiscard]] virtual std::optional<std::uint64_t> size() const = 0;
  /// Needs a size. The last parameter changes fastest.
  [[nodiscard]] virtual Point at(std::uint64_t index) const = 0;
  [[nodiscard]] virtual bool allows(const Point& point) const = 0;
  /// A valid combination that keeps as many leading values as it can. Gives up after a moment.
  [[nodiscard]] virtual std::optional<Point> mend(const Point& point) const = 0;
  /// Uniform where it has a size, or where valid combinations are not rare.
  virtual std::optional<Point> draw(Rng& rng) const = 0;
};

/// Lists the combinations if that takes little time and memory, and else tests them on demand.
std::unique_ptr<Factor> make_factor(const Instance& instance, const ParameterGroup& group);
/// Exactly these distinct points, which must not be empty.
std::unique_ptr<Factor> make_factor(std::vector<Point> points);

}  // namespace warptune
