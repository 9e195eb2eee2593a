#include "tuner/search/strategies/strategies.hpp"
#include "tuner/search/untried.hpp"

namespace warptune {
namespace {

class Exhaustive final : public Strategy {
 public:
  explicit Exhaustive(const StrategyInputs& inputs)
      : domain_(inputs.domain), next_(domain_->in_order()) {}

  std::optional<Point> ask() override { return next_(); }
  [[nodiscard]] std::optional<std::uint64_t> size() const override { return domain_->size(); }

 private:
  std::shared_ptr<const Domain> domain_;
  std::function<std::optional<Point>()> next_;
};

class RandomOrder final : public Strategy {
 public:
  explicit RandomOrder(const StrategyInputs& inputs)
      : domain_(inputs.domain), untried_(*domain_), rng_(inputs.seed) {}

  std::optional<Point> ask() override {
    auto point = untried_.draw(rng_);
    if (point) untried_.take(*point);
    return point;
  }
  [[nodiscard]] std::optional<std::uint64_t> size() const override { return domain_->size(); }

 private:
  std::shared_ptr<const Domain> domain_;
  Untried untried_;
  Rng rng_;
};

}  // namespace

std::unique_ptr<Strategy> make_exhaustive(const StrategyInputs& inputs) {
  return std::make_unique<Exhaustive>(inputs);
}

std::unique_ptr<Strategy> make_random(const StrategyInputs& inputs) {
  return std::make_unique<RandomOrder>(inputs);
}

}  // namespace warptune
