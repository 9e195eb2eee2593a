#include <algorithm>

#include "tuner/search/strategies/learner.hpp"
#include "tuner/search/strategies/strategies.hpp"

namespace warptune {
namespace {

/// Has no generations, which would leave the compilers idle at the end of each: a child replaces
/// the worst of the population as soon as its result is in.
class Genetic final : public Learner {
 public:
  using Learner::Learner;

 private:
  static constexpr std::size_t population_size = 16;
  static constexpr double mutation_chance = 0.4;

  std::optional<Point> propose() override {
    if (untried().taken() < population_size || population_.size() < 2) return draw_untried();
    Point child = parent();
    const Point& other = parent();
    for (std::size_t k = 0; k < child.size(); ++k) {
      if (rng().chance(0.5)) child[k] = other[k];
    }
    if (rng().chance(mutation_chance)) domain().mutate(child, rng());
    return untried_near(child);
  }

  // The better of two drawn at random.
  const Point& parent() {
    const std::size_t one = rng().below(population_.size());
    return population_[std::min(one, rng().below(population_.size()))].point;
  }

  void learn(const Observation& observation) override {
    if (observation.failed()) return;
    population_.insert(
        std::ranges::upper_bound(population_, observation.cost, {}, &Observation::cost),
        observation);
    if (population_.size() > population_size) population_.pop_back();
  }

  /// Best first.
  std::vector<Observation> population_;
};

}  // namespace

std::unique_ptr<Strategy> make_genetic(const StrategyInputs& inputs) {
  return std::make_unique<Genetic>(inputs);
}

}  // namespace warptune
