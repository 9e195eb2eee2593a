#include "tests/device/strict_checks.hpp"

#include <fmt/core.h>

#include <cmath>
#include <regex>

#include "core/support/text.hpp"

namespace warptune::test {
namespace {

using ::testing::AnyOf;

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

TEST_P(StrictChecks, AnErrorAsLargeAsTheValuesIsOfferedNoTolerance) {
  write("out[i] = variant ? 0 : 100;");
  EXPECT_THAT(results_of(tune())["1"]["warptune_message"].get<std::string>(),
              ::testing::EndsWith("The worst error is 100"));
  edit("access: write", "access: write, verify: {reduce: max}");
  EXPECT_THAT(results_of(tune())["1"]["warptune_message"].get<std::string>(),
              AllOf(HasSubstr("the maximum"), ::testing::EndsWith("The worst error is 100")));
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
