#include <nlohmann/json.hpp>

#include "tests/support/device_test.hpp"
#include "tests/support/recorded.hpp"
#include "tuner/results/result_file.hpp"

namespace warptune::test {
namespace {

using ::testing::ContainsRegex;

/// Two devices. On the old one the block size decides, and on the new one the tile.
class Diffing : public ::testing::Test {
 protected:
  Diffing() {
    project.write("old.json", kernel_tuner_file("Old GPU", {{32, 1, "8.0"},
                                                            {32, 2, "8.8"},
                                                            {64, 1, "4.0"},
                                                            {64, 2, "4.4"},
                                                            {128, 1, "16.0"},
                                                            {128, 2, "17.6"}}));
    project.write("new.json", kernel_tuner_file("New GPU", {{32, 1, "4.0"},
                                                            {32, 2, "1.2"},
                                                            {64, 1, "4.0"},
                                                            {64, 2, "1.1"},
                                                            {128, 1, "4.0"},
                                                            {128, 2, "1.0"}}));
  }

  /// A word that names a file of the project becomes its path.
  [[nodiscard]] Exit run(std::vector<std::string> words) const {
    for (std::string& word : words) {
      if (fs::exists(project.path(word))) word = project.path(word);
    }
    words.insert(words.begin(), "warptune");
    return project.run(words);
  }

  [[nodiscard]] Json diff(std::vector<std::string> words) const {
    words.insert(words.begin(), {"diff", "--json"});
    const Exit exit = run(words);
    EXPECT_EQ(exit.status, 0) << exit.err;
    return Json::parse(exit.out);
  }

  [[nodiscard]] Json comparison(const std::vector<std::string>& words) const {
    return diff(words).at("comparisons").at(0);
  }

