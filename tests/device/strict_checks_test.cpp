#include <fmt/core.h>

#include <cmath>
#include <regex>

#include "core/support/text.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

using ::testing::AnyOf;

/// In these spaces `variant` is an argument, and variant 0 is by far the slowest, and then
/// variant 2.
class StrictChecks : public DeviceTest {
 protected:
  void write(const std::string& body, const std::string& variants = "[0, 1]",
             const std::string& more = "") const {
    // On a GPU that others use too, a few microseconds drown in the noise.
    const int turns = device.is_cpu ? 240 : 4800;
    write_kernel(wasted_turns(fmt::format("{} * (variant == 0 ? 5 : variant == 2)", turns)) + body);
    project.edit("kernel.cu", "int n)", "int n, int variant)");
    write_space("variant: {values: " + variants + ", define: never}", more);
    edit(", fill: random", "");
    edit("value: n}", "value: n}\n  - {name: variant, type: int32, value: variant}");
  }
  void edit(const std::string& from, const std::string& to) const {
    project.edit("space.yaml", from, to);
  }

  /// Tunes, and keeps the warnings.
  Json tune_and_listen(const std::string& problem = "") {
    std::vector<std::string> words{"tune", "--json", "--strategy", "exhaustive"};
    if (!problem.empty()) words.push_back("--problem=" + problem);
    const Exit exit = warptune(words);
    EXPECT_EQ(exit.status, 0) << exit.err;
    warnings = exit.err;
    return Json::parse(exit.out).at("runs").at(0);
  }
  [[nodiscard]] std::string match_at(const std::string& problem) const {
    return query({"--problem", problem}).at("match");
  }

  std::string warnings;
};

constexpr const char* relu_without_clamp = "out[i] = variant == 1 ? in[i] : fmax(in[i], 0.0f);";

TEST_P(StrictChecks, TheNextTakesThePlaceOfAFinalistThatFails) {
  write(relu_without_clamp, "[0, 1, 2]");
  const Json run = tune_and_listen();
  EXPECT_EQ(run["best"]["config"]["variant"], 2);
  EXPECT_EQ(run["counts"]["wrong_result"], 1);
  EXPECT_EQ(run["rejected"].at(0)["config"]["variant"], 1);
  EXPECT_THAT(warnings, Not(AnyOf(HasSubstr("the reference"), HasSubstr("not lent"))));
  EXPECT_EQ(query()["checks"], run["best"]["checks"]);
  EXPECT_THAT(warptune({"query"}).out,
              HasSubstr("checks  quick, first_contents, unwritten, second_draw, negative_inputs"));
  EXPECT_EQ(tune()["check_seconds"], 0);
}

TEST_P(StrictChecks, ANamedFillKeepsItsRange) {
  write(relu_without_clamp);
  edit("name: in,", "name: in, fill: random,");
  const Json run = tune();
  EXPECT_EQ(run["best"]["config"]["variant"], 1);
  EXPECT_THAT(run["best"]["checks"].dump(),
              AllOf(HasSubstr("second_draw"), Not(HasSubstr("negative"))));
  edit(" fill: random,", "");
  EXPECT_EQ(tune()["best"]["config"]["variant"], 0);
}

TEST_P(StrictChecks, AKernelThatKnowsTheFirstDrawFailsTheSecond) {
  write("out[i] = in[0];", "[0]");
  edit("name: in,", "name: in, fill: {random: [1, 2]},");
  ASSERT_EQ(warptune({"run", "--save", project.path("saved")}).status, 0);
  const std::string saved = read_file(project.path("saved/out.npy"));
  std::uint32_t bits = 0;
  saved.copy(reinterpret_cast<char*>(&bits), sizeof bits, saved.size() - sizeof bits);
  project.edit("kernel.cu", "in[0]", fmt::format("variant ? wt_bits_float({}u) : in[0]", bits));
  edit("[0]", "[0, 1]");
  EXPECT_THAT(tune()["rejected"].at(0)["message"], HasSubstr("on a second draw of the inputs, 1"));
}

TEST_P(StrictChecks, NegativeInputsThatBreakTheDefaultBlameNoCandidate) {
  write(R"(const float x = variant == 1 ? fabs(in[i]) : in[i];
    if (n == 1001) out[i] = sqrt(x);
    if (n == 2001) out[i] = 1 / fmax(x, 0.0f);
    if (n == 3001 && x >= 0) out[i] = x;
    if (n == 4001) out[x < 0 ? -1 : i] = x;
    if (n == 5001) out[i] = in[(int)(x * n)];)",
        "[0, 1]", "constraints: [n % 1000 == 1]");
  edit("[1000]", "[1001]");
  for (const auto& [problem, cause] :
       {std::pair("n=1001", "nan"), std::pair("n=2001", "infinities"),
        std::pair("n=3001", "unwritten"), std::pair("n=4001", "out_of_bounds"),
        std::pair("n=5001", "must not read")}) {
    const Json run = tune_and_listen(problem);
    EXPECT_EQ(statuses_of(run), "0:ok 1:ok") << problem;
    EXPECT_THAT(warnings,
                AllOf(HasSubstr("no candidate is checked on negative inputs"),
                      HasSubstr("the default, which is the reference"), HasSubstr(cause)));
    EXPECT_THAT(run["best"]["checks"].dump(),
                AllOf(HasSubstr("second_draw"), Not(HasSubstr("negative"))));
  }
  EXPECT_TRUE(query()["checks_not_made"].contains("negative_inputs"));
}

