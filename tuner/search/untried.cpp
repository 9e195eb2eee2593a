#include "tuner/search/untried.hpp"

#include "tuner/base/interrupt.hpp"

namespace warptune {

std::optional<Point> Untried::draw(Rng& rng) {
  return domain_.size() ? deal(rng) : hunt(rng);
}

// Fisher and Yates's shuffle, in which an index leaves the deck once its point is seen taken.
std::optional<Point> Untried::deal(Rng& rng) {
  const auto index_at = [&](std::uint64_t place) {
    const auto found = swapped_.find(place);
    return found == swapped_.end() ? place : found->second;
  };
  for (const std::uint64_t size = *domain_.size(); discarded_ < size; ++discarded_) {
    const std::uint64_t place = discarded_ + rng.below(size - discarded_);
    Point point = domain_.at(index_at(place));
    if (!was_taken(point)) return point;
    const std::uint64_t top = index_at(discarded_);
    swapped_[place] = top;
    swapped_.erase(discarded_);
  }
  return std::nullopt;
}

std::optional<Point> Untried::hunt(Rng& rng) {
  constexpr int most_draws = 20'000;
  for (int attempt = 0; attempt < most_draws; ++attempt) {
    auto point = domain_.draw(rng);
    if (point && !was_taken(*point)) return point;
    throw_if_interrupted();
  }
  // A walk through a vast space may never end, and a search must.
  constexpr std::uint64_t patience = 200'000'000;
  if (!sweep_) sweep_ = domain_.in_order(patience);
  while (!swept_ || was_taken(*swept_)) {
    swept_ = sweep_();
    if (!swept_) break;
  }
  return swept_;
}

}  // namespace warptune
