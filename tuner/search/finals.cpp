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
constexpr std::size_t most_passes = 3;
constexpr std::size_t fewest_rounds = 3;
constexpr std::size_t rounds_to_decide = 8;
/// Even, so that each round has its mirror.
constexpr std::size_t most_rounds = 30;
constexpr double seconds_per_pass = 2;

/// One figure for each round.
using Series = std::vector<double>;

struct Sampled {
  Result known;
  Series samples_ms{};
  Series costs{};
  Series watts{};
  std::vector<Disturbance> disturbances{};
};

struct Gap {
  double size;
  double noise;
};

// Samples of one round share its conditions, so their ratio is free of slow drift. A finalist that
// was beaten lacks the later rounds.
Series ratios_of(const Series& a, const Series& b) {
  Series ratios;
  for (std::size_t round = 0; round < std::min(a.size(), b.size()); ++round)
    ratios.push_back(a[round] / b[round]);
  return ratios;
}

Gap gap_between(const Series& a, const Series& b) {
  const Series ratios = ratios_of(a, b);
  return {std::abs(std::log(median(ratios))), noise_of(ratios).value_or(0)};
}

// A finalist that was beaten ties with no one that stayed, however noisy that one's samples are.
bool indistinguishable(const Series& a, const Series& b) {
  const Gap gap = gap_between(a, b);
  return a.size() == b.size() && gap.size <= std::max(least_difference, gap.noise);
}

const Sampled& leader_of(const std::vector<Sampled>& sampled) {
  return *std::ranges::min_element(sampled, {},
                                   [](const Sampled& one) { return median(one.costs); });
}

// Here and in is_decided() the margins are wide, since few samples often understate the noise, and
// asking again and again would find such a moment.
bool is_beaten(const Series& costs, const Series& leaders_costs) {
  const Series ratios = ratios_of(costs, leaders_costs);
  return 3 * noise_of(ratios).value_or(0) < std::log(median(ratios)) - least_difference;
}

/// Whether more rounds could change neither the leader nor its ties.
bool is_decided(const std::vector<Sampled>& contenders) {
  const Series& leading = leader_of(contenders).costs;
  return noise_of(leading) <= least_difference &&
         std::ranges::all_of(contenders, [&](const Sampled& one) {
           return gap_between(one.costs, leading).noise <= least_difference / 2;
         });
}

void retire_beaten(std::vector<Sampled>& contenders, std::vector<Sampled>& beaten) {
  const Series leading = leader_of(contenders).costs;
  const auto behind = std::ranges::stable_partition(
      contenders, [&](const Sampled& one) { return !is_beaten(one.costs, leading); });
  std::ranges::move(behind, std::back_inserter(beaten));
  contenders.erase(behind.begin(), behind.end());
}

// Each sample is measured against its own round, and then scaled to a typical round. Only those
// that were in every round can tell what is typical.
std::vector<double> levelled_medians(const std::vector<Sampled>& sampled, Series Sampled::*series) {
  std::size_t rounds = 0;
  for (const Sampled& one : sampled) rounds = std::max(rounds, (one.*series).size());
  Series levels;
  for (std::size_t round = 0; round < rounds; ++round) {
    std::vector<double> relative;
    for (const Sampled& one : sampled) {
      if (const Series& own = one.*series; own.size() == rounds)
        relative.push_back(own[round] / median(own));
    }
    levels.push_back(median(relative));
  }
  std::vector<double> medians;
  medians.reserve(sampled.size());
  for (const Sampled& one : sampled) medians.push_back(median(ratios_of(one.*series, levels)));
  return medians;
}

std::vector<Finalist> rank(const std::vector<Sampled>& sampled) {
  const std::vector<double> times = levelled_medians(sampled, &Sampled::samples_ms);
  const std::vector<double> costs = levelled_medians(sampled, &Sampled::costs);
  std::vector<Finalist> ranking;
  for (std::size_t i = 0; i < sampled.size(); ++i) {
    const Sampled& one = sampled[i];
    Finalist finalist{one.known.config, times[i], spread(one.samples_ms), false, one.samples_ms};
    if (!one.watts.empty()) finalist.watts = median(one.watts);
    if (one.known.objective_cost) finalist.objective_cost = costs[i];
    // A median is sound while most of its samples are.
    std::vector<Disturbance> disturbances = one.disturbances;
    std::ranges::sort(disturbances);
    finalist.disturbance = disturbances[disturbances.size() / 2];
    ranking.push_back(std::move(finalist));
  }
  std::ranges::stable_sort(ranking, {}, &Finalist::cost);
  return ranking;
}

/// Picks the winner by timing the best candidates again, side by side. Taking the search's fastest
/// would pick luck: the least of many noisy times is too low, and a GPU's clocks and temperature
/// drift over a search by more than good candidates differ. Timing each finalist in turn would
/// still let that drift decide. So each round takes one sample of each, and they are compared
/// within rounds.
class Race {
 public:
  Race(Evaluator& evaluator, ResultLog& result_log, const FinalsPlan& plan)
      : evaluator_(evaluator), result_log_(result_log), plan_(plan) {}

