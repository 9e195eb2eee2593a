// These rank real times, so CTest runs them with nothing beside them. The margins are wide: they
// test which candidate wins, not how fast anything is.

#include <cmath>

#include "core/support/text.hpp"
#include "tests/support/device_test.hpp"
#include "tuner/run/tuning_run.hpp"

namespace warptune::test {
namespace {

/// Passes a real device's results on, with their times changed.
class Distorted final : public Evaluator {
 public:
  using Change = std::function<double(const Settings&, double)>;
  Distorted(Evaluator& real, Change change) : real_(real), change_(std::move(change)) {}

  [[nodiscard]] std::size_t capacity() const override { return real_.capacity(); }
  void submit(const Settings& config) override { real_.submit(config); }
  void abandon() override { real_.abandon(); }
  std::optional<Result> collect(std::optional<double> /*best_cost*/) override {
    auto result = real_.collect(std::nullopt);
    return result ? std::optional(distort(*result)) : std::nullopt;
  }
  Result retime(const Settings& config, double typical_ms) override {
    return distort(real_.retime(config, typical_ms));
  }

 private:
  Result distort(Result result) {
    result.time_ms = change_(result.config, result.time_ms);
    result.samples_ms = {result.time_ms};
    return result;
  }

  Evaluator& real_;
  Change change_;
};

class Timing : public DeviceTest {
 protected:
  /// One thread does `work` units of dependent arithmetic, each about a microsecond on a GPU.
  /// A CPU runtime takes tens of microseconds to start a kernel, so its unit is far longer.
  void write_busy_space(const std::string& parameters) const {
    write_kernel(R"(float x = in[0];
      if (i == 0) for (int k = 0; k < in[1]; ++k) x = x * 0.5f + 0.25f;
      out[i] = x;)");
    project.edit("kernel.cu", "k < in[1]", device.is_cpu ? "k < work * 100000" : "k < work * 400");
    write_space(parameters);
  }

