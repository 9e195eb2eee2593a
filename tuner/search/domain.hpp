#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tuner/search/factor.hpp"

namespace warptune {

/// One parameter, as a strategy sees it.
struct Axis {
  Axis(std::string parameter, Value::List listed);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(values.size()); }
  /// The index of the value that lies `steps` places above, or of the last one on the way.
  [[nodiscard]] std::uint32_t moved(std::uint32_t index, std::int64_t steps) const;

  std::string name;
  Value::List values;
  bool is_numeric;
  /// The indices by rising value. Texts stay as they are listed.
  std::vector<std::uint32_t> by_rank;
  std::vector<std::uint32_t> rank_of;
};

/// The points that a strategy may propose, held as a product of factors so that memory does not
/// grow with their number.
class Domain {
 public:
  /// What the constraints allow. `instance` must outlive the domain.
  explicit Domain(const Instance& instance);
  /// Only the given points. `axes` say what the instance's values stand for.
  Domain(const Instance& instance, std::vector<Axis> axes, std::vector<Point> points);

  [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
  /// The positions of the axes that have more than one value.
  [[nodiscard]] const std::vector<std::size_t>& varied() const { return varied_; }
  /// Nothing where the points cannot be counted in a moment.
  [[nodiscard]] std::optional<std::uint64_t> size() const { return size_; }
  /// Needs a size. Each index below it gives another point.
  [[nodiscard]] Point at(std::uint64_t index) const;
  /// Each call of the result gives the next point in the written order. A call that has tried
  /// about `patience` values in vain gives nothing, and the next one goes on from there.
  [[nodiscard]] std::function<std::optional<Point>()> in_order(
      std::uint64_t patience = UINT64_MAX) const;

  [[nodiscard]] bool allows(const Point& point) const;
  /// Whether an allowed point is within the device's limits, as far as the space shows.
  [[nodiscard]] bool fits(const Point& point) const;
  /// Nothing for a configuration with a value that is not listed.
  [[nodiscard]] std::optional<Point> point_of(const Settings& config) const;

  /// A random point. Nothing where none was found in a moment.
  std::optional<Point> draw(Rng& rng) const;
  /// The point itself if it is allowed, or else a like one that is.
  [[nodiscard]] std::optional<Point> mend(Point point) const;
  /// The allowed points that differ in one parameter. Along a long axis they thin out.
  [[nodiscard]] std::vector<Point> neighbours(const Point& point) const;
  /// Moves one parameter to an adjacent value or to any other, whether that is allowed or not.
  void mutate(Point& point, Rng& rng) const;

 private:
  struct Part {
    std::vector<std::size_t> parameters;
    std::unique_ptr<Factor> factor;

    [[nodiscard]] Point take(const Point& whole) const;
    void put(const Point& own, Point& whole) const;
  };

  void index_values();

  const Instance& instance_;
  std::vector<Axis> axes_;
  std::vector<Part> parts_;
  std::vector<std::size_t> varied_;
  std::vector<std::unordered_map<std::string, std::uint32_t>> index_by_spelling_;
  std::optional<std::uint64_t> size_;
  /// Whether the points come from a list, of which the constraints know nothing.
  bool is_given_ = false;
};

}  // namespace warptune