  // A candidate that the search timed under better conditions than the finalists' gets its turn
  // in a further pass, against the leaders of the last.
  std::optional<Finals> run() {
    std::vector<Finalist> ranking;
    for (std::size_t passes = 0; passes < most_passes || ranking.empty(); ++passes) {
      std::vector<Sampled> sampled = newcomers(ranking);
      if (sampled.empty()) break;
      for (std::size_t i = 0; i < std::min(ranking.size(), fewest_finalists); ++i) {
        enter(sampled, ranking[i].config);
      }
      enter(sampled, plan_.default_config);
      if (plan_.incumbent) enter(sampled, *plan_.incumbent);
      for (const Settings& extra_finalist : plan_.extra_finalists) enter(sampled, extra_finalist);
      ranking = run_pass(std::move(sampled));
    }
    if (ranking.empty()) return std::nullopt;
    choose_winner(ranking);
    return Finals{std::move(ranking), {}, {}, {}};
  }

 private:
  // Candidates that share a timing take one place, or they would crowd the others out. An
  // objective that reads a parameter may tell them apart.
  static std::string work_key_of(const Result& result) {
    if (result.work.empty()) return result.config.key();
    return result.objective_cost ? result.work + Value(*result.objective_cost).str() : result.work;
  }

  [[nodiscard]] Settings representative_of(const Result& result) const {
    for (const auto& preferred : {plan_.incumbent, std::optional(plan_.default_config)}) {
      const Result* known = preferred ? result_log_.reusable(*preferred) : nullptr;
      if (known != nullptr && known->ok() && work_key_of(*known) == work_key_of(result))
        return *preferred;
    }
    return result.config;
  }

  std::vector<Sampled> newcomers(const std::vector<Finalist>& ranking) {
    std::vector<Sampled> sampled;
    for (const Result* result : result_log_.valid_results()) {
      if (entered_.contains(result->config.key()) || entered_.contains(work_key_of(*result)))
        continue;
      const double lead = sampled.empty() ? result->cost() : sampled[0].known.cost();
      const double margin = sampled.size() < fewest_finalists ? 2 : finalist_margin;
      // One that could at best tie with the winner is not worth a further pass.
      const double bar =
          ranking.empty() ? lead * margin : ranking[0].cost() * (1 - least_difference);
      if (result->cost() > bar || sampled.size() == most_finalists) break;
      enter(sampled, representative_of(*result));
    }
    return sampled;
  }

  void enter(std::vector<Sampled>& sampled, const Settings& config) {
    const Result* known = result_log_.reusable(config);
    const std::string key = config.key();
    const auto is_it = [&](const Sampled& one) { return one.known.config.key() == key; };
    if (known == nullptr || !known->ok() || std::ranges::any_of(sampled, is_it)) return;
    sampled.push_back({*known});
    entered_.insert({key, work_key_of(*known)});
  }

  std::vector<Finalist> run_pass(std::vector<Sampled> sampled) {
    double lead_ms = HUGE_VAL;
    for (const Sampled& one : sampled) lead_ms = std::min(lead_ms, one.known.time_ms);
    const Stopwatch clock;
    const std::size_t rounds = std::min(most_rounds, plan_.most_rounds.value_or(most_rounds));
    const double seconds = plan_.seconds_per_pass.value_or(seconds_per_pass);
    std::vector<Sampled> beaten;
    for (std::size_t round = 0; round < rounds && !sampled.empty(); ++round) {
      if (round >= fewest_rounds && clock.seconds() > seconds) break;
      if (round >= rounds_to_decide && round % 2 == 0) {
        retire_beaten(sampled, beaten);
        if (is_decided(sampled)) break;
      }
      // Each odd round mirrors the one before, which cancels a steady drift.
      std::ranges::reverse(sampled);
      if (round % 2 == 0) std::ranges::shuffle(sampled, random_);
      for (auto one = sampled.begin(); one != sampled.end();) {
        one = sample(*one, lead_ms) ? one + 1 : sampled.erase(one);
      }
    }
    std::ranges::move(beaten, std::back_inserter(sampled));
    for (const Sampled& one : sampled) costs_[one.known.config.key()] = one.costs;
    return sampled.empty() ? std::vector<Finalist>() : rank(sampled);
  }

  bool sample(Sampled& one, double lead_ms) {
    const double known_ms = one.known.time_ms;
    const Result timed =
        evaluator_.retime(one.known.config, known_ms < 2 * lead_ms ? lead_ms : known_ms);
    if (timed.ok() && is_usable_time(timed.time_ms)) {
      one.samples_ms.push_back(timed.time_ms);
      one.costs.push_back(timed.cost());
      one.disturbances.push_back(timed.disturbance);
      if (timed.watts) one.watts.push_back(*timed.watts);
      return true;
    }
    entered_.erase(work_key_of(one.known));  // Each of its equals must show the fault itself.
    const Result& failure = result_log_.record(timed);
    if (plan_.on_failure) plan_.on_failure(failure);
    return false;
  }

  [[nodiscard]] bool tie(const Finalist& a, const Finalist& b) const {
    return indistinguishable(costs_.at(a.config.key()), costs_.at(b.config.key()));
  }

  void choose_winner(std::vector<Finalist>& ranking) const {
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
  ResultLog& result_log_;
  const FinalsPlan& plan_;
  /// Keys, and digests of work.
  std::set<std::string> entered_;
  /// Of the last pass, by key.
  std::map<std::string, Series> costs_;
  std::mt19937 random_{1};  // The order need only vary, and be repeatable.
};

}  // namespace

std::optional<Finals> run_finals(Evaluator& evaluator, ResultLog& result_log,
                                 const FinalsPlan& plan) {
  return Race(evaluator, result_log, plan).run();
}

}  // namespace warptune
