// `warptune replay`, with warm starts and users' strategies.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <random>
#include <set>

#include "tests/support/project.hpp"

namespace warptune::test {
namespace {

class Replaying : public ::testing::Test {
 protected:
  /// A Kernel Tuner cache file over x and y from 1 to `side`. Each takes 3 s to compile and 1 s
  /// to time.
  void record(const std::string& file, int side, const std::function<Json(int, int)>& time) const {
    std::string entries;
    for (int x = 1; x <= side; ++x) {
      for (int y = 1; y <= side; ++y) {
        entries += fmt::format(
            R"({0}"{1},{2}": {{"x": {1}, "y": {2}, "time": {3}, "compile_time": 3000,
                              "benchmark_time": 1000}})",
            entries.empty() ? "" : ",", x, y, time(x, y).dump());
      }
    }
    project.write(file,
                  fmt::format(R"({{"tune_params_keys": ["x", "y"], "cache": {{{}}}}})", entries));
  }

  [[nodiscard]] Exit try_replay(const std::vector<std::string>& options) const {
    std::vector<std::string> command{"warptune", "replay", project.path("here.json")};
    command.insert(command.end(), options.begin(), options.end());
    return project.run(command);
  }
  [[nodiscard]] Json replay(std::vector<std::string> options) const {
    options.emplace_back("--json");
    const Exit exit = try_replay(options);
    EXPECT_EQ(exit.status, 0) << exit.err;
    return Json::parse(exit.out);
  }

  static double final_quality(const Json& json) { return json["by_evaluations"].back()["mean"]; }
  static std::string library(const std::string& name) {
    return program("../lib/lib" + name + ".so");
  }
  static double slope(int x, int y) { return 1 + std::abs(x - 7) + std::abs(y - 27); }
  /// Without any pattern, so that only a prior can tell where the best is.
  static double scatter(int x, int y) {
    return 1 + std::sqrt(static_cast<double>(std::mt19937(100 * x + y)() % 10'000));
  }

  Project project;
};

TEST_F(Replaying, AFailureCostsAnEvaluationAndTheQualityFollowsTheBestSoFar) {
  const Json times{"InvalidConfig", 8.0, "CompilationFailedConfig", 2.0};
  record("here.json", 2, [&](int x, int y) { return times[2 * x + y - 3]; });
  const Json json = replay({"--strategy", "brute_force", "--budget", "3"});
  EXPECT_EQ(json["trials"].dump(), R"([["1,1","1,2","2,1"]])");
  EXPECT_EQ(final_quality(json), 0.25);
  EXPECT_EQ(json["optimum"]["config"].dump(), R"({"x":2,"y":2})");
  EXPECT_TRUE(json["within_2_percent"]["evaluations"].is_null());
  EXPECT_THAT(try_replay({"--strategy", "exhaustive"}).out,
              HasSubstr("1 of 1 came within 2%, the median after 4 evaluations and 16.0 s"));
}

TEST_F(Replaying, JobsCompileSideBySideAndShareOneDevice) {
  record("here.json", 10, slope);
  const auto seconds_for_ten = [&](const char* jobs) {
    return replay({"--budget", "10", "--jobs", jobs})["by_seconds"].back()["seconds"];
  };
  EXPECT_EQ(seconds_for_ten("1"), 10 * (3 + 1));
  EXPECT_EQ(seconds_for_ten("16"), 3 + 10 * 1);
  EXPECT_EQ(replay({"--budget", "1m"})["trials"][0].size(), 15);
}

TEST_F(Replaying, TheTableOfSecondsStartsAtTheFirstResultAndKeepsItsEndApart) {
  project.write("here.json", R"({"tune_params_keys": ["z"],
                                 "cache": {"1": {"z": 1, "time": 1, "compile_time": 1250}}})");
  const std::string text = try_replay({}).out;
  EXPECT_THAT(text, HasSubstr(" 1.250  1.000"));
  EXPECT_THAT(text, ::testing::Not(HasSubstr("0.000")));
}

TEST_F(Replaying, EachRepeatTakesTheNextSeed) {
  record("here.json", 30, slope);
  const Json trials = replay({"--budget", "12", "--repeats", "2", "--seed", "5"})["trials"];
  EXPECT_NE(trials[0], trials[1]);
  EXPECT_EQ(trials[1], replay({"--budget", "12", "--seed", "6"})["trials"][0]);
}

TEST_F(Replaying, AStrategySeesOnlyTheResultsThatItAskedFor) {
  record("here.json", 30, slope);
  const Json trials = replay({"--budget", "20"})["trials"];
  const auto asked = trials[0].get<std::set<std::string>>();
  record("here.json", 30, [&](int x, int y) {
    return asked.contains(fmt::format("{},{}", x, y)) ? slope(x, y) : scatter(x, y) / 1000;
  });
  EXPECT_EQ(replay({"--budget", "20"})["trials"], trials);
}

