#include "tuner/search/domain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/support/lists.hpp"
#include "tuner/base/buffer_plan.hpp"
#include "tuner/base/interrupt.hpp"

namespace warptune {
namespace {

std::vector<std::uint32_t> other_values(const Axis& axis, std::uint32_t index) {
  constexpr std::uint32_t long_axis = 64;
  std::vector<std::uint32_t> others;
  if (axis.size() <= long_axis) {
    others = axis.by_rank;
  } else {
    for (std::int64_t steps = 1; steps < 2 * std::int64_t{axis.size()}; steps *= 2) {
      for (const std::uint32_t other : {axis.moved(index, steps), axis.moved(index, -steps)}) {
        add_once(others, other);
      }
    }
  }
  std::erase(others, index);
  return others;
}

}  // namespace

Axis::Axis(std::string parameter, Value::List listed)
    : name(std::move(parameter)),
      values(std::move(listed)),
      is_numeric(std::ranges::all_of(
          values, [](const Value& v) { return v.is_number() && std::isfinite(v.real()); })),
      by_rank(values.size()),
      rank_of(values.size()) {
  std::iota(by_rank.begin(), by_rank.end(), 0);
  if (is_numeric)
    std::ranges::stable_sort(by_rank, {}, [&](std::uint32_t i) { return values[i].real(); });
  for (std::uint32_t rank = 0; rank < size(); ++rank) rank_of[by_rank[rank]] = rank;
}

std::uint32_t Axis::moved(std::uint32_t index, std::int64_t steps) const {
  return by_rank[std::clamp<std::int64_t>(rank_of[index] + steps, 0, size() - 1)];
}

Point Domain::Part::take(const Point& whole) const {
  Point own(parameters.size());
  for (std::size_t k = 0; k < own.size(); ++k) own[k] = whole[parameters[k]];
  return own;
}

void Domain::Part::put(const Point& own, Point& whole) const {
  for (std::size_t k = 0; k < own.size(); ++k) whole[parameters[k]] = own[k];
}

Domain::Domain(const Instance& instance) : instance_(instance), size_(1) {
  for (std::size_t i = 0; i < instance.values().size(); ++i)
    axes_.emplace_back(instance.space().parameters[i].name, instance.values()[i]);
  for (const ParameterGroup& group : independent_groups(instance)) {
    parts_.push_back({group.parameters, make_factor(instance, group)});
    const auto count = parts_.back().factor->size();
    if (!count || (size_ && __builtin_mul_overflow(*size_, *count, &*size_))) size_.reset();
  }
  index_values();
}

Domain::Domain(const Instance& instance, std::vector<Axis> axes, std::vector<Point> points)
    : instance_(instance), axes_(std::move(axes)), size_(points.size()), is_given_(true) {
  std::vector<std::size_t> all(axes_.size());
  std::iota(all.begin(), all.end(), 0);
  parts_.push_back({std::move(all), make_factor(std::move(points))});
  index_values();
}

void Domain::index_values() {
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    if (axes_[i].size() > 1) varied_.push_back(i);
    auto& indices = index_by_spelling_.emplace_back();
    for (const Value& value : instance_.values()[i]) indices.emplace(value.repr(), indices.size());
  }
}

Point Domain::at(std::uint64_t index) const {
  Point point(axes_.size());
  for (const Part& part : parts_) {
    const std::uint64_t count = part.factor->size().value();
    part.put(part.factor->at(index % count), point);
    index /= count;
  }
  return point;
}

std::function<std::optional<Point>()> Domain::in_order(std::uint64_t patience) const {
  if (is_given_) {
    return [this, next = std::uint64_t{0}]() mutable {
      return next < *size_ ? std::optional(at(next++)) : std::nullopt;
    };
  }
  return [walk = Enumerator(instance_), patience]() mutable -> std::optional<Point> {
    constexpr std::uint64_t steps_between_looks = 1'000'000;
    const std::uint64_t start = walk.steps();
    while (!walk.next(walk.steps() + steps_between_looks)) {
      if (walk.finished() || walk.steps() - start >= patience) return std::nullopt;
      throw_if_interrupted();
    }
    return walk.point();
  };
}

bool Domain::allows(const Point& point) const {
  return std::ranges::all_of(
      parts_, [&](const Part& part) { return part.factor->allows(part.take(point)); });
}

bool Domain::fits(const Point& point) const {
  return !why_untunable(instance_, instance_.config_at(point));
}

std::optional<Point> Domain::point_of(const Settings& config) const {
  Point point;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const Value* value = config.find(axes_[i].name);
    if (value == nullptr) return std::nullopt;
    const auto found = index_by_spelling_[i].find(value->repr());
    if (found == index_by_spelling_[i].end()) return std::nullopt;
    point.push_back(found->second);
  }
  return point;
}

std::optional<Point> Domain::draw(Rng& rng) const {
  Point point(axes_.size());
  for (const Part& part : parts_) {
    const auto own = part.factor->draw(rng);
    if (!own) return std::nullopt;
    part.put(*own, point);
  }
  return point;
}

std::optional<Point> Domain::mend(Point point) const {
  for (const Part& part : parts_) {
    const auto own = part.factor->mend(part.take(point));
    if (!own) return std::nullopt;
    part.put(*own, point);
  }
  return point;
}

std::vector<Point> Domain::neighbours(const Point& point) const {
  std::vector<Point> found;
  for (const Part& part : parts_) {
    Point own = part.take(point);
    for (std::size_t k = 0; k < own.size(); ++k) {
      const std::size_t parameter = part.parameters[k];
      for (const std::uint32_t other : other_values(axes_[parameter], point[parameter])) {
        own[k] = other;
        if (part.factor->allows(own)) found.emplace_back(point)[parameter] = other;
      }
      own[k] = point[parameter];
    }
  }
  return found;
}

void Domain::mutate(Point& point, Rng& rng) const {
  if (varied_.empty()) return;
  const std::size_t parameter = varied_[rng.below(varied_.size())];
  const Axis& axis = axes_[parameter];
  std::uint32_t& index = point[parameter];
  const std::uint32_t adjacent = axis.moved(index, rng.chance(0.5) ? 1 : -1);
  index = axis.is_numeric && adjacent != index && rng.chance(0.5)
              ? adjacent
              : (index + 1 + rng.below(axis.size() - 1)) % axis.size();
}

}  // namespace warptune
