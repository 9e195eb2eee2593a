#include "tuner/search/strategy.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <array>

#include "core/support/text.hpp"
#include "tuner/search/domain.hpp"
#include "tuner/search/strategies/strategies.hpp"

namespace warptune {
namespace {

struct NamedStrategy {
  std::string_view name;
  std::unique_ptr<Strategy> (*make)(const StrategyInputs&);
};

constexpr std::array named_strategies{
    NamedStrategy{"auto", make_guided},
    NamedStrategy{"exhaustive", make_exhaustive},
    NamedStrategy{"random", make_random},
    NamedStrategy{"simulated_annealing", make_annealing},
    NamedStrategy{"genetic_algorithm", make_genetic},
    NamedStrategy{"pso", make_swarm},
    // Kernel Tuner's names for two of the above.
    NamedStrategy{"brute_force", make_exhaustive},
    NamedStrategy{"random_sample", make_random},
};

const NamedStrategy& strategy_named(const std::string& name) {
  const auto* found = std::ranges::find(named_strategies, name, &NamedStrategy::name);
  if (found != named_strategies.end()) return *found;
  throw InputError(
      fmt::format("there is no strategy '{}'. {}", name, suggest(name, strategy_names())));
}

}  // namespace

std::vector<std::string> strategy_names() {
  std::vector<std::string> names;
  for (const NamedStrategy& strategy : named_strategies) names.emplace_back(strategy.name);
  return names;
}

bool names_strategy_library(const std::string& name) {
  return contains(name, "/") || name.ends_with(".so");
}

void check_strategy(const std::string& name) {
  if (names_strategy_library(name)) return check_strategy_library(name);
  strategy_named(name);
}

bool takes_warm_start(const std::string& name) {
  return name == "auto";
}

std::string describe_strategies() {
  return fmt::format("{}, or the path of a library (default: auto)", join(strategy_names(), ", "));
}

std::unique_ptr<Strategy> make_strategy(const std::string& name, const StrategyInputs& inputs) {
  return names_strategy_library(name) ? make_custom(name, inputs)
                                      : strategy_named(name).make(inputs);
}

std::unique_ptr<Strategy> make_strategy(const std::string& name, const Instance& instance,
                                        std::uint64_t seed) {
  return make_strategy(name, {std::make_shared<const Domain>(instance), seed});
}

}  // namespace warptune
