#include <cmath>

#include "tuner/search/strategies/learner.hpp"
#include "tuner/search/strategies/strategies.hpp"

namespace warptune {
namespace {

/// Steps to an adjacent value or jumps in one parameter, and accepts a loss ever less often. It
/// needs no budget to cool by, since it starts over whenever it has frozen.
class Annealing final : public Learner {
 public:
  using Learner::Learner;

 private:
  // A temperature is the relative loss that is accepted with a chance of 1/e.
  static constexpr double hottest = 0.1;
  static constexpr double cooling = 0.95;
  static constexpr int starting_draws = 5;
  static constexpr int patience = 50;

  std::optional<Point> propose() override {
    if (draws_left_ == 0 && !current_.failed()) return untried_near(current_.point);
    if (draws_left_ > 0) --draws_left_;
    return draw_untried();
  }

  void learn(const Observation& observation) override {
    temperature_ *= cooling;
    if (observation.cost < best_of_round_) {
      best_of_round_ = observation.cost;
      since_gain_ = 0;
    }
    if (!observation.failed() &&
        rng().chance(std::pow(current_.cost / observation.cost, 1 / temperature_))) {
      current_ = observation;
    }
    if (++since_gain_ > patience) start_over();
  }

  void start_over() {
    current_ = {};
    best_of_round_ = failure_cost;
    temperature_ = hottest;
    draws_left_ = starting_draws;
    since_gain_ = 0;
  }

  Observation current_;
  double best_of_round_ = failure_cost;
  double temperature_ = hottest;
  int draws_left_ = starting_draws;
  int since_gain_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_annealing(const StrategyInputs& inputs) {
  return std::make_unique<Annealing>(inputs);
}

}  // namespace warptune
