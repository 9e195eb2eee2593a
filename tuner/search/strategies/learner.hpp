#pragma once

#include "tuner/search/model/observation.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/search/untried.hpp"

namespace warptune {

/// The base of the strategies that results steer. It speaks to them in points and costs, and keeps
/// track of what is untried.
class Learner : public Strategy {
 public:
  explicit Learner(const StrategyInputs& inputs);

  std::optional<Point> ask() final;
  void expect(const Settings& config) final;
  void tell(const Result& result) override;
  [[nodiscard]] std::optional<std::uint64_t> size() const override { return domain_->size(); }
  [[nodiscard]] bool learns() const override { return true; }

 protected:
  /// An untried point.
  virtual std::optional<Point> propose() = 0;
  virtual void learn(const Observation& observation) = 0;

  /// Takes it out of flight, and learns nothing from it.
  void forget(const Settings& config);

  [[nodiscard]] const Domain& domain() const { return *domain_; }
  [[nodiscard]] const Untried& untried() const { return untried_; }
  [[nodiscard]] const std::vector<Point>& in_flight() const { return in_flight_; }
  Rng& rng() { return rng_; }
  std::optional<Point> draw_untried() { return untried_.draw(rng_); }
  /// `point` if it is untried, else an untried one a few changes away, else any untried one.
  std::optional<Point> untried_near(const Point& point);

 private:
  std::shared_ptr<const Domain> domain_;
  Untried untried_;
  std::vector<Point> in_flight_;
  Rng rng_;
};

}  // namespace warptune
