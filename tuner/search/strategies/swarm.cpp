#include <algorithm>
#include <cmath>

#include "tuner/search/strategies/learner.hpp"
#include "tuner/search/strategies/strategies.hpp"

namespace warptune {
namespace {

/// Particles fly through the ranks of the parameters' values, each drawn to its own best point and
/// to the swarm's. They move in turn, and none waits for another's result.
class Swarm final : public Learner {
 public:
  using Learner::Learner;

 private:
  static constexpr std::size_t swarm_size = 12;
  static constexpr double inertia = 0.5;
  static constexpr double pull = 1.5;

  struct Particle {
    Point point;
    std::vector<double> velocity;
    Observation best;
  };

  std::optional<Point> propose() override {
    const std::size_t turn = moves_++ % swarm_size;
    Particle& particle = particles_[turn];
    const bool is_lost = particle.point.empty() || best_.failed();
    auto point = is_lost ? draw_untried() : untried_near(destination_of(particle));
    if (!point) return std::nullopt;
    particle.point = *point;
    particle.velocity.resize(point->size());
    proposer_[*point] = turn;
    return point;
  }

  Point destination_of(Particle& particle) {
    const Point& own_best = particle.best.failed() ? particle.point : particle.best.point;
    Point destination = particle.point;
    for (const std::size_t k : domain().varied()) {
      const Axis& axis = domain().axes()[k];
      const auto towards = [&](const Point& goal) {
        const double gap =
            static_cast<double>(axis.rank_of[goal[k]]) - axis.rank_of[particle.point[k]];
        return pull * rng().fraction() * gap;
      };
      double& velocity = particle.velocity[k];
      velocity = inertia * velocity + towards(own_best);
      velocity += towards(best_.point);
      // Rounding by chance lets a slow particle move too.
      const double steps = std::floor(velocity + rng().fraction());
      destination[k] = axis.moved(particle.point[k], static_cast<std::int64_t>(steps));
    }
    return destination;
  }

  void learn(const Observation& observation) override {
    if (observation.cost < best_.cost) best_ = observation;
    const auto proposer = proposer_.extract(observation.point);
    if (!proposer) return;
    Observation& own_best = particles_[proposer.mapped()].best;
    if (observation.cost < own_best.cost) own_best = observation;
  }

  std::vector<Particle> particles_ = std::vector<Particle>(swarm_size);
  PointMap<std::size_t> proposer_;
  Observation best_;
  std::size_t moves_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_swarm(const StrategyInputs& inputs) {
  return std::make_unique<Swarm>(inputs);
}

}  // namespace warptune
