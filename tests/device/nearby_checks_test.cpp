// The checks at other sizes than the tuned one, which decide whether a winner is lent.
// strict_checks_test.cpp instantiates them with the rest of the suite.

#include "core/support/text.hpp"
#include "tests/device/strict_checks.hpp"

namespace warptune::test {
namespace {

using ::testing::AnyOf;

TEST_P(StrictChecks, AMissingConstraintNamesEachParameterOfThatValue) {
  write("if (i < n / variant * variant) out[i] = in[i];", "[250]");
  edit("define: never}", "define: never}, other: [250]");
  tune_and_listen();
  EXPECT_THAT(warnings, HasSubstr("'n % variant == 0' (or the same with other) seems"));
}

TEST_P(StrictChecks, AWinnerThatFailsAtAnOddSizeIsNotLent) {
  write("out[i] = in[i];", "[0, 250]");
  edit("[1000]", "[8000], batch: [4]");
  edit("size: n}", "size: n * batch}");
  project.edit("kernel.cu", "out[i] =", "if (!variant || i < n / variant * variant) out[i] =");
  EXPECT_EQ(tune_and_listen()["best"]["config"]["variant"], 250);
  EXPECT_THAT(warnings, AllOf(HasSubstr("variant=250 is not lent to another n, because"),
                              HasSubstr("'variant == 0 or n % variant == 0' seems to be missing")));
  EXPECT_EQ(query()["match"], "exact");
  EXPECT_THAT(query()["not_lent"], HasSubstr("unwritten"));
  EXPECT_EQ(query({"--problem", "n=8001"})["config"]["variant"], 0);
  EXPECT_EQ(query({"--problem", "batch=8"})["config"]["variant"], 250);
  const auto exported = [&] {
    return project.run({"warptune", "export", project.space(), "--format", "header"}).err;
  };
  EXPECT_THAT(exported(), HasSubstr("must not run at other sizes"));
  edit("[0, 250]", "[0, 500]");
  EXPECT_THAT(exported(), HasSubstr("is stale, as variant=250 is not among"));
  edit("[0, 500]", "[0, 250]");

  edit("launch:", "constraints: [variant == 0 or n % variant == 0]\nlaunch:");
  EXPECT_EQ(tune_and_listen()["measured"], 0);
  EXPECT_THAT(warnings, Not(AnyOf(HasSubstr("the reference"), HasSubstr("not lent"))));
  EXPECT_EQ(query({"--problem", "n=9000"})["config"]["variant"], 250);
}

TEST_P(StrictChecks, AnUnverifiedRunClearsNoFailure) {
  write("if (!variant || i < n / 250 * 250) out[i] = in[i];");
  tune();
  ASSERT_EQ(tune({"--verify", "none"})["best"]["config"]["variant"], 1);
  EXPECT_EQ(query({"--problem", "n=1001"})["config"]["variant"], 0);
  EXPECT_THAT(project.run({"warptune", "export", project.space(), "--format", "header"}).err,
              HasSubstr("must not run at other sizes"));

  tune({"--problem", "n=999"});
  ASSERT_EQ(tune({"--problem", "n=999", "--verify", "none"})["best"]["config"]["variant"], 1);
  EXPECT_THAT(warptune({"query", "--problem", "n=999"}).err, HasSubstr("records it as wrong"));
}

TEST_P(StrictChecks, AFailureAboveTheTunedSizeAloneIsPutDownToNoDivisor) {
  write("out[i] = variant && n > 1000 ? 0 : in[i];");
  tune_and_listen();
  EXPECT_THAT(warnings, HasSubstr("A constraint on n seems to be missing"));
}

TEST_P(StrictChecks, AWinningDefaultThatAnotherContradictsNearbyIsDoubted) {
  write("out[i] = variant == 1 && n % 2 == 1 ? 0 : in[i];", "[1, 3]",
        "metrics: {cost: 100 + variant}\nobjective: {minimise: cost}");
  tune_and_listen();
  EXPECT_THAT(warnings, HasSubstr("It may be the one that is wrong where variant=3 fails at n="));
}

TEST_P(StrictChecks, AFileForOneSizeLeavesTheNearbyCheckOutWithAWarning) {
  write("out[i] = in[i];");
  project.write("in_1000.bin", bytes_of(std::vector<float>(1000, 2)));
  edit("name: in, type: float32, size: n",
       "name: in, type: float32, size: n, fill: {file: 'in_{n}.bin'}");
  tune_and_listen();
  EXPECT_THAT(warnings, HasSubstr("lent to other sizes without a check there"));
}

TEST_P(StrictChecks, ADefaultThatFailsAtOddSizesDoesNotCondemnAWinnerThatPasses) {
  write("if (variant || i < n / 8 * 8) out[i] = in[i];");
  tune_and_listen();
  EXPECT_THAT(warnings, AllOf(HasSubstr("at n=859 the default"), Not(HasSubstr("not lent"))));
  EXPECT_EQ(query({"--problem", "n=1001"})["config"]["variant"], 1);
  EXPECT_THAT(query()["checks"].dump(), HasSubstr("nearby_sizes_alone"));
}

TEST_P(StrictChecks, AFaultAtOtherSizesIsFoundWhateverHidesIt) {
  struct Case {
    std::string fault;
    std::string problem;
    std::string constraints;
    std::string wrong_at;
  };
  const std::vector<Case> cases{{"n % 4 == 3", "n: [256], m: [8]", "", "n=259,m=8"},
                                {"n != m", "n: [64], m: [64]", "", "n=64,m=128"},
                                {"m > 1", "n: [256], m: [1]", "", "n=256,m=4"},
                                {"m % 8 != 0", "n: [256], m: [32]",
                                 "constraints: [variant != 0 or n % 64 == 0]", "n=256,m=34"}};
  for (const auto& [fault, problem, constraints, wrong_at] : cases) {
    write("out[i] = in[i] + (variant == 1 && " + fault + ");", "[0, 1]", constraints);
    project.edit("kernel.cu", "int variant)", "int variant, int m)");
    edit("n: [1000]", problem);
    edit("value: variant}", "value: variant}\n  - {name: m, type: int32, value: m}");
    edit("size: n}", "size: n * m}");
    EXPECT_EQ(tune_and_listen()["best"]["config"]["variant"], 1) << fault;
    EXPECT_EQ(query({"--problem", wrong_at})["config"]["variant"], 0) << fault;
  }
}

TEST_P(StrictChecks, AWinnerIsNotLentBeyondAConstraintThatHasBeenRemoved) {
  write("out[i] = in[i] + (variant == 1 && n % 4 != 0);", "[0, 1]",
        "constraints: [variant == 0 or n % 4 == 0]");
  tune_and_listen();
  edit("constraints: [variant == 0 or n % 4 == 0]", "");
  EXPECT_EQ(query({"--problem", "n=2000"})["config"]["variant"], 1);
  const Json odd = query({"--problem", "n=2001"});
  EXPECT_EQ(odd["config"]["variant"], 0);
  EXPECT_THAT(odd["reason"], HasSubstr("checked only where"));
}

TEST_P(StrictChecks, ADefaultThatIsKnownToFailRunsWithAWarning) {
  write("if (i < n / 8 * 8) out[i] = in[i];");
  tune_and_listen();
  EXPECT_THAT(warptune({"query", "--problem", "n=1001"}).err, HasSubstr("for want of another"));
  EXPECT_EQ(warptune({"query"}).err, "");
}

TEST_P(StrictChecks, PaddingThatOnlyOtherSizesHaveIsNoFault) {
  write("out[i] = in[i];");
  edit("size: n, access", "size: 'ceil_div(n, 100) * 100', access");
  tune_and_listen();
  EXPECT_THAT(warnings, Not(AnyOf(HasSubstr("the reference"), HasSubstr("not lent"))));
  EXPECT_EQ(query({"--problem", "n=1001"})["config"]["variant"], 1);
}

}  // namespace
}  // namespace warptune::test
