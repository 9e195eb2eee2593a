// The strategies, on simulated devices whose times are known.

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "tests/support/scale_space.hpp"
#include "tuner/run/tuning_options.hpp"
#include "tuner/search/domain.hpp"
#include "tuner/search/model/failing_values.hpp"
#include "tuner/search/pacing.hpp"
#include "tuner/search/search.hpp"

namespace warptune::test {
namespace {

/// Nothing for a failure.
using Landscape = std::function<std::optional<double>(const Settings&)>;

double number_in(const Settings& config, const char* name) {
  return config.find(name)->real();
}

/// Returns the results out of order.
class LandscapeDevice final : public Evaluator {
 public:
  explicit LandscapeDevice(Landscape landscape) : landscape_(std::move(landscape)) {}

  [[nodiscard]] std::size_t capacity() const override { return window; }
  void submit(const Settings& config) override {
    submitted.push_back(config);
    in_flight_.push_back(config);
    most_in_flight = std::max(most_in_flight, in_flight_.size());
  }
  std::optional<Result> collect(std::optional<double> /*best_cost*/) override {
    std::swap(in_flight_[submitted.size() * 7 % in_flight_.size()], in_flight_.back());
    Result result = retime(in_flight_.back(), 0);
    in_flight_.pop_back();
    return result;
  }
  void abandon() override { in_flight_.clear(); }
  Result retime(const Settings& config, double /*typical_ms*/) override {
    const std::optional<double> time_ms = landscape_(config);
    Result result = failed(config, time_ms ? Status::ok : Status::launch_error, "");
    result.time_ms = time_ms.value_or(0);
    result.compile_ms = compile_ms;
    result.sampling_ms = compile_ms / 100;
    return result;
  }

  std::size_t window = 4;
  double compile_ms = 1000;
  std::vector<Settings> submitted;
  std::size_t most_in_flight = 0;

 private:
  Landscape landscape_;
  std::vector<Settings> in_flight_;
};

// Its lowest point is neither round nor in the middle.
std::optional<double> valley(const Settings& config) {
  return 1 + std::pow(std::log(number_in(config, "a") / 23), 2) +
         std::pow((number_in(config, "b") - 3) / 10, 2) +
         std::pow((number_in(config, "c") - 11) / 10, 2);
}

class Strategies : public ScaleSpace {
 protected:
  Strategies() { define(R"yaml(a: "range(1, 31)", b: "range(1, 21)", c: "range(1, 13)")yaml"); }

  void define(const std::string& parameters, const std::string& constraints = "",
              const std::string& block = "1") {
    instance.emplace(project.instance(fmt::format(
        "version: 1\nname: s\nkernel: {{source: scale.cu, function: scale}}\nparameters: {{{}}}\n"
        "constraints: [{}]\nlaunch: {{block: {}, grid: 1}}\narguments: []\n"
        "verify: {{reference: none}}\n",
        parameters, constraints, block)));
    domain = std::make_shared<const Domain>(*instance);
  }

  Tally run(const std::string& strategy, std::optional<std::uint64_t> budget,
            std::uint64_t seed = 0, const KnownResults& earlier = {}) {
    device.submitted.clear();
    ResultLog result_log(*instance, earlier, nullptr);
    plan.budget.candidates = budget;
    Tally tally;
    search(*instance, *make_strategy(strategy, {domain, seed, budget.has_value()}), device,
           result_log, plan, tally);
    known = result_log.known_results();
    return tally;
  }

  double mean_best(const std::string& strategy, std::uint64_t budget) {
    constexpr std::uint64_t seeds = 30;
    double sum = 0;
    for (std::uint64_t seed = 0; seed < seeds; ++seed)
      sum += run(strategy, budget, seed).best->time_ms;
    return sum / seeds;
  }

  [[nodiscard]] std::vector<std::string> keys_submitted() const {
    std::vector<std::string> keys;
    for (const Settings& config : device.submitted) keys.push_back(config.key());
    return keys;
  }

  void expect_distinct_and_allowed(std::size_t count) const {
    const std::vector<std::string> keys = keys_submitted();
    EXPECT_EQ(std::set(keys.begin(), keys.end()).size(), count);
    for (const Settings& config : device.submitted)
      ASSERT_FALSE(instance->why_excluded(config)) << config.describe();
  }