TEST_F(Replaying, APriorThatPredictsIsFollowedEvenBesideOneThatMisleads) {
  record("here.json", 30, scatter);
  record("like.json", 30, [](int x, int y) { return 3 * scatter(x, y) + slope(x, y) / 10; });
  record("unlike.json", 30, [](int x, int y) { return scatter(y + 50, x); });
  const std::vector<std::string> cold{"--budget", "10", "--repeats", "5"};
  std::vector<std::string> warm = cold;
  for (const char* file : {"unlike.json", "like.json"})
    warm.insert(warm.end(), {"--warm-start", project.path(file)});
  EXPECT_LT(final_quality(replay(cold)), 0.5);
  EXPECT_EQ(final_quality(replay(warm)), 1);
}

TEST_F(Replaying, APriorAlsoOrdersASearchOfEverything) {
  record("here.json", 20, scatter);
  const Json json = replay({"--repeats", "5", "--warm-start", project.path("here.json")});
  EXPECT_EQ(json["trials"][0].size(), 400);
  EXPECT_LE(json["within_2_percent"]["evaluations"], 5);
}

TEST_F(Replaying, APriorThatIsWrongIsOverruled) {
  record("here.json", 30, slope);
  record("reversed.json", 30, [](int x, int y) { return 1 / slope(x, y); });
  EXPECT_EQ(final_quality(replay({"--budget", "40", "--repeats", "3", "--warm-start",
                                  project.path("reversed.json")})),
            1);
}

TEST_F(Replaying, AUsersStrategyRunsAndIsHeldToTheInterface) {
  record("here.json", 30, slope);
  const Json climbed = replay({"--strategy", library("hill_climb"), "--jobs", "3"});
  EXPECT_EQ(final_quality(climbed), 1);
  EXPECT_LT(climbed["trials"][0].size(), 300);

  const std::vector<std::pair<int, std::string>> faults{{2, "was tried before"},
                                                        {2, "has an index past"},
                                                        {1, "failed: out of ideas"},
                                                        {2, "is not one index for each"}};
  for (std::size_t seed = 0; seed < faults.size(); ++seed) {
    const Exit exit =
        try_replay({"--strategy", library("faulty_strategy"), "--seed", std::to_string(seed)});
    EXPECT_EQ(exit.status, faults[seed].first);
    EXPECT_THAT(exit.err, HasSubstr(faults[seed].second));
  }
}

TEST_F(Replaying, BadInputEndsWithStatus2AndItsCause) {
  const auto expect_refused = [&](const std::vector<std::string>& options, const char* cause) {
    const Exit exit = try_replay(options);
    EXPECT_EQ(exit.status, 2) << cause;
    EXPECT_THAT(exit.err, HasSubstr(cause));
  };
  expect_refused({}, "here.json");
  record("here.json", 2, [](int, int) { return "RuntimeFailedConfig"; });
  expect_refused({}, "has no valid result among its 4 entries");
  record("here.json", 2, slope);
  expect_refused({"--strategy", "simulated_anealing"}, "Did you mean 'simulated_annealing'?");
  expect_refused({"--strategy", "./missing.so"}, "there is no strategy library");
  expect_refused({"--strategy", project.path("here.json")}, "cannot load the strategy");
  expect_refused({"--budget", "0"}, "is no budget");
  expect_refused({"--repeats", "0"}, "--repeats");
  project.write("other.json",
                R"({"tune_params_keys": ["z"], "cache": {"1": {"z": 1, "time": 1}}})");
  expect_refused({"--warm-start", project.path("other.json")}, "other.json cannot guide");
  expect_refused({"--warm-start", project.path("")}, "holds no results");
  fs::copy_file(project.path("other.json"), project.path("here.json"),
                fs::copy_options::overwrite_existing);
  expect_refused({"--budget", "5s"}, "Give the budget as a count");
}

TEST_F(Replaying, AutoComesNearTheOptimumOfARecordedConvolution) {
  const auto data = environment_variable("WARPTUNE_TEST_DATA");
  if (!data) GTEST_SKIP() << "skipped: WARPTUNE_TEST_DATA does not name the recorded data";
  fs::create_symlink(fs::absolute(*data) / "recorded/convolution-A4000.json.gz",
                     project.path("here.json"));
  const Json json = replay({"--budget", "60", "--repeats", "5"});
  EXPECT_EQ(json["entries"], 4362);
  EXPECT_GT(final_quality(json), 0.93);  // Random search gives about 0.7.
}

}  // namespace
}  // namespace warptune::test
