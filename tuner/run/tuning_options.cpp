#include "tuner/run/tuning_options.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/support/text.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

TuningOptions options_stated_by(const Space& space) {
  TuningOptions options;
  if (const auto& strategy = space.search.strategy) {
    if (names_strategy_library(strategy->text)) {
      strategy->where.fail("a space cannot name a strategy's library",
                           "Give it to --strategy on the command line.");
    }
    if (std::ranges::count(strategy_names(), strategy->text) == 0) {
      strategy->where.fail(fmt::format("there is no strategy '{}'", strategy->text),
                           suggest(strategy->text, strategy_names()));
    }
    options.strategy = strategy->text;
  }
  for (const SearchDefaults::Word& limit : space.search.budgets) {
    try {
      options.budget.set(parse_budget(limit.text));
    } catch (const InputError& error) {
      limit.where.fail(error.what());
    }
  }
  return options;
}

}  // namespace warptune
