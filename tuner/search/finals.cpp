#include "tuner/search/finals.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "core/support/clock.hpp"
#include "tuner/base/statistics.hpp"

namespace warptune {
namespace {

constexpr std::size_t fewest_finalists = 4;
constexpr std::size_t most_finalists = 12;
constexpr double finalist_margin = 1.15;
constexpr std::size_t most_heats = 3;
constexpr std::size_t fewest_rounds = 3;
constexpr std::size_t most_rounds = 31;
constexpr double seconds_per_heat = 2;

/// One figure for each round.
using Series = std::vector<double>;

struct Entrant {
  Result known;
  Series samples_ms{};
  Series costs{};
  Series watts{};
};

// Samples of one round share its conditions, so their ratio is free of slow drift.
bool indistinguishable(const Series& a, const Series& b) {
  Series ratios;
  for (std::size_t round = 0; round < a.size(); ++round) ratios.push_back(a[round] / b[round]);
  const double noise = noise_of(ratios).value_or(0);
  return std::abs(std::log(median(ratios))) <= std::max(least_difference, noise);
}

// Each sample is measured against its own round, and then scaled to a typical round.
std::vector<double> levelled_medians(const std::vector<Entrant>& entrants,
                                     Series Entrant::*series) {
  Series levels;
  for (std::size_t round = 0; round < (entrants[0].*series).size(); ++round) {
    std::vector<double> relative;
    relative.reserve(entrants.size());
    for (const Entrant& entrant : entrants) {
      relative.push_back((entrant.*series)[round] / median(entrant.*series));
    }
    levels.push_back(entrants.size() > 2 ? median(relative) : 1);
  }
  std::vector<double> medians;
  for (const Entrant& entrant : entrants) {
    Series levelled = entrant.*series;
    for (std::size_t round = 0; round < levels.size(); ++round) levelled[round] /= levels[round];
    medians.push_back(median(levelled));
  }
  return medians;
}

std::vector<Finalist> rank(const std::vector<Entrant>& entrants) {
  const std::vector<double> times = levelled_medians(entrants, &Entrant::samples_ms);
  const std::vector<double> costs = levelled_medians(entrants, &Entrant::costs);
  std::vector<Finalist> ranking;
  for (std::size_t i = 0; i < entrants.size(); ++i) {
    const Entrant& entrant = entrants[i];
    Finalist finalist{entrant.known.config, times[i], spread(entrant.samples_ms), false,
                      entrant.samples_ms};
    if (!entrant.watts.empty()) finalist.watts = median(entrant.watts);
    if (entrant.known.objective_cost) finalist.objective_cost = costs[i];
    ranking.push_back(std::move(finalist));
  }
  std::ranges::stable_sort(ranking, {}, &Finalist::cost);
  return ranking;
}

class Tournament {
 public:
  Tournament(Evaluator& evaluator, Ledger& ledger, const FinalsPlan& plan)
      : evaluator_(evaluator), ledger_(ledger), plan_(plan) {}

  // A candidate that the search timed under better conditions than the finalists' gets its turn
  // in a further heat, against the leaders of the last.
  std::optional<Finals> run() {
    std::vector<Finalist> ranking;
    for (std::size_t heats = 0; heats < most_heats || ranking.empty(); ++heats) {
      std::vector<Entrant> entrants = newcomers(ranking);
      if (entrants.empty()) break;
      for (std::size_t i = 0; i < std::min(ranking.size(), fewest_finalists); ++i) {
        enter(entrants, ranking[i].config);
      }
      enter(entrants, plan_.default_config);
      if (plan_.incumbent) enter(entrants, *plan_.incumbent);
      for (const Settings& guest : plan_.guests) enter(entrants, guest);
      ranking = heat(std::move(entrants));
    }
    if (ranking.empty()) return std::nullopt;
    crown(ranking);
    return Finals{std::move(ranking), {}, {}, {}};
  }

 private:
  // Candidates that share a timing take one place, or they would crowd the others out. An
  // objective that reads a parameter may tell them apart.
  static std::string twins_of(const Result& result) {
    if (result.work.empty()) return result.config.key();
    return result.objective_cost ? result.work + Value(*result.objective_cost).str() : result.work;
  }

