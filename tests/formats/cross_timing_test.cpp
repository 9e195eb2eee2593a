#include <nlohmann/json.hpp>

#include "tests/support/device_test.hpp"
#include "tests/support/recorded.hpp"

namespace warptune::test {
namespace {

/// This device has tuned the default alone. Another's winner is a configuration that it never met.
class CrossTimings : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped()) return;
    write_kernel("out[i] = in[i] * (tile == 2 ? 3 : 2) + block * 0;");
    write_space("block: [32, 64, 128], tile: [1, 2]");
    tune({"--budget", "1"});
  }

  [[nodiscard]] Exit diff_with(const Timed& winner, const std::string& option) const {
    project.write("other.json",
                  kernel_tuner_file("Other", {{32, 1, "9.0"}, winner}, "k", "[1000]"));
    return project.run(
        {"warptune", "diff", "--json", project.path("other.json"), device.selector(), option});
  }

  static Json state_of_extra_finalist(const Exit& exit) {
    EXPECT_EQ(exit.status, 0) << exit.err;
    return Json::parse(exit.out).at("comparisons").at(0).at("transfer_states")[0][1];
  }
};

TEST_P(CrossTimings, MeasureFillsTheHoleAndTriesNothingElse) {
  EXPECT_EQ(state_of_extra_finalist(diff_with({128, 1, "1.0"}, "--space=example")), "not_measured");
  EXPECT_THAT(state_of_extra_finalist(diff_with({128, 1, "1.0"}, "--measure")),
              ::testing::AnyOf("ok", "within_noise"));
  EXPECT_EQ(tune({"--budget", "1"})["measured"], 0);
  EXPECT_EQ(statuses_of(tune({"--budget", "1"})), "32,1:ok 128,1:ok");
}

TEST_P(CrossTimings, MeasureNeedsNoEarlierTuning) {
  fs::remove_all(project.cache());
  project.write("other.json", kernel_tuner_file("Other", {{128, 1, "1.0"}}, "k", "[512, 1]"));
  const Exit exit = project.run({"warptune", "diff", "--json", "--measure", project.space(),
                                 project.path("other.json"), device.selector()});
  EXPECT_THAT(state_of_extra_finalist(exit), ::testing::AnyOf("ok", "within_noise"));
  EXPECT_EQ(query({"--problem", "n=512"})["match"], "exact");
}

TEST_P(CrossTimings, AnExtraFinalistIsVerifiedAsAnyCandidateIs) {
  EXPECT_EQ(state_of_extra_finalist(diff_with({64, 2, "1.0"}, "--measure")), "wrong_result");
}

TEST_P(CrossTimings, AnExtraFinalistThatTheSpaceLacksStaysMissing) {
  const Exit exit = diff_with({256, 1, "1.0"}, "--measure");
  EXPECT_EQ(state_of_extra_finalist(exit), "not_measured");
  EXPECT_THAT(exit.err, HasSubstr("the winner of Other cannot run"));
}

TEST_P(CrossTimings, NothingIsMeasuredForAnEditedKernel) {
  project.edit("kernel.cu", "? 3", "? 4");
  const Exit exit = diff_with({128, 1, "1.0"}, "--measure");
  EXPECT_EQ(state_of_extra_finalist(exit), "not_measured");
  EXPECT_THAT(exit.err, HasSubstr("source kernel.cu changed"));
}

TEST_P(CrossTimings, TwoCachesDiffByProblemAndNameWhatChanged) {
  fs::copy(project.cache(), project.path("before"), fs::copy_options::recursive);
  project.edit("kernel.cu", "? 3", "? 4");
  tune({"--budget", "1", "--problem", "n=1000", "--problem", "n=2000"});
  const Json found =
      Json::parse(
          project.run({"warptune", "diff", "--json", project.path("before"), project.cache()}).out)
          .at("comparisons");
  ASSERT_EQ(found.size(), 2);
  EXPECT_THAT(found[0]["notes"].dump(), HasSubstr("source kernel.cu changed"));
  EXPECT_EQ(found[1]["problem"], (Json{{"n", 2000}}));
  EXPECT_EQ(found[1]["best"][0]["time_ms"], nullptr);
  const Exit check = project.run(
      {"warptune", "diff", project.cache(), project.path("before"), "--fail-above", "100000%"});
  EXPECT_EQ(check.status, 1);
  EXPECT_THAT(check.err, HasSubstr("example for n=2000: before has no result"));
}

TEST_P(CrossTimings, TheLauncherNeverTakesAnImportedWinner) {
  project.write("other.json",
                kernel_tuner_file(device.name, {{128, 1, "0.000001"}}, "k", "[1000]"));
  ASSERT_EQ(
      project.run({"warptune", "import", project.path("other.json"), "--space", project.space()})
          .status,
      0);
  EXPECT_EQ(query()["config"]["block"], 32);
}

WARPTUNE_ON_ALL_DEVICES(CrossTimings);

}  // namespace
}  // namespace warptune::test