TEST_P(StrictChecks, ADefaultThatHangsOnNegativeInputsBlamesNoCandidate) {
  const auto spin = spin_function();
  if (!spin) GTEST_SKIP() << "skipped: needs NVIDIA's timer";
  write("out[i] = in[i]; if (!variant && in[i] < 0) spin(in);", "[0, 1]",
        "limits: {run_seconds: 1}");
  project.edit("kernel.cu", "WT_KERNEL", *spin + "\nWT_KERNEL");
  EXPECT_EQ(statuses_of(tune_and_listen()), "0:ok 1:ok");
  EXPECT_THAT(warnings, HasSubstr("fails with timeout"));
}

TEST_P(StrictChecks, ADefaultThatReadsItsOutputIsNamed) {
  write("out[i] = variant == 1 ? in[i] : fmax(out[i], in[i]);");
  EXPECT_EQ(statuses_of(tune_and_listen()), "0:ok 1:ok");
  EXPECT_THAT(warnings, HasSubstr("no candidate is checked on other first contents"));
}

TEST_P(StrictChecks, ADefaultThatIsTheOnlyFinalistAndReadsItsOutputStillGetsTheOtherChecks) {
  write("out[i] = fmax(out[i], in[i]);", "[1]");
  tune_and_listen();
  EXPECT_THAT(warnings,
              AllOf(HasSubstr("other first contents"), Not(HasSubstr("could not be made"))));
}

TEST_P(StrictChecks, AReferenceThatStraysOnIntegersWithoutAFillIsToldOfThem) {
  write("out[i] = 1; if (((WT_GLOBAL int*)in)[i] > 1000) out[n] = 1;");
  edit("name: in, type: float32", "name: in, type: int32");
  EXPECT_THAT(warptune({"tune"}).err, HasSubstr("'in' has no fill, so it holds any integers"));
}

TEST_P(StrictChecks, WhatTheDefaultLeavesUnwrittenIsNamed) {
  write("if (variant == 1 || i < n / 2) out[i] = in[i];", "[0, 1, 2]");
  const std::string space = read_file(project.space());
  for (const char* type : {"float32, size: n", "int32, size: n", "uint16, size: 2 * n"}) {
    project.write("space.yaml", space);
    edit("float32, size: n", type);
    EXPECT_EQ(statuses_of(tune_and_listen()), "0:ok 1:wrong_result 2:ok") << type;
    EXPECT_THAT(warnings, HasSubstr("elements of 'out' (50%) unwritten")) << type;
    EXPECT_EQ(match_at("n=1200"), "nearest_problem") << type;
  }
}

TEST_P(StrictChecks, InfinitiesInTheReferenceAreNamed) {
  write("out[i] = i < 250 ? 1.0e30f * (1.0e30f + in[i]) : in[i];");
  tune_and_listen();
  EXPECT_THAT(warnings, HasSubstr("infinities in 250 of the 1000 elements of 'out' (25%)"));
  edit("[1000]", "[250]");
  const Exit exit = warptune({"tune"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("nothing but infinities in 'out'"));
}

TEST_P(StrictChecks, AnExpectedNanMatchesNanAndNothingElse) {
  write(R"(if (variant == 3 && i == 8) return;
    const bool is_missing = variant == 2 ? i % 4 == 0 : variant != 1 && i % 8 == 0;
    out[i] = is_missing ? wt_bits_float(0x7FC01234u) : i;)",
        "[0, 1, 2, 3]", "verify: {reference: {files: {out: out.bin}}}");
  std::vector<float> expected(1000, NAN);
  project.write("out.bin", bytes_of(expected));
  const Exit exit = warptune({"tune"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("expects NaN in 1000 of the 1000"));

  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] = i % 8 == 0 ? NAN : static_cast<float>(i);
  project.write("out.bin", bytes_of(expected));
  EXPECT_EQ(statuses_of(tune_and_listen()), "0:ok 1:wrong_result 2:wrong_result 3:wrong_result");
  EXPECT_EQ(match_at("n=1200"), "nearest_problem") << warnings;
}

