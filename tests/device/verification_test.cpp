#include <fmt/core.h>

#include "core/device/scalar_type.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class Verification : public DeviceTest {
 protected:
  [[nodiscard]] std::string statuses() const {
    return statuses_of(tune({"--strategy", "exhaustive"}));
  }
  void edit(const std::string& from, const std::string& to) const {
    project.edit("space.yaml", from, to);
  }
};

TEST_P(Verification, GuardZonesCatchAWritePastEitherEndOfAnyBuffer) {
  write_kernel(R"(out[i] = in[i];
    if (i != 0) return;
    if (variant == 1) out[n] = in[n];
    if (variant == 2) out[-1] += 1;
    if (variant == 3) in[n + 5000] = 0;)");
  write_space("variant: [0, 1, 2, 3, 4]");
  const Json run = tune({"--strategy", "exhaustive"});
  EXPECT_EQ(statuses_of(run), "0:ok 1:out_of_bounds 2:out_of_bounds 3:out_of_bounds 4:ok");
  EXPECT_THAT(results_of(run)["1"]["warptune_message"],
              AllOf(HasSubstr("past the end of 'out'"), HasSubstr("element 1000")));
  EXPECT_THAT(results_of(run)["2"]["warptune_message"], HasSubstr("element -1"));
}

TEST_P(Verification, WritingNothingOrNanOrToAnInputIsWrong) {
  write_kernel(R"(if (variant == 1 || (variant == 2 && i == 999)) return;
    out[i] = variant == 3 && i == 7 ? wt_bits_float(0x7FC00000u) : in[i];
    if (variant == 4 && i == 3) in[i] = 5;)");
  write_space("variant: [0, 1, 2, 3, 4, 5]", "verify: {atol: 1.0e+30, mismatch_fraction: 0.5}");
  const Json run = tune({"--strategy", "exhaustive"});
  EXPECT_EQ(statuses_of(run),
            "0:ok 1:wrong_result 2:wrong_result 3:wrong_result 4:wrong_result 5:ok");
  EXPECT_THAT(results_of(run)["2"]["warptune_message"], HasSubstr("out[999] is unwritten"));
  EXPECT_THAT(results_of(run)["4"]["warptune_message"],
              HasSubstr("changed the input 'in', first at in[3]."));
}

TEST_P(Verification, WhatTheReferenceLeavesUnwrittenMustStaySo) {
  write_kernel("if (i % 2 == 0 || variant == 1) out[i] = in[i];");
  write_space("variant: [0, 1, 2]");
  EXPECT_EQ(statuses(), "0:ok 1:wrong_result 2:ok");
}

TEST_P(Verification, AReferenceThatGivesNanOrNothingEndsTheRun) {
  write_space("variant: [0, 1]");
  for (const auto& [body, cause] : {std::pair("out[i] = wt_bits_float(0x7FC00000u);", "nan"),
                                    std::pair("", "wrote no output")}) {
    write_kernel(body);
    const Exit exit = warptune({"tune"});
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.err, AllOf(HasSubstr("the reference"), HasSubstr(cause)));
  }
}

TEST_P(Verification, EverySampleOfAnInPlaceKernelSeesTheOriginalInput) {
  // A launch that meets anything else marks the read-only input, which no later launch undoes.
  write_kernel("if (out[i] != 3) in[0] = -1;\nout[i] += variant == 2 ? 2 : 1;");
  write_space("variant: [0, 1, 2]");
  edit("access: write", "access: read_write, fill: 3");
  const Json run = tune();
  EXPECT_EQ(statuses_of(run), "0:ok 1:ok 2:wrong_result");
  EXPECT_GT(results_of(run)["0"]["times"].size(), 2);
}

TEST_P(Verification, TolerancesApplyForEachArgument) {
  write_kernel(R"(out[i] = 100;
    if (variant == 1) out[i] = 100.9f;
    if (variant == 2) out[i] = 101.2f;
    if (variant == 3 && i < 10) out[i] = 0;
    if (variant == 4 && i < 11) out[i] = 0;)");
  write_space("variant: [0, 1, 2, 3, 4]", "verify: {rtol: 0.5}");
  edit("access: write", "access: write, verify: {rtol: 0.005, atol: 0.5, mismatch_fraction: 0.01}");
  EXPECT_EQ(statuses(), "0:ok 1:ok 2:wrong_result 3:ok 4:wrong_result");
}

TEST_P(Verification, ALayoutThatAParameterChangesIsComparedByElement) {
  write_kernel("out[i / 100 * (100 + pad) + i % 100] = in[variant ? i / 2 : i];");
  write_space("pad: [0, 7, 1], variant: [0, 1]");
  edit("size: n, access: write",
       "size: 10 * (100 + pad), access: write,"
       " verify: {elements: {shape: [10, 100], strides: [100 + pad, 1]}}");
  EXPECT_EQ(statuses(), "0,0:ok 0,1:wrong_result 7,0:ok 7,1:wrong_result 1,0:ok 1,1:wrong_result");
}

