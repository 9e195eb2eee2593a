#include "tuner/search/strategies/learner.hpp"

namespace warptune {

Learner::Learner(const StrategyInputs& inputs)
    : domain_(inputs.domain), untried_(*domain_), rng_(inputs.seed) {}

std::optional<Point> Learner::ask() {
  auto point = propose();
  if (!point) return std::nullopt;
  untried_.take(*point);
  in_flight_.push_back(*point);
  return point;
}

void Learner::expect(const Settings& config) {
  const auto point = domain_->point_of(config);
  if (!point || untried_.was_taken(*point)) return;
  untried_.take(*point);
  in_flight_.push_back(*point);
}

void Learner::tell(const Result& result) {
  auto point = domain_->point_of(result.config);
  if (!point) return;
  untried_.take(*point);
  std::erase(in_flight_, *point);
  learn({std::move(*point), result.ok() ? result.cost() : failure_cost});
}

void Learner::forget(const Settings& config) {
  if (const auto point = domain_->point_of(config)) std::erase(in_flight_, *point);
}

std::optional<Point> Learner::untried_near(const Point& point) {
  constexpr int most_changes = 4;
  constexpr int attempts_each = 24;
  if (untried_.has(point)) return point;
  for (int attempt = 0; attempt < most_changes * attempts_each; ++attempt) {
    Point changed = point;
    for (int i = 0; i <= attempt / attempts_each; ++i) domain_->mutate(changed, rng_);
    auto mended = domain_->mend(std::move(changed));
    if (mended && !untried_.was_taken(*mended)) return mended;
  }
  return draw_untried();
}

}  // namespace warptune