TEST_P(StrictChecks, EachToleranceThatARejectionNamesPasses) {
  write("out[i] = 100 + (variant && i == 3 ? 0.25f : 0) + (variant && i == 900 ? 0.5f : 0);");
  const std::string message = results_of(tune())["1"]["warptune_message"];
  EXPECT_THAT(message, HasSubstr("The worst error is 0.5."));
  const std::string space = read_file(project.space());
  for (const std::string key : {"atol", "rtol", "rms_tol"}) {
    std::smatch bound;
    ASSERT_TRUE(std::regex_search(message, bound, std::regex("'" + key + ": ([^']+)'"))) << message;
    EXPECT_NEAR(std::stod(bound[1]), key == "atol" ? 0.51 : 0.0051, 1e-9);
    project.write("space.yaml", space + fmt::format("verify: {{{}: {}}}", key, bound.str(1)));
    EXPECT_EQ(warptune({"run", "--config", "variant=1"}).status, 0) << key;
  }
}

TEST_P(StrictChecks, AMissingConstraintNamesEachParameterOfThatValue) {
  write("if (i < n / variant * variant) out[i] = in[i];", "[250]");
  edit("define: never}", "define: never}, other: [250]");
  tune_and_listen();
  EXPECT_THAT(warnings, HasSubstr("'n % variant == 0' (or the same with other) seems"));
}

TEST_P(StrictChecks, AnErrorAsLargeAsTheValuesIsOfferedNoTolerance) {
  write("out[i] = variant ? 0 : 100;");
  EXPECT_THAT(results_of(tune())["1"]["warptune_message"].get<std::string>(),
              ::testing::EndsWith("The worst error is 100"));
  edit("access: write", "access: write, verify: {reduce: max}");
  EXPECT_THAT(results_of(tune())["1"]["warptune_message"].get<std::string>(),
              AllOf(HasSubstr("the maximum"), ::testing::EndsWith("The worst error is 100")));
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

TEST_P(StrictChecks, AnOldWinnerIsCheckedWithoutASearch) {
  write(relu_without_clamp);
  edit("name: in,", "name: in, fill: random,");
  const fs::path entry = fs::path(tune()["results_file"]).parent_path();
  // An earlier release wrote the same records, less their checks.
  const auto forget_checks = [&] {
    fs::remove(entry / "entry.json");
    for (const fs::path& journal : list_folder(entry / "journal")) {
      replace_file(journal, std::regex_replace(read_file(journal),
                                               std::regex(R"(,\s*"checks":\s*\{[^}]*\})"), ""));
    }
  };
  forget_checks();
  EXPECT_EQ(query()["checks"], Json::array({"quick"}));
  EXPECT_EQ(query()["config"]["variant"], 1);
  EXPECT_THAT(warptune({"query"}).out, HasSubstr("'warptune tune' adds the strict checks"));
  const Json time = query()["time_ms"];
  EXPECT_EQ(tune()["measured"], 0);
  EXPECT_EQ(query()["time_ms"], time);
  EXPECT_THAT(query()["checks"].dump(), HasSubstr("second_draw"));

  forget_checks();
  edit(" fill: random,", "");
  EXPECT_EQ(tune()["measured"], 0);
  EXPECT_EQ(query()["config"]["variant"], 0);
}

TEST_P(StrictChecks, VerifyNoneIsMarkedEverywhereAndNeverReused) {
  write("out[i] = in[i] + variant;");
  const Json run = tune({"--verify", "none"});
  EXPECT_EQ(run["best"]["config"]["variant"], 1);
  EXPECT_EQ(run["verified"], false);
  EXPECT_EQ(run["best"]["checks"], Json::array());
  EXPECT_THAT(warptune({"tune", "--verify", "none"}).out, HasSubstr("not verified"));
  EXPECT_EQ(query()["verified"], false);
  EXPECT_THAT(query()["reason"], HasSubstr("not verified"));
  EXPECT_THAT(query({"--problem", "n=7"})["reason"], HasSubstr("not verified"));

  EXPECT_THAT(project.run({"warptune", "cache", "list"}).out, HasSubstr("not verified"));
  const std::string header = project.path("winners.hpp");
  EXPECT_THAT(project.run({"warptune", "export", "-o", header}).err, HasSubstr("not verified"));
  EXPECT_THAT(read_file(header), HasSubstr("// not verified"));
  const std::string file = run["results_file"];
  EXPECT_THAT(project.run({"warptune", "diff", file, file}).out, HasSubstr("not verified"));
  const std::string page = project.path("report.html");
  ASSERT_EQ(project.run({"warptune", "report", "-o", page}).status, 0);
  EXPECT_THAT(read_file(page), HasSubstr("not verified"));

  const Json verified = tune();
  EXPECT_EQ(verified["reused"], 0);
  EXPECT_EQ(verified["best"]["config"]["variant"], 0);
  EXPECT_EQ(query()["verified"], true);
}

WARPTUNE_ON_ALL_DEVICES(StrictChecks);

}  // namespace
}  // namespace warptune::test
