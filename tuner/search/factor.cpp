#include "tuner/search/factor.hpp"

#include <algorithm>
#include <span>

namespace warptune {
namespace {

class ListedFactor final : public Factor {
 public:
  /// `cells` holds `count` points end to end, in rising order.
  ListedFactor(std::vector<std::uint32_t> cells, std::size_t count)
      : cells_(std::move(cells)), count_(count), width_(count == 0 ? 0 : cells_.size() / count) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return count_; }

  [[nodiscard]] Point at(std::uint64_t index) const override {
    return {row(index).begin(), row(index).end()};
  }

  [[nodiscard]] bool allows(const Point& point) const override {
    const std::size_t found = first_where(0, count_, [&](Row candidate) {
      return !std::ranges::lexicographical_compare(candidate, point);
    });
    return found < count_ && std::ranges::equal(row(found), point);
  }

  [[nodiscard]] std::optional<Point> mend(const Point& point) const override {
    if (count_ == 0) return std::nullopt;
    std::size_t first = 0;
    std::size_t end = count_;
    for (std::size_t k = 0; k < width_; ++k) {
      const auto from = [&](std::uint32_t index) {
        return first_where(first, end, [&](Row candidate) { return candidate[k] >= index; });
      };
      const std::uint32_t nearest = row(std::min(from(point[k]), end - 1))[k];
      end = from(nearest + 1);
      first = from(nearest);
    }
    return at(first);
  }

  std::optional<Point> draw(Rng& rng) const override {
    return count_ == 0 ? std::nullopt : std::optional(at(rng.below(count_)));
  }

 private:
  using Row = std::span<const std::uint32_t>;

  [[nodiscard]] Row row(std::size_t index) const {
    return Row(cells_).subspan(index * width_, width_);
  }

  template <typename Predicate>
  [[nodiscard]] std::size_t first_where(std::size_t first, std::size_t end,
                                        const Predicate& holds) const {
    while (first < end) {
      const std::size_t middle = first + (end - first) / 2;
      if (holds(row(middle))) {
        end = middle;
      } else {
        first = middle + 1;
      }
    }
    return first;
  }

  std::vector<std::uint32_t> cells_;
  std::size_t count_;
  std::size_t width_;
};

class VastFactor final : public Factor {
 public:
  VastFactor(const Instance& instance, const ParameterGroup& group, Point valid)
      : walk_(instance, group), known_(std::move(valid)) {
    Point written;
    for (const std::size_t parameter : group.parameters) {
      sizes_.push_back(static_cast<std::uint32_t>(instance.values()[parameter].size()));
      written.push_back(instance.written_default()[parameter]);
    }
    constexpr std::uint64_t most_steps = 20'000'000;
    walk_.restart(written);
    if (walk_.next(most_steps)) known_ = walk_.point();
  }

  [[nodiscard]] std::optional<std::uint64_t> size() const override { return std::nullopt; }
  [[nodiscard]] Point at(std::uint64_t /*index*/) const override {
    throw std::logic_error("a factor without a size has no order");
  }

  [[nodiscard]] bool allows(const Point& point) const override {
    walk_.restart(point);
    return walk_.next(point.size());
  }

  [[nodiscard]] std::optional<Point> mend(const Point& point) const override {
    constexpr std::uint64_t most_steps = 1000;
    walk_.restart(point);
    return walk_.next(most_steps) ? std::optional(walk_.point()) : std::nullopt;
  }

  std::optional<Point> draw(Rng& rng) const override {
    constexpr int most_guesses = 32;
    Point point(sizes_.size());
    for (int guess = 0; guess < most_guesses; ++guess) {
      for (std::size_t k = 0; k < point.size(); ++k) point[k] = rng.below(sizes_[k]);
      if (allows(point)) return point;
    }
    if (auto mended = mend(point)) return mended;
    return wander(rng);
  }

 private:
  // Where valid points are too rare to hit, they still tend to lie near each other.
  std::optional<Point> wander(Rng& rng) const {
    if (known_.empty()) return std::nullopt;
    Point point = known_;
    const std::size_t changed = rng.below(point.size());
    point[changed] = rng.below(sizes_[changed]);
    if (auto mended = mend(point)) known_ = std::move(*mended);
    for (std::size_t move = 0; move < 4 * point.size(); ++move) {
      point = known_;
      for (int twice = 0; twice < 2; ++twice) {
        const std::size_t k = rng.below(point.size());
        const std::uint32_t step = rng.chance(0.5) ? 1 : sizes_[k] - 1;
        point[k] = rng.chance(0.5) ? rng.below(sizes_[k]) : (point[k] + step) % sizes_[k];
        if (allows(point)) known_ = point;
      }
    }
    return known_;
  }

  std::vector<std::uint32_t> sizes_;
  mutable Enumerator walk_;
  /// A valid point, or empty where none has been found.
  mutable Point known_;
};

}  // namespace

std::unique_ptr<Factor> make_factor(const Instance& instance, const ParameterGroup& group) {
  constexpr std::size_t most_cells = 1 << 21;
  constexpr std::uint64_t most_steps = 10'000'000;
  std::vector<std::uint32_t> cells;
  std::size_t count = 0;
  Enumerator walk(instance, group);
  for (; cells.size() < most_cells && walk.next(most_steps); ++count)
    cells.insert(cells.end(), walk.point().begin(), walk.point().end());
  if (walk.finished()) return std::make_unique<ListedFactor>(std::move(cells), count);
  cells.resize(std::min(cells.size(), group.parameters.size()));
  return std::make_unique<VastFactor>(instance, group, Point(cells.begin(), cells.end()));
}

std::unique_ptr<Factor> make_factor(std::vector<Point> points) {
  std::ranges::sort(points);
  std::vector<std::uint32_t> cells;
  for (const Point& point : points) cells.insert(cells.end(), point.begin(), point.end());
  return std::make_unique<ListedFactor>(std::move(cells), points.size());
}

}  // namespace warptune