TEST_P(Verification, AnotherKernelAsTheReferenceCanFailTheDefault) {
  write_kernel("out[i] = variant * in[i];", R"(
    WT_KERNEL plain(WT_GLOBAL float* out, WT_GLOBAL float* in, int n) {
      for (int i = 0; i < n; ++i) out[i] = in[i] + in[i];
    })");
  write_space("variant: [1, 2]",
              "verify: {reference: {kernel: {function: plain, launch: {block: 1, grid: 1}}}}");
  const Json run = tune();
  EXPECT_EQ(statuses_of(run), "1:wrong_result 2:ok");
  EXPECT_TRUE(run["default"]["time_ms"].is_null());
}

TEST_P(Verification, FilesGiveTheInputsAndTheExpectedOutputs) {
  constexpr int count = 600'000;  // More than two of the pieces in which a file is read.
  std::vector<float> input(count);
  std::vector<float> expected(count);
  for (int i = 0; i < count; ++i) expected[i] = 2 * (input[i] = static_cast<float>(i));
  project.write("in.bin", bytes_of(input));
  project.write("out.npy", npy_file("<f4", "(6000, 100)", bytes_of(expected)));
  write_kernel("out[i] = variant * in[i];");
  write_space("variant: [1, 2]", "verify: {reference: {files: {out: out.npy}}}");
  edit("fill: random", "fill: {file: in.bin}");
  edit("[1000]", "[600000]");
  EXPECT_EQ(statuses(), "1:wrong_result 2:ok");

  project.write("in.bin", bytes_of(expected));
  EXPECT_THAT(warptune({"cache", "check"}).out, HasSubstr("input file of in changed"));
  EXPECT_EQ(statuses(), "1:ok 2:wrong_result");
}

// The kernel moves bits, so it needs no type of the back end's. Its variants are off by one unit
// in the last place, which only a float may be, and by a quarter of the value or more.
TEST_P(Verification, EveryScalarTypeIsFilledPassedAndCompared) {
  std::string signature;
  std::string body;
  std::string arguments;
  int index = 0;
  for (const std::string& name : scalar_type_names()) {
    const ScalarType type = scalar_type_named(name).value();
    // number_types_test.cpp has these.
    if (name.starts_with("complex") || name.starts_with("float8")) continue;
    const bool is_bool = type == ScalarType::boolean;
    const auto bits = [&](int number) {
      std::uint64_t encoded = 0;
      encode(number, type, &encoded);
      return encoded;
    };
    signature += fmt::format("WT_GLOBAL wt_u{0}* o{1}, WT_GLOBAL wt_u{0}* i{1}, wt_u{0} s{1}, ",
                             8 * size_of(type), name);
    const int low = is_bool ? 1 : 4;
    const int high = is_bool ? 2 : 8;
    body += fmt::format(
        "if (s{0} == {1}UL && i{0}[i] >= {1}UL && i{0}[i] < {2}UL)\n"
        "  o{0}[i] = wrong == {3} ? {2}UL + ({2}UL - {1}UL) / 2 : i{0}[i] + {4};\n",
        name, bits(low), is_bool ? 2 : bits(high), ++index,
        is_floating(type) ? "(wrong == 99)" : "0");
    arguments += fmt::format(
        "  - {{name: o{0}, type: {0}, size: 64, access: write}}\n"
        "  - {{name: i{0}, type: {0}, size: 64, fill: {{random: [{1}, {2}]}}}}\n"
        "  - {{name: s{0}, type: {0}, value: {1}}}\n",
        name, low, high);
  }
  project.write("kernel.cu",
                fmt::format("#include <warptune/portable.h>\nWT_KERNEL k({}int wrong) {{\n"
                            "const int i = wt_thread(0);\n{}}}",
                            signature, body));
  project.write("space.yaml", R"yaml(
kernel: {source: kernel.cu, function: k, backends: [cuda, opencl]}
parameters: {wrong: {values: [0, 99, "range(1, 14)"], define: never}}
launch: {block: 64, grid: 1}
arguments:
)yaml" + arguments + "  - {name: wrong, type: int32, value: wrong}\n");
  const Json run = tune();
  EXPECT_THAT(statuses_of(run), ::testing::StartsWith("0:ok 99:ok "));
  EXPECT_EQ(run["counts"]["wrong_result"], 13);
  // A reference that met a value outside the bounds would have left its element unwritten.
  const Json results = results_of(run);
  for (int wrong = 1; wrong <= 13; ++wrong) {
    EXPECT_THAT(results[std::to_string(wrong)]["warptune_message"], HasSubstr("64 of 64"));
  }
}

WARPTUNE_ON_ALL_DEVICES(Verification);

}  // namespace
}  // namespace warptune::test