  std::optional<Instance> instance;
  std::shared_ptr<const Domain> domain;
  LandscapeDevice device{valley};
  SearchPlan plan;
  KnownResults known;
};

TEST_F(Strategies, EachSpendsItsBudgetInFullEvenToTheLastConfigurationOrWhereAllFail) {
  define(R"yaml(a: "range(1, 9)", b: [1, 2, 4], c: [1, 2], t: [x, y])yaml", "a % b == 0");
  for (const Landscape& landscape :
       {Landscape(valley), Landscape([](const Settings&) { return std::nullopt; }),
        Landscape([](const Settings&) { return 1.0; })}) {
    device = LandscapeDevice(landscape);
    for (const std::string& name : strategy_names()) {
      SCOPED_TRACE(name);
      run(name, 30);
      expect_distinct_and_allowed(30);
      run(name, 1000);
      expect_distinct_and_allowed(56);
    }
  }
}

TEST_F(Strategies, EachCopesWithASingleConfiguration) {
  define("a: [1], b: [1, 2], c: [3]", "b == 1");
  for (const std::string& name : strategy_names()) EXPECT_EQ(run(name, 5).measured, 1) << name;
}

TEST_F(Strategies, TheSeedFixesTheProposals) {
  for (const char* name : {"auto", "simulated_annealing", "genetic_algorithm", "pso"}) {
    const auto keys_with = [&](std::uint64_t seed) {
      run(name, 25, seed);
      return keys_submitted();
    };
    EXPECT_EQ(keys_with(1), keys_with(1)) << name;
    EXPECT_NE(keys_with(1), keys_with(2)) << name;
  }
}

TEST_F(Strategies, ThoseThatLearnBeatChance) {
  const double excess_by_chance = mean_best("random", 120) - 1;
  for (const char* name : {"simulated_annealing", "genetic_algorithm", "pso"})
    EXPECT_LT(mean_best(name, 120) - 1, excess_by_chance / 2) << name;
  EXPECT_LT(mean_best("auto", 40) - 1, excess_by_chance / 2);
}

TEST_F(Strategies, AutoKeepsAwayFromFailuresAndStillFindsTheBestAtTheirEdge) {
  device = LandscapeDevice([](const Settings& config) {
    const double work = number_in(config, "a") * number_in(config, "b");
    return work > 60 ? std::nullopt : std::optional(1 + 60 / work);
  });
  const Tally tally = run("auto", 80);
  EXPECT_EQ(tally.best.value().time_ms, 2);
  EXPECT_LT(tally.count_of(Status::launch_error), 40);  // Two thirds of the space fail.
}

TEST_F(Strategies, AutoGivesUpOnAValueThatAlwaysFails) {
  define(R"yaml(a: "range(1, 31)", b: "range(1, 21)", c: "range(1, 13)", broken: [0, 1])yaml");
  device = LandscapeDevice([](const Settings& config) {
    return number_in(config, "broken") == 1 ? std::nullopt : valley(config);
  });
  for (std::uint64_t seed = 0; seed < 3; ++seed)
    EXPECT_LT(run("auto", 150, seed).count_of(Status::launch_error), 25) << seed;
}

TEST(FailingValueRule, AreTriedAgainLaterAndClearedByOneSuccess) {
  FailingValues failing_values;
  failing_values.add({{0, 0}, 1});
  for (std::uint32_t i = 0; i < 6; ++i) {
    EXPECT_FALSE(failing_values.rule_out({1, 0}));
    failing_values.add({{1, i}});
  }
  EXPECT_TRUE(failing_values.rule_out({1, 0}));
  EXPECT_FALSE(failing_values.rule_out({0, 5}));
  for (std::uint32_t i = 0; i < 25; ++i) failing_values.add({{0, i}, 1});
  EXPECT_FALSE(failing_values.rule_out({1, 0}));
  failing_values.add({{1, 6}, 1});
  for (std::uint32_t i = 7; i < 20; ++i) failing_values.add({{1, i}});
  EXPECT_FALSE(failing_values.rule_out({1, 0}));
}

TEST_F(Strategies, AutoTriesAllOfASmallSpaceButItsBestEarly) {
  define(R"yaml(a: "range(11, 31)", b: "range(1, 21)", c: [11])yaml");
  device.window = 32;
  plan.compilers = 2;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    run("auto", std::nullopt, seed);
    expect_distinct_and_allowed(400);
    const auto best = std::ranges::min_element(device.submitted, {}, valley);
    EXPECT_LT(best - device.submitted.begin(), 50) << seed;
  }
  EXPECT_EQ(device.most_in_flight, 32);
  EXPECT_EQ(run("auto", std::nullopt, 0, known).reused, 400);
}

TEST_F(Strategies, AutoStopsByItselfAndStaysStoppedButSpendsALargerBudget) {
  const Tally tally = run("auto", std::nullopt);
  EXPECT_LT(tally.measured, 400);
  EXPECT_EQ(tally.best.value().time_ms, 1);
  const Tally again = run("auto", std::nullopt, 0, known);
  EXPECT_EQ(std::pair(again.measured, again.reused), std::pair(0UL, tally.measured));
  EXPECT_EQ(run("auto", tally.measured + 10, 0, known).measured, 10);
}

TEST_F(Strategies, AutoTriesEverythingWhereThatIsCheap) {
  define(R"yaml(a: "range(1, 31)", b: "range(1, 21)", c: [1, 2])yaml");
  EXPECT_LT(run("auto", std::nullopt).measured, 400);
  device.compile_ms = 1;
  EXPECT_EQ(run("auto", std::nullopt).measured, 1200);
}

TEST_F(Strategies, AutoResumesFromWhatAnotherStrategyFound) {
  const double by_chance = run("random", 60).best->time_ms;
  const Tally resumed = run("auto", 70, 1, known);
  EXPECT_EQ(resumed.reused, 60);
  EXPECT_LT(resumed.best->time_ms, by_chance);
}

TEST_F(Strategies, WhatCannotFitTheDeviceNeverReachesItAndCostsNoBudget) {
  define(R"yaml(a: "range(1, 31)", b: "range(1, 21)", c: [1, 2])yaml", "", "32 * a * b");
  for (const std::string& name : strategy_names()) {
    EXPECT_EQ(run(name, 60).measured, 60) << name;
    for (const Settings& config : device.submitted)
      ASSERT_LE(number_in(config, "a") * number_in(config, "b"), 32) << name;
  }
}

TEST_F(Strategies, ASparseSpaceOfATrillionCombinationsIsSearched) {
  // One in 100,000 is valid, and the constraints tie all four.
  define(R"yaml(a: "range(1, 1001)", b: "range(1, 1001)", c: "range(1, 1001)",
                d: "range(1, 1001)")yaml",
         "(a + b + c + d) % 1000 == 4, (a - b) % 100 == 0");
  EXPECT_FALSE(domain->size());
  for (const std::string& name : strategy_names()) {
    SCOPED_TRACE(name);
    run(name, 12);
    expect_distinct_and_allowed(12);
  }
}

