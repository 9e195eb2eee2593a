// What `tune` says last of a recorded space.

#include "tuner/tools/record/advice.hpp"

#include "core/support/text.hpp"
#include "tests/record/recorded_spaces.hpp"

namespace warptune::test {
namespace {

class Advising : public RecordedSpaces {
 protected:
  /// The first is the default, and the last the winner. A time of 0 is a wrong result.
  void add_run(const Instance& tuned, const std::vector<std::pair<Settings, double>>& times) {
    runs.emplace_back(tuned, outcome_of(times));
  }

  static TuningOutcome outcome_of(const std::vector<std::pair<Settings, double>>& times) {
    TuningOutcome outcome;
    outcome.default_config = times[0].first;
    for (const auto& [config, ms] : times) {
      Result result = failed(config, ms > 0 ? Status::ok : Status::wrong_result, "");
      result.time_ms = ms;
      if (result.ok()) outcome.ranking.insert(outcome.ranking.begin(), as_finalist(result));
      outcome.known_results.add(std::move(result));
    }
    return outcome;
  }

  static Settings scaling(int block, int items, int cap = 0) {
    return {{{"block_size", block}, {"ITEMS", items}, {"register_cap", cap}}};
  }

  recorded::Runs runs;
};

TEST_F(Advising, TheGainIsWeighedByTheKernelsShareAndTheChangesAreExact) {
  // The kernel takes 1 of 4 microseconds.
  write("mixed", {"mixed", "scale=300"});
  add_run(instance("mixed"), {{{{{"TILE", 16}, {"register_cap", 0}}}, 2},
                              {{{{"TILE", 64}, {"register_cap", 48}}}, 1}});
  const recorded::Advice advice = recorded::advise(runs).value();
  EXPECT_DOUBLE_EQ(advice.application_gain(), 4 / 3.5);
  EXPECT_THAT(advice.changes, ::testing::ElementsAre("kernels.cu:4:14: change TILE from 16 to 64",
                                                     "compile with -maxrregcount=48",
                                                     "launch mixed with block 64 and grid 1"));
  EXPECT_THAT(advice_text(advice),
              AllOf(HasSubstr("kernel    2.00x"), HasSubstr("GPU time  1.14x")));
}

TEST_F(Advising, OneChangeServesAllSizesAndIsRightAtEach) {
  write("scale", {"scale=1000", "scale=5000", "graph=4000"});
  add_run(instance("scale", {{{"n", 5000}}}),
          {{scaling(128, 4), 4}, {scaling(256, 2), 2}, {scaling(64, 8), 1}});
  add_run(instance("scale", {{{"n", 1000}}}),
          {{scaling(128, 4), 1}, {scaling(64, 8), 0}, {scaling(256, 2), 1}});
  const recorded::Advice advice = recorded::advise(runs).value();
  EXPECT_THAT(advice.changes,
              ::testing::ElementsAre(
                  "launch scale<float, 2, true> with block 256 and grid (n + 511) / 512"));
  EXPECT_DOUBLE_EQ(advice.application_gain(), 10 / 7.5);
  EXPECT_THAT(advice_text(advice), HasSubstr("took a further 40.0%"));
}

TEST_F(Advising, WhatIsAdvisedGetsTheStrictChecksAtEverySize) {
  write("scale", {"scale=1000", "scale=5000"});
  add_run(instance("scale", {{{"n", 5000}}}),
          {{scaling(128, 4), 4}, {scaling(256, 2), 2}, {scaling(64, 8), 1}});
  add_run(instance("scale", {{{"n", 1000}}}),
          {{scaling(64, 8), 1}, {scaling(256, 2), 1}, {scaling(128, 4), 1}});
  runs[1].second.default_config = scaling(128, 4);
  runs[1].second.ranking.resize(1);
  EXPECT_THAT(recorded::advise(runs).value().cautions,
              ::testing::ElementsAre("At n=1000 the change has had only the quick check."));

  // The first choice fails them, and the second passes.
  int finals = 0;
  recorded::check_at_all_problems(
      runs, [&](const Instance& at, const std::vector<Settings>& entered) {
        EXPECT_EQ(at.problem().describe(), "n=1000");
        EXPECT_EQ(entered.back().key(), (++finals == 1 ? scaling(64, 8) : scaling(256, 2)).key());
        TuningOutcome outcome =
            outcome_of({{scaling(128, 4), 1}, {scaling(64, 8), 0}, {scaling(256, 2), 1}});
        if (finals == 1) outcome.ranking.erase(outcome.ranking.begin());
        return outcome;
      });
  EXPECT_EQ(finals, 2);
  const recorded::Advice advice = recorded::advise(runs).value();
  EXPECT_EQ(advice.config.key(), scaling(256, 2).key());
  EXPECT_THAT(advice.cautions, ::testing::IsEmpty());
}

TEST_F(Advising, LaunchesOfOneShapeWithOtherIntegersAreNamed) {
  record({"--kernel", "scale", "--source", source(), "--launches", "1"},
         {"scale=1024", "halve=1024", "scale=600", "scale=777"});
  add_run(instance("scale"), {{scaling(128, 4), 2}, {scaling(64, 4), 1}});
  EXPECT_THAT(recorded::advise(runs).value().cautions,
              ::testing::ElementsAre(HasSubstr("other arguments, such as n=600 or n=777. ")));
}

TEST_F(Advising, ALargerTileThatWasNeverPartlyFilledNeedsABoundsCheck) {
  const auto cautions_at = [&](const std::string& size) {
    write("scale", {"scale=" + size});
    runs.clear();
    add_run(instance("scale"), {{scaling(128, 4), 2}, {scaling(256, 4), 1}});
    return recorded::advise(runs).value().cautions;
  };
  EXPECT_THAT(cautions_at("2048"),
              ::testing::ElementsAre(HasSubstr("only where n is a multiple of 1024")));
  EXPECT_THAT(cautions_at("1536"), ::testing::IsEmpty());
}

TEST_F(Advising, CandidatesThatFailedAreNotSaidToBeSlower) {
  write("scale", {"scale=1000"});
  add_run(instance("scale"), {{scaling(128, 4), 1}, {scaling(64, 4), 0}, {scaling(256, 4), 0}});
  EXPECT_THAT(advice_text(recorded::advise(runs).value()),
              HasSubstr("2 of the 3 candidates failed"));
}

TEST_F(Advising, SharedMemoryBeyondTheUsualLimitNeedsAnOptIn) {
  write("rows", {"rows=4", "rows=8"});
  project.edit("rec/rows.yaml", "columns * block_y", "columns * block_y * block_y");
  const auto changes_for = [&](int rows) {
    runs.clear();
    add_run(instance("rows"), {{{{{"block_y", 4}, {"register_cap", 0}}}, 2},
                               {{{{"block_y", rows}, {"register_cap", 0}}}, 1}});
    return join(recorded::advise(runs).value().changes, "\n");
  };
  EXPECT_THAT(changes_for(8), Not(HasSubstr("cudaFuncSetAttribute")));
  EXPECT_THAT(
      changes_for(16),
      HasSubstr("cudaFuncSetAttribute(rows, cudaFuncAttributeMaxDynamicSharedMemorySize, 99072)"));
}

TEST_F(Advising, AnEditInAHeaderReachesOtherFiles) {
  project.write("sizes.h", "#define TILE 16\n");
  project.edit("kernels.cu", "#define TILE 16", "#include \"sizes.h\"");
  write("mixed", {"mixed"});
  add_run(instance("mixed"),
          {{{{{"TILE", 16}, {"register_cap", 0}}}, 2}, {{{{"TILE", 64}, {"register_cap", 0}}}, 1}});
  EXPECT_THAT(recorded::advise(runs).value().cautions,
              ::testing::ElementsAre(HasSubstr("Other files that include sizes.h")));
}

TEST_F(Advising, AChangeThatGainsNothingIsLeftOut) {
  write("scale", {"scale=1000"});
  add_run(instance("scale"),
          {{scaling(128, 4), 2}, {scaling(256, 4), 1.003}, {scaling(256, 4, 40), 1}});
  EXPECT_EQ(recorded::advise(runs).value().config.key(), scaling(256, 4).key());
  runs.clear();
  add_run(instance("scale"),
          {{scaling(128, 4), 2}, {scaling(256, 4), 1.01}, {scaling(256, 4, 40), 1}});
  EXPECT_EQ(recorded::advise(runs).value().config.key(), scaling(256, 4, 40).key());
}

TEST_F(Advising, OtherKernelsThatAChangeReachesAreNamed) {
  project.edit("kernels.cu", "surf1Dwrite(1.0f, image, 0)", "surf1Dwrite(1.0f, image, TILE)");
  write("mixed", {"mixed"});
  add_run(instance("mixed"), {{{{{"TILE", 16}, {"register_cap", 0}}}, 2},
                              {{{{"TILE", 64}, {"register_cap", 48}}}, 1}});
  EXPECT_THAT(recorded::advise(runs).value().cautions,
              ::testing::ElementsAre(
                  HasSubstr("-maxrregcount=48 also reaches scale, rows, surface, signs,"),
                  HasSubstr("TILE also reaches surface,")));
}

TEST_F(Advising, AGainWithinTheNoiseChangesNothing) {
  write("scale", {"scale=1000"});
  add_run(instance("scale"), {{scaling(128, 4), 1}, {scaling(64, 4), 0.995}});
  EXPECT_THAT(advice_text(recorded::advise(runs).value()), HasSubstr("nothing to change"));
}

/// No kernel runs on the simulated driver, but it tells candidates apart by their times.
class TuningARecording : public RecordedSpaces {
 protected:
  void write_with_two_blocks(const Words& steps) {
    write("scale", steps);
    project.edit("rec/scale.yaml", "[128, 32, 64, 256, 512, 1024]", "[128, 256]");
    project.edit("rec/scale.yaml", "[4, 1, 2, 8, 16]", "[4]");
    project.edit("rec/scale.yaml", "[0, 64, 48, 40]", "[0]");
  }