  TuningOutcome tune_distorted(const Distorted::Change& change) {
    TuningOptions options;
    options.strategy = "exhaustive";
    options.workers = {program("warptune"), 2};
    TuningObserver silent;
    return warptune::tune(
        TuningJob({load_space(project.space()), device, {}}), CacheLayout(project.cache()), options,
        silent, [&](Evaluator& real) { return std::make_unique<Distorted>(real, change); });
  }
};

TEST_P(Timing, KernelsOfFourAndSixMicrosecondsRankRightlyWithoutLaunchCost) {
  write_busy_space("work: [6, 4]");
  const Json run = tune();
  EXPECT_EQ(run["best"]["config"]["work"], 4);
  EXPECT_TRUE(run["ties"].empty());
  // With five microseconds of launch cost in both, the ratio would be 1.22.
  EXPECT_GT(run["speedup"], GetParam() == Target::cuda ? 1.28 : 1.15) << run;
}

TEST_P(Timing, ALaterProblemIsTimedLikeTheFirst) {
  if (GetParam() != Target::cuda) GTEST_SKIP() << "skipped: only CUDA's times repeat this closely";
  write_kernel("out[i] = in[i];");
  write_space("unused: [0]");
  project.edit("space.yaml", "n: [1000]", "n: [1000], turn: [1, 2]");
  const Json runs = Json::parse(warptune({"tune", "--json"}).out).at("runs");
  const double first_ms = runs.at(0)["best"]["time_ms"];
  EXPECT_EQ(runs.at(1)["measured"], 1);
  EXPECT_NEAR(runs.at(1)["best"]["time_ms"], first_ms, 0.06 * first_ms);
}

TEST_P(Timing, AClockThatSlowsDownDoesNotHandTheWinToWhoeverCameFirst) {
  write_busy_space("work: [13, 14, 12, 10]");
  double slowdown = 1;
  const TuningOutcome outcome = tune_distorted([&](const Settings&, double time_ms) {
    slowdown *= slowdown < 1.7 ? 1.2 : 1.002;
    return time_ms * slowdown;
  });
  ASSERT_EQ(outcome.error, "");
  EXPECT_EQ(outcome.ranking[0].config.describe(), "work=10");
  EXPECT_EQ(query()["config"]["work"], 10);
}

TEST_P(Timing, ATimeOfZeroOrNanNeverWinsAndTheFilesStayValid) {
  write_busy_space("work: [3, 1, 2]");
  const TuningOutcome outcome = tune_distorted([](const Settings& config, double time_ms) {
    const Value work = *config.find("work");
    return work == Value(3) ? time_ms : std::sqrt(work == Value(1) ? 0.0 : -time_ms);
  });
  const Json run = tune();
  EXPECT_EQ(run["reused"], 3);
  EXPECT_EQ(statuses_of(run), "3:ok 1:launch_error 2:launch_error");
  EXPECT_EQ(run["best"]["config"]["work"], 3);
}

TEST_P(Timing, ATieIsReportedAndTheStoredWinnerStays) {
  write_busy_space("work: [10], twin: [b]");
  tune();
  project.edit("space.yaml", "[b]", "[a, b, c]");
  const Exit exit = warptune({"tune"});
  EXPECT_THAT(exit.out, AllOf(HasSubstr("with the winner"), HasSubstr("the stored winner stays")));
  EXPECT_EQ(query()["config"]["twin"], "b");
}

TEST_P(Timing, ACandidateAHundredTimesSlowerGetsOneSample) {
  write_busy_space("work: [10, 1000]");
  const Json results = results_of(tune({"--strategy", "exhaustive", "--jobs", "1"}));
  EXPECT_EQ(results["1000"]["times"].size(), 1);
  EXPECT_GE(results["10"]["times"].size(), 3);
}

TEST_P(Timing, AnObjectiveThatIsNotProportionalToTimeGetsEverySample) {
  write_busy_space(R"(work: "[2, 3] if device.is_cpu else [2000, 3000]")");
  project.edit("space.yaml", "arguments:",
               "metrics: {square: time_ms ** 2}\nobjective: {minimise: square}\narguments:");
  const fs::path results = tune()["results_file"].get<std::string>();
  // The results file has the finals' samples in place of the search's.
  const std::string journal = read_file(list_folder(results.parent_path() / "journal").at(0));
  std::vector<std::size_t> counts;
  for (const std::string& line : split(journal, '\n')) {
    if (line.starts_with(R"({"result")"))
      counts.push_back(Json::parse(line)["result"]["samples_ms"].size());
  }
  EXPECT_THAT(counts, ::testing::ElementsAre(15, 15));
}

TEST_P(Timing, RestoringAnInPlaceBufferIsNotTimed) {
  write_kernel("out[i] += 1;");
  write_space("variant: [0]");
  project.edit("space.yaml", "size: n, access: write",
               "size: 2**24 if device.is_cpu else 2**28, access: read_write");
  const Json entry = results_of(tune())["0"];
  // Fifteen samples took that long in all, nearly all of it for restoring.
  EXPECT_LT(entry["time"].get<double>() * 5, entry["benchmark_time"].get<double>() / 15) << entry;
}

TEST_P(Timing, AColdCacheIsAnotherTimingMethod) {
  // Each load waits for the one before, so the time is that of a thousand hits or misses.
  write_kernel(R"(float x = 0;
    if (i == 0) for (int k = 0; k < 1000; ++k) x = in[64 * k + (int)x];
    out[i] = x;)");
  write_space("variant: [0]");
  project.edit("space.yaml", "size: n, fill", "size: 64 * n, fill");
  const Json warm = tune();
  const Json cold = tune({"--l2", "cold"});
  EXPECT_EQ(std::pair(cold["measured"], cold["compiled"]), std::pair(Json(1), Json(0)));
  EXPECT_THAT(query()["reason"], HasSubstr("timing method changed from cold L2"));
  EXPECT_TRUE(device.is_cpu ||
              cold["best"]["time_ms"] > 1.2 * warm["best"]["time_ms"].get<double>())
      << warm << cold;
  EXPECT_EQ(tune()["reused"], 1);
  EXPECT_EQ(query()["retune"], false);
}

WARPTUNE_ON_ALL_DEVICES(Timing);

}  // namespace
}  // namespace warptune::test