  Project project;
};

TEST_F(Diffing, GivesWinnersSpeedsAndTransfers) {
  const Json found = comparison({"old.json", "new.json"});
  EXPECT_EQ(found["space"], "blur");
  EXPECT_EQ(found["best"][0]["config"], (Json{{"block", 64}, {"tile", 1}}));
  EXPECT_EQ(found["best"][1]["time_ms"], 1.0);
  EXPECT_EQ(found["best"][1]["speed"], 4.0);
  EXPECT_EQ(found["transfer"], (Json{{1.0, 1.0 / 4.0}, {4.0 / 17.6, 1.0}}));
}

TEST_F(Diffing, TheBestForAllNeedBeNobodysWinner) {
  const Json portable = comparison({"old.json", "new.json"})["portable"];
  EXPECT_EQ(portable["config"], (Json{{"block", 64}, {"tile", 2}}));
  EXPECT_EQ(portable["shares"], (Json{4.0 / 4.4, 1.0 / 1.1}));
  EXPECT_EQ(portable["candidates"], 6);
}

TEST_F(Diffing, TellsWhichParameterMattersWhereAndWhatMoved) {
  const Json parameters = comparison({"old.json", "new.json"})["parameters"];
  EXPECT_GT(parameters[0]["importance"][0], 0.9);
  EXPECT_LT(parameters[0]["importance"][1], 0.1);
  EXPECT_GT(parameters[1]["importance"][1], 0.9);
  EXPECT_EQ(parameters[0]["best_values"], Json::parse("[[64], [128]]"));
  EXPECT_EQ(parameters[0]["best_values_moved"], true);
}

TEST_F(Diffing, ADifferenceWithinNoiseIsSaidToBeSo) {
  const std::string shaky = R"(, "times": [3.0, 3.5, 4.0, 4.1, 4.5, 5.0, 5.2])";
  project.write("again.json",
                kernel_tuner_file("Old GPU", {{32, 1, "4.1", shaky}, {64, 1, "4.2", shaky}}));
  const Json found = comparison({"old.json", "again.json"});
  EXPECT_EQ(found["best"][1]["speed_within_noise"], true);
  EXPECT_EQ(found["transfer_states"][0][1], "within_noise");
  EXPECT_EQ(found["transfer_states"][1][0], "ok");
  EXPECT_EQ(found["parameters"][0]["winners_differ"], true);
  EXPECT_EQ(found["parameters"][0]["best_values_moved"], false);
  EXPECT_THAT(run({"diff", "old.json", "again.json"}).out,
              ContainsRegex("old.json +100.0% +~97.6%"));
}

// Scenario 32.
TEST_F(Diffing, WhatOneDeviceDidNotMeasureIsShownAsMissing) {
  project.write("part.json", kernel_tuner_file("New GPU", {{32, 2, "1.2"}, {128, 2, "1.0"}}));
  project.write("fails.json", kernel_tuner_file("Odd GPU", {{64, 1, R"("CompilationFailedConfig")"},
                                                            {128, 1, "3.0"}}));
  const Json found = comparison({"old.json", "part.json", "fails.json"});
  EXPECT_EQ(found["transfer"][0], (Json{1.0, nullptr, nullptr}));
  EXPECT_EQ(found["transfer_states"][0], (Json{"ok", "not_measured", "compile_error"}));
  EXPECT_EQ(found["portable"], nullptr);
  EXPECT_EQ(comparison({"old.json", "part.json"})["parameters"][1]["importance"][1], nullptr);
  EXPECT_THAT(run({"diff", "old.json", "part.json", "fails.json"}).out,
              ContainsRegex("Old GPU +100.0% +not measured +compile_error"));
  EXPECT_THAT(run({"diff", "old.json", "part.json", "--markdown"}).out,
              HasSubstr("| Old GPU | 100.0% | not measured |"));
}

TEST_F(Diffing, ADeviceWithoutAValidResultHasNoWinner) {
  project.write("none.json", kernel_tuner_file("Odd GPU", {{64, 1, R"("RuntimeFailedConfig")"}}));
  const Json found = comparison({"none.json", "old.json"});
  EXPECT_EQ(found["best"][0]["time_ms"], nullptr);
  EXPECT_EQ(found["transfer"], Json::parse("[[null, null], [null, 1.0]]"));
  EXPECT_THAT(run({"diff", "none.json", "old.json", "--html", project.path("page.html")}).out,
              HasSubstr("none valid"));
}

TEST_F(Diffing, EachArgumentIsAColumnEvenOfTheSameDevice) {
  const Json found = diff({"new.json", "old.json", "new.json"});
  EXPECT_EQ(found["devices"], (Json{"New GPU", "Old GPU", "New GPU"}));
  EXPECT_EQ(found["comparisons"][0]["transfer"][0], (Json{1.0, 4.0 / 17.6, 1.0}));
}

TEST_F(Diffing, ParametersMayStandInAnotherOrder) {
  project.edit("new.json", R"(["block", "tile"])", R"(["tile", "block"])");
  EXPECT_EQ(comparison({"old.json", "new.json"})["transfer"][0][1], 0.25);
}

TEST_F(Diffing, FilesOfTwoProblemsAreComparedWithANote) {
  project.edit("new.json", "[4096]", "[512]");
  EXPECT_THAT(comparison({"old.json", "new.json"})["notes"].dump(),
              HasSubstr("size_x=512, not size_x=4096"));
}

TEST_F(Diffing, FailAboveIsARegressionCheck) {
  project.write("after.json", kernel_tuner_file("Old GPU", {{64, 1, "4.3"}}));
  const Exit slower = run({"diff", "old.json", "after.json", "--fail-above", "5%"});
  EXPECT_EQ(slower.status, 1);
  EXPECT_THAT(slower.err, HasSubstr("after.json takes 7.5% longer than old.json"));
  EXPECT_EQ(run({"diff", "old.json", "after.json", "--fail-above", "7.5%"}).status, 0);
  EXPECT_EQ(run({"diff", "after.json", "old.json", "--fail-above", "0%"}).status, 0);
  project.edit("after.json", "4.3", R"("RuntimeFailedConfig")");
  EXPECT_EQ(run({"diff", "old.json", "after.json", "--fail-above", "50%"}).status, 1);
  EXPECT_EQ(run({"diff", "after.json", "old.json", "--fail-above", "50%"}).status, 2);
  EXPECT_THAT(run({"diff", "old.json", "new.json", "--fail-above", "0.05"}).err,
              HasSubstr("such as 5%"));
}

TEST_F(Diffing, ACheckThatComparesNothingDoesNotPass) {
  EXPECT_EQ(run({"diff", "new.json", "old.json", "--fail-above", ""}).status, 2);
  project.edit("new.json", "[4096]", "[512]");
  const Exit smaller = run({"diff", "old.json", "new.json", "--fail-above", "5%"});
  EXPECT_EQ(smaller.status, 1);
  EXPECT_THAT(smaller.err, HasSubstr("cannot be checked: the problem is size_x=512"));
}

TEST_F(Diffing, OneWildSampleMakesAMeanNoisy) {
  project.write(
      "wild.json",
      kernel_tuner_file("Old GPU", {{64, 1, "4.4", R"(, "times": [4, 4, 4, 4, 4, 4, 6.8])"}}));
  EXPECT_EQ(comparison({"old.json", "wild.json"})["best"][1]["speed_within_noise"], true);
}

TEST_F(Diffing, AKernelThatGainedAParameterStillHasASpeed) {
  project.write("more.json", R"({"kernel_name": "blur", "tune_params_keys": ["pad"],
      "cache": {"0": {"pad": 0, "time": 2.0}, "1": {"pad": 1, "time": 3.0}}})");
  const Json found = comparison({"old.json", "more.json"});
  EXPECT_EQ(found["best"][1]["speed"], 2.0);
  EXPECT_EQ(found["transfer"], Json::parse("[[1.0, null], [null, 1.0]]"));
}

TEST_F(Diffing, APageNeverReplacesResults) {
  const std::string before = read_file(project.path("old.json"));
  EXPECT_EQ(run({"diff", "--html", "old.json", "new.json", "new.json"}).status, 2);
  EXPECT_EQ(run({"report", "old.json", "-o", "old.json"}).status, 2);
  EXPECT_EQ(read_file(project.path("old.json")), before);
}

TEST_F(Diffing, OfSeveralImportsTheLatestMeasuredCounts) {
  for (const int day : {2, 5, 1, 4, 3}) {
    project.write(
        "run.json",
        kernel_tuner_file("New GPU", {{32, 1, std::to_string(day),
                                       fmt::format(R"(, "timestamp": "2024-01-0{}")", day)}}));
    ASSERT_EQ(run({"import", "run.json"}).status, 0);
  }
  EXPECT_EQ(comparison({"old.json", "New GPU"})["best"][1]["time_ms"], 5.0);
}

TEST_F(Diffing, ExportWarnsOfAWinnerThatIsNotTheSources) {
  project.edit("old.json", R"("objective": "time")", R"("objective": "energy")");
  const Exit exit = run({"export", "old.json", "--format", "header"});
  EXPECT_THAT(exit.err, HasSubstr("tuned for energy"));
  EXPECT_THAT(exit.out, HasSubstr("// not verified"));
  EXPECT_EQ(run({"export", "old.json", "-o", project.path("out.csv")}).status, 2);
}

TEST_F(Diffing, BadArgumentsAreNamed) {
  project.write(
      "other.json",
      R"({"kernel_name": "sort", "tune_params_keys": ["radix"], "cache": {"2": {"radix": 2, "time": 1.0}}})");
  const auto refusal = [&](const std::vector<std::string>& words) {
    const Exit exit = run(words);
    EXPECT_EQ(exit.status, 2) << exit.out;
    return exit.err;
  };
  EXPECT_THAT(refusal({"diff", "old.json"}), HasSubstr("two or more"));
  EXPECT_THAT(refusal({"diff", "old.json", "absent.json"}), HasSubstr("'absent.json' is no file"));
  EXPECT_THAT(refusal({"diff", "old.json", "other.json"}), HasSubstr("no kernel in common"));
  EXPECT_THAT(refusal({"diff", "old.json", "new.json", "--space", "blurr"}),
              HasSubstr("blur for size_x=4096"));
  EXPECT_THAT(refusal({"diff", "old.json", "new.json", "--measure"}),
              HasSubstr("device of this machine"));
}

TEST_F(Diffing, ANameCannotSteerTheTerminalOrBreakATable) {
  project.edit("new.json", "New GPU", R"(a|b<i>\u001b[2J\n)");
  EXPECT_THAT(run({"diff", "old.json", "new.json"}).out,
              AllOf(HasSubstr(R"(a|b<i>\x1b[2J\x0a)"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(run({"diff", "old.json", "new.json", "--markdown"}).out, HasSubstr(R"(| a\|b\<i\>)"));
}

TEST_F(Diffing, ImportedResultsServeADiffAndAreMarkedAsUnverified) {
  project.edit("new.json", "New GPU", "../../New GPU");
  ASSERT_EQ(run({"import", "old.json", "new.json"}).status, 0);
  EXPECT_THAT(run({"import", "old.json"}).out, HasSubstr("already had 6 results"));
  EXPECT_EQ(list_folder(project.cache()).size(), 2);
  const Json found = comparison({"Old GPU", "new"});
  EXPECT_EQ(found["transfer"], comparison({"old.json", "new.json"})["transfer"]);
  EXPECT_EQ(found["best"][0]["verified"], false);
  EXPECT_THAT(run({"diff"}).out, HasSubstr("imported, not verified"));
  EXPECT_THAT(run({"diff", "gpu", "old.json"}).err, HasSubstr("fits several devices"));
}

TEST_F(Diffing, AnImportWithOneBadFileStoresNothing) {
  project.write("bad.json", "[]");
  EXPECT_EQ(run({"import", "old.json", "bad.json"}).status, 2);
  EXPECT_THAT(list_folder(project.cache()), ::testing::IsEmpty());
}

TEST_F(Diffing, ExportConvertsAndTakesTheFormatFromTheName) {
  ASSERT_EQ(run({"export", "old.json", "--format", "t4", "-o", project.path("t4.json.gz")}).status,
            0);
  EXPECT_EQ(read_file(project.path("t4.json.gz"))[0], '\x1f');
  EXPECT_EQ(comparison({"t4.json.gz", "new.json"})["transfer"][1][0], 4.0 / 17.6);
  ASSERT_EQ(run({"export", "old.json", "new.json", "-o", project.path("blur.wisdom")}).status, 0);
  EXPECT_EQ(diff({"blur.wisdom"})["devices"], (Json{"Old GPU", "New GPU"}));

  EXPECT_THAT(run({"export", "old.json", "new.json"}).err, HasSubstr("name a folder"));
  ASSERT_EQ(run({"export", "old.json", "new.json", "-o", project.path("both/")}).status, 0);
  EXPECT_EQ(diff({"both"})["devices"].size(), 2);
  EXPECT_THAT(run({"export", "old.json", "--format", "wisdom", "-o", "old.json"}).err,
              HasSubstr("also a source"));
}

TEST_F(HubData, TheConvolutionTransfersOfA100AndA4000) {
  const Exit exit =
      project.run({"warptune", "diff", "--json", data / "recorded/convolution-A100.json.gz",
                   data / "recorded/convolution-A4000.json.gz"});
  const Json transfer = Json::parse(exit.out).at("comparisons").at(0).at("transfer");
  EXPECT_NEAR(transfer[0][1], 0.601, 0.0005);
  EXPECT_NEAR(transfer[1][0], 0.673, 0.0005);
}

}  // namespace
}  // namespace warptune::test