  /// The default takes 300 microseconds.
  std::string tune(int microseconds_of_other, const Words& options = {}) {
    const std::string kernel = " kernel=_Z5scaleIfLi4ELb1EEvPT_PKS0_S0_i ";
    project.environment = {"LD_LIBRARY_PATH=" + program("../lib/simulated").string(),
                           "SIMULATED_CUDA_SCRIPT=launch_us=0" + kernel + "block=256 us=" +
                               std::to_string(microseconds_of_other) + kernel + "us=300"};
    Words words{"warptune", "tune", project.path("rec/scale.yaml"), "--device", "cuda:0"};
    words.insert(words.end(), options.begin(), options.end());
    return project.run(words).out;
  }
};

TEST_F(TuningARecording, ItEndsWithTheAdvice) {
  write_with_two_blocks({"scale=1000"});
  EXPECT_THAT(tune(100), AllOf(HasSubstr("GPU time  3.00x"),
                               ::testing::EndsWith("with block 256 and grid (n + 1023) / 1024\n")));
}

TEST_F(TuningARecording, TheFinalsAreHeldAgainOnceWhereTheAdviceWasNoFinalist) {
  write_with_two_blocks({"scale=1000", "scale=9000"});
  tune(700, {"--problem", "n=1000"});
  const Json report = Json::parse(tune(100, {"--json"}));
  ASSERT_EQ(report.at("runs").size(), 3);
  EXPECT_EQ(report["runs"][2]["problem"]["n"], 1000);
  EXPECT_EQ(report.at("advice").at(0).at("config").at("block_size"), 256);
  EXPECT_EQ(report["advice"][0].at("cautions"), Json::array());
  EXPECT_EQ(Json::parse(tune(100, {"--json"})).at("runs").size(), 2);
}

}  // namespace
}  // namespace warptune::test
