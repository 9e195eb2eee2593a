// The search and the finals, on a simulated device whose times are known.

#include "tuner/search/search.hpp"

#include <deque>
#include <random>
#include <set>

#include "tests/support/scale_space.hpp"
#include "tuner/base/statistics.hpp"
#include "tuner/search/finals.hpp"

namespace warptune::test {
namespace {

/// `model` gives the time of a block size at the given tick, which counts all samples taken.
class SimulatedDevice final : public Evaluator {
 public:
  explicit SimulatedDevice(std::function<double(int, int)> model) : model_(std::move(model)) {}

  [[nodiscard]] std::size_t capacity() const override { return 4; }
  void submit(const Settings& config) override { in_flight_.push_back(config); }
  std::optional<Result> collect(std::optional<double> /*best_cost*/) override {
    Result result = retime(in_flight_.back(), 0);  // Out of order.
    in_flight_.pop_back();
    return result;
  }
  void abandon() override { in_flight_.clear(); }
  Result retime(const Settings& config, double /*typical_ms*/) override {
    Result result;
    result.config = config;
    result.time_ms = model_(static_cast<int>(config.find("block_size")->integer()), tick_++);
    result.samples_ms = {result.time_ms};
    return result;
  }

 private:
  std::function<double(int, int)> model_;
  std::deque<Settings> in_flight_;
  int tick_ = 0;
};

class Searching : public ScaleSpace {
 protected:
  Searching() {
    edit("[1, 2, 4]", "[1]");
    edit("[none, packed, padded]", "[none]");
  }

  Finals tune(const std::function<double(int, int)>& model, const Budget& budget = {},
              const std::optional<Settings>& incumbent = std::nullopt) {
    const Instance instance = load();
    SimulatedDevice device(model);
    ResultLog result_log(instance, known, nullptr);
    tally = {};
    search(instance, *make_strategy("random", instance, seed), device, result_log,
           {{config(256)}, budget, {}}, tally);
    Finals finals = run_finals(device, result_log, {config(256), incumbent, {}}).value();
    known = result_log.known_results();
    return finals;
  }

  static double bowl(int block_size, int /*tick*/ = 0) {
    return 1 + std::abs(block_size - 640) / 32 * 0.02;  // NOLINT(bugprone-integer-division)
  }
  static std::string winner(const Finals& finals) { return finals.ranking[0].config.key(); }

