#pragma once

#include <warptune/options.hpp>

#include <functional>
#include <memory>

#include "cache/select.hpp"
#include "launcher/log.hpp"
#include "launcher/problem_log.hpp"

namespace warptune {

/// A space on one device: chooses a configuration for each problem, and tells the log. Its owner
/// serialises the calls.
class Catalog {
 public:
  Catalog(std::shared_ptr<const Space> space, DeviceInfo device, const Options& options);

  struct Chosen {
    Instance instance;
    Selection selection;
    /// Set where the problem is logged. It lasts as long as the catalog.
    UseCount* uses = nullptr;
  };
  /// `problem` must name every dimension: a forgotten size must not turn into a wrong grid.
  /// `load` tries the choice out. Where it throws Error for one from a cache, the next is chosen.
  Chosen choose(const Settings& problem, const std::function<void(const Chosen&)>& load = {});

  /// The variant that choose() would give, without its reasons. Nothing where it would give none,
  /// or has something to log. `problem` is in the space's order.
  std::optional<Dispatch::Pick> choose_quickly(std::span<const Value> problem);

  [[nodiscard]] const Space& space() const { return *space_; }
  [[nodiscard]] Log& log() { return log_; }
  [[nodiscard]] ProblemLog& problem_log() { return problem_log_; }

 private:
  void check_complete(const Settings& problem) const;
  void select(Chosen& chosen, const Refusals& refused);

  std::shared_ptr<const Space> space_;
  DeviceInfo device_;
  Log log_;
  ProblemLog problem_log_;
  Selector selector_;
  /// The first problem's, from which later ones take the parameters' values.
  std::optional<Instance> sibling_;
};

}  // namespace warptune
