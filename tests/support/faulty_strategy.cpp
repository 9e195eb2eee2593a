// Breaks its side of the interface, in the way that the seed chooses.

#include <warptune/strategy.hpp>

#include <stdexcept>

class Faulty final : public warptune::CustomStrategy {
 public:
  Faulty(warptune::SearchSpace& space, std::uint64_t seed) : point_(space.draw()), fault_(seed) {}

  std::optional<warptune::Point> ask() override {
    if (fault_ == 1) point_.value()[0] = 1000;
    if (fault_ == 2) throw std::runtime_error("out of ideas");
    if (fault_ == 3) point_.value().pop_back();
    return point_;
  }
  void tell(const warptune::Point& /*point*/, std::optional<double> /*cost*/) override {}

 private:
  std::optional<warptune::Point> point_;
  std::uint64_t fault_;
};

WARPTUNE_STRATEGY(Faulty)