  KnownResults known;
  Tally tally;
  std::uint64_t seed = 0;
};

TEST_F(Searching, ABudgetIsSpentInFullAndALargerOneGoesOn) {
  tune(bowl, {10, {}});
  EXPECT_EQ(std::pair(tally.measured, tally.reused), std::pair(10UL, 0UL));
  EXPECT_TRUE(tally.statuses.contains(config(256).key()));
  tune(bowl, {25, {}});
  EXPECT_EQ(std::pair(tally.measured, tally.reused), std::pair(15UL, 10UL));
  EXPECT_EQ(winner(tune(bowl)), config(640).key());
  EXPECT_EQ(tally.count_of(Status::ok), 32);
}

TEST_F(Searching, DriftInEitherDirectionDoesNotPickTheWinner) {
  for (seed = 0; seed < 20; ++seed) {
    known = {};
    const double rate = seed % 2 == 0 ? 0.004 : -0.002;
    const auto drifting = [&](int block, int tick) { return bowl(block) * std::exp(rate * tick); };
    EXPECT_EQ(winner(tune(drifting)), config(640).key()) << seed;
  }
}

TEST_F(Searching, AThrottleInTheMiddleOfTheSearchDoesNotEither) {
  for (seed = 0; seed < 20; ++seed) {
    known = {};
    const auto throttled = [](int block, int tick) { return bowl(block) * (tick < 12 ? 1 : 1.4); };
    EXPECT_EQ(winner(tune(throttled)), config(640).key()) << seed;
  }
}

TEST_F(Searching, ATieKeepsTheIncumbentAndAClearLeadDoesNot) {
  std::mt19937 random(seed);
  std::uniform_real_distribution noise(0.99, 1.01);
  const auto flat = [&](int block, int) { return (block >= 960 ? 1 : 1.5) * noise(random); };
  for (const int incumbent : {960, 992, 1024}) {
    const Finals finals = tune(flat, {}, config(incumbent));
    EXPECT_EQ(winner(finals), config(incumbent).key());
    EXPECT_EQ(std::ranges::count_if(finals.ranking, &Finalist::tied), 2);
  }
  known = {};
  EXPECT_EQ(winner(tune(bowl, {}, config(608))), config(640).key());
}

TEST_F(Searching, TheFinalsEndEarlyUnlessNoiseLeavesThemOpen) {
  EXPECT_EQ(tune(bowl).ranking[0].samples_ms.size(), 8);
  std::mt19937 random(seed);
  std::uniform_real_distribution noise(0.9, 1.1);
  const auto noisy = [&](int block, int) { return bowl(block) * noise(random); };
  EXPECT_EQ(tune(noisy).ranking[0].samples_ms.size(), 30);
}

TEST_F(Searching, CandidatesThatCouldOnlyTieGetNoFurtherPass) {
  int samples = 0;
  tune([&](int, int tick) {
    samples = tick + 1;
    return 1.0;
  });
  EXPECT_LE(samples, 32 + 8 * 13);
}

TEST_F(Searching, ABeatenFinalistLeavesEarlyAndDriftAfterwardsDoesNotFlatterIt) {
  std::mt19937 random(seed);
  std::uniform_real_distribution noise(0.98, 1.02);
  const auto drifting = [&](int block, int tick) {
    const double own = block == 256 ? 1.1 : block >= 992 ? noise(random) : 3;
    return own * std::exp(0.003 * tick);
  };
  const Finals finals = tune(drifting);
  ASSERT_EQ(finals.ranking.size(), 3);
  EXPECT_EQ(finals.ranking[0].samples_ms.size(), 30);
  const Finalist& beaten = finals.ranking[2];
  EXPECT_EQ(beaten.config.key(), config(256).key());
  EXPECT_LT(beaten.samples_ms.size(), 16);
  EXPECT_NEAR(beaten.time_ms / finals.ranking[0].time_ms, 1.1, 0.02);
}

TEST_F(Searching, ABeatenIncumbentDoesNotWinByATieWithANoisyLeader) {
  std::mt19937 random(seed);
  std::normal_distribution<double> noise;
  const auto model = [&](int block, int) {
    if (block == 1024) return 0.99 * std::exp(0.06 * noise(random));
    return (block == 992 ? 1 : block == 960 ? 1.05 : 3) * std::exp(0.003 * noise(random));
  };
  int wins = 0;
  for (int run = 0; run < 100; ++run) {
    known = {};
    wins += winner(tune(model, {}, config(960))) == config(960).key() ? 1 : 0;
  }
  EXPECT_LE(wins, 3);
}

TEST_F(Searching, ATimeOfZeroOrNanNeverWinsEvenIfItComesInTheFinals) {
  const auto broken = [](int block, int tick) {
    if (block == 32) return 0.0;
    if (block == 64) return std::nan("");
    return block == 640 && tick > 40 ? 0.0 : bowl(block) + block * 1e-5;
  };
  EXPECT_EQ(winner(tune(broken)), config(608).key());
  EXPECT_EQ(tally.count_of(Status::launch_error), 2);
  EXPECT_FALSE(known.find(config(640))->ok());
}

TEST_F(Searching, ARaisedLimitRetriesTheTimeouts) {
  Result timeout = failed(config(32), Status::timeout, "");
  timeout.overrun = Overrun{false, 10};
  known.add(timeout);
  EXPECT_NE(ResultLog(load(), known, nullptr).reusable(config(32)), nullptr);
  edit("verify:", "limits: {run_seconds: 10, compile_seconds: 500}\nverify:");
  EXPECT_NE(ResultLog(load(), known, nullptr).reusable(config(32)), nullptr);
  edit("run_seconds: 10", "run_seconds: 11");
  EXPECT_EQ(ResultLog(load(), known, nullptr).reusable(config(32)), nullptr);
}

std::vector<Point> proposals(const Instance& instance, const char* name, std::uint64_t seed,
                             std::size_t most = 1000) {
  const auto strategy = make_strategy(name, instance, seed);
  std::vector<Point> points;
  for (auto point = strategy->ask(); point && points.size() < most; point = strategy->ask()) {
    points.push_back(*point);
  }
  return points;
}

TEST_F(Searching, RandomProposesEachConfigurationOnceInAnOrderThatTheSeedFixes) {
  const Instance instance = project.instance(yaml);
  std::vector<Point> shuffled = proposals(instance, "random", 1);
  EXPECT_EQ(shuffled, proposals(instance, "random", 1));
  EXPECT_NE(shuffled, proposals(instance, "random", 2));
  std::ranges::sort(shuffled);
  EXPECT_EQ(shuffled, proposals(instance, "exhaustive", 0));
}

TEST_F(Searching, RandomSamplesASpaceTooLargeToList) {
  edit("  layout:", "  a: range(10000)\n  b: range(10000)\n  c: range(10000)\n  layout:");
  edit("<= 2048", "<= 2048\n  - a % 100 == b % 100 == 0\n  - c % 7 == 0");
  const Instance instance = load();
  const std::vector<Point> points = proposals(instance, "random", 1, 200);
  EXPECT_EQ(std::set(points.begin(), points.end()).size(), 200);
  for (const Point& point : points) EXPECT_FALSE(instance.why_excluded(instance.config_at(point)));
}

TEST(Sampling, ClearLosersStopEarlyAndContendersGoOn) {
  const auto samples_taken = [](double time_ms) {
    std::vector<double> samples;
    while (needs_more_samples(samples, 1.0, false)) samples.push_back(time_ms);
    return samples.size();
  };
  EXPECT_EQ(samples_taken(100), 1);
  EXPECT_EQ(samples_taken(2), 2);
  EXPECT_EQ(samples_taken(1.01), 15);
  EXPECT_EQ(median({9, 1, 2, 4}), 3);
}

TEST(Sampling, ALongKernelIsSettledOnceItsTimingsAgree) {
  const auto settled = [](double first_ms, const std::vector<double>& samples) {
    return is_settled(first_ms, samples, 10.0);
  };
  EXPECT_TRUE(settled(12.1, {12}));
  EXPECT_TRUE(settled(8, {8}));
  EXPECT_FALSE(settled(14, {12}));
  EXPECT_TRUE(settled(14, {12, 12.1}));
  EXPECT_FALSE(settled(12, {14, 12})) << "a disturbed sample must be outvoted";
  EXPECT_FALSE(settled(10.2, {10.2, 10.2})) << "a close call";
  EXPECT_TRUE(settled(10.2, {10.2, 10.2, 10.25}));
  EXPECT_FALSE(settled(10.2, {10.2, 10.2, 10.5}));
  EXPECT_FALSE(settled(0.5, {0.5, 0.5, 0.5})) << "short kernels are cheap to sample";
  EXPECT_TRUE(is_settled(200, std::vector{200.0}, std::nullopt));
}

TEST(Sampling, AShortKernelIsSettledByFiveSamplesThatAgree) {
  const std::vector agreeing{0.5, 0.502, 0.5, 0.501, 0.504};
  EXPECT_TRUE(is_settled(0.6, agreeing, 0.5));
  EXPECT_FALSE(is_settled(0.6, std::vector{0.5, 0.502, 0.5, 0.501, 0.51}, 0.5));
  EXPECT_FALSE(is_settled(0.6, agreeing, std::nullopt)) << "the first sets the bar for the rest";
}

TEST(Sampling, AFirstLaunchNearTheBestGetsTheBestsBatchLength) {
  EXPECT_EQ(expected_from_first_launch(0.012, 0.002), 0.002);
  EXPECT_EQ(expected_from_first_launch(0.012, 0.1), 0.012);
  EXPECT_EQ(expected_from_first_launch(0.1, 0.002), 0.1);
  EXPECT_EQ(expected_from_first_launch(0.012, std::nullopt), 0.012);
}

TEST(Sampling, AVeryLongFirstLaunchSufficesUnlessItMayLead) {
  EXPECT_TRUE(first_launch_suffices(600, std::nullopt));
  EXPECT_TRUE(first_launch_suffices(600, 500.0));
  EXPECT_FALSE(first_launch_suffices(600, 570.0));
  EXPECT_FALSE(first_launch_suffices(600, 900.0));
  EXPECT_FALSE(first_launch_suffices(100, std::nullopt));
}

TEST(Budgets, AreCountsOrTimes) {
  EXPECT_EQ(parse_budget("200").candidates, 200U);
  EXPECT_EQ(parse_budget("90s").seconds, 90);
  EXPECT_EQ(parse_budget("1.5m").seconds, 90);
  EXPECT_EQ(parse_budget("2h").seconds, 7200);
  for (const char* bad : {"", "0", "-3", "2.5", "s", "0s", "10 days"}) {
    EXPECT_THAT(mistake_in([&] { parse_budget(bad); }), HasSubstr("is no budget")) << bad;
  }
}

}  // namespace
}  // namespace warptune::test