TEST_F(Strategies, OneThatLearnsIsAskedNoFurtherAheadThanKeepsTheCompilersBusy) {
  device.window = 32;
  plan.compilers = 8;
  run("auto", 40);
  EXPECT_EQ(device.most_in_flight, 9);
  run("random", 40);
  EXPECT_EQ(device.most_in_flight, 32);
}

TEST_F(Strategies, ASpaceMayStateOneByNameButNotByLibrary) {
  const auto stated = [&](const std::string& search) {
    const std::string rest =
        "version: 1\nname: s\nkernel: {source: scale.cu, function: scale}\nparameters: {a: [1]}\n"
        "launch: {block: 1, grid: 1}\narguments: []\nverify: {reference: none}\n";
    return options_stated_by(project.instance(rest + search).space());
  };
  const TuningOptions options = stated("search: {strategy: pso, budget: [500, 10m]}");
  EXPECT_EQ(options.strategy, "pso");
  EXPECT_EQ(options.budget.candidates, 500);
  EXPECT_EQ(options.budget.seconds, 600);
  EXPECT_THAT(mistake_in([&] { stated("search: {strategy: ./mine.so}"); }),
              ::testing::HasSubstr("Give it to --strategy"));
}

TEST(Pace, FollowsTheDeviceWhereThatIsTheBottleneck) {
  Result result;
  result.compile_ms = 100;
  result.sampling_ms = 1000;
  Pacing pacing(16, false);
  pacing.note_expense(result);
  EXPECT_EQ(pacing.window(), 2);
  result.compile_ms = 50'000;
  pacing.note_expense(result);
  EXPECT_EQ(pacing.window(), 17);
}

}  // namespace
}  // namespace warptune::test