  [[nodiscard]] Settings representative_of(const Result& result) const {
    for (const auto& preferred : {plan_.incumbent, std::optional(plan_.default_config)}) {
      const Result* known = preferred ? ledger_.reusable(*preferred) : nullptr;
      if (known != nullptr && known->ok() && twins_of(*known) == twins_of(result))
        return *preferred;
    }
    return result.config;
  }

  std::vector<Entrant> newcomers(const std::vector<Finalist>& ranking) {
    std::vector<Entrant> entrants;
    for (const Result* result : ledger_.contenders()) {
      if (entered_.contains(result->config.key()) || entered_.contains(twins_of(*result))) continue;
      const double lead = entrants.empty() ? result->cost() : entrants[0].known.cost();
      const double margin = entrants.size() < fewest_finalists ? 2 : finalist_margin;
      const double bar = ranking.empty() ? lead * margin : ranking[0].cost();
      if (result->cost() > bar || entrants.size() == most_finalists) break;
      enter(entrants, representative_of(*result));
    }
    return entrants;
  }

  void enter(std::vector<Entrant>& entrants, const Settings& config) {
    const Result* known = ledger_.reusable(config);
    const std::string key = config.key();
    const auto is_it = [&](const Entrant& entrant) { return entrant.known.config.key() == key; };
    if (known == nullptr || !known->ok() || std::ranges::any_of(entrants, is_it)) return;
    entrants.push_back({*known});
    entered_.insert({key, twins_of(*known)});
  }

  std::vector<Finalist> heat(std::vector<Entrant> entrants) {
    double lead_ms = HUGE_VAL;
    for (const Entrant& entrant : entrants) lead_ms = std::min(lead_ms, entrant.known.time_ms);
    const Stopwatch clock;
    for (std::size_t round = 0; round < most_rounds; ++round) {
      if (round >= fewest_rounds && clock.seconds() > seconds_per_heat) break;
      // Each odd round mirrors the one before, which cancels a steady drift.
      std::ranges::reverse(entrants);
      if (round % 2 == 0) std::ranges::shuffle(entrants, random_);
      for (auto entrant = entrants.begin(); entrant != entrants.end();) {
        entrant = sample(*entrant, lead_ms) ? entrant + 1 : entrants.erase(entrant);
      }
    }
    for (const Entrant& entrant : entrants) costs_[entrant.known.config.key()] = entrant.costs;
    return entrants.empty() ? std::vector<Finalist>() : rank(entrants);
  }

  bool sample(Entrant& entrant, double lead_ms) {
    const double known_ms = entrant.known.time_ms;
    const Result timed =
        evaluator_.retime(entrant.known.config, known_ms < 2 * lead_ms ? lead_ms : known_ms);
    if (timed.ok() && is_usable_time(timed.time_ms)) {
      entrant.samples_ms.push_back(timed.time_ms);
      entrant.costs.push_back(timed.cost());
      if (timed.watts) entrant.watts.push_back(*timed.watts);
      return true;
    }
    entered_.erase(twins_of(entrant.known));  // Each of its twins must show the fault itself.
    const Result& failure = ledger_.record(timed);
    if (plan_.on_failure) plan_.on_failure(failure);
    return false;
  }

  [[nodiscard]] bool tie(const Finalist& a, const Finalist& b) const {
    return indistinguishable(costs_.at(a.config.key()), costs_.at(b.config.key()));
  }

  void crown(std::vector<Finalist>& ranking) const {
    if (plan_.incumbent) {
      const auto incumbent = std::ranges::find(ranking, plan_.incumbent->key(),
                                               [](const Finalist& f) { return f.config.key(); });
      if (incumbent != ranking.end() && tie(*incumbent, ranking[0])) {
        std::rotate(ranking.begin(), incumbent, incumbent + 1);
      }
    }
    for (std::size_t i = 1; i < ranking.size(); ++i) {
      ranking[i].tied = ranking[i].cost() <= ranking[0].cost() || tie(ranking[i], ranking[0]);
    }
  }

  Evaluator& evaluator_;
  Ledger& ledger_;
  const FinalsPlan& plan_;
  /// Keys, and digests of work.
  std::set<std::string> entered_;
  /// Of the last heat, by key.
  std::map<std::string, Series> costs_;
  std::mt19937 random_{1};  // The order need only vary, and be repeatable.
};

}  // namespace

std::optional<Finals> run_finals(Evaluator& evaluator, Ledger& ledger, const FinalsPlan& plan) {
  return Tournament(evaluator, ledger, plan).run();
}

}  // namespace warptune
