// Eight-bit floats, complex numbers, vectors and partial results, on every back end.

#include <fmt/core.h>

#include "core/support/text.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class NumberTypes : public DeviceTest {
 protected:
  /// One kernel of 64 threads a block, with `i` as the thread's number.
  void write(const std::string& parameters, const std::string& body,
             const std::string& space) const {
    project.write("kernel.cu", fmt::format("#include <warptune/portable.h>\nWT_KERNEL k({}) {{\n"
                                           "const int i = (int)wt_global_thread(0);\n{}\n}}\n",
                                           parameters, body));
    project.write("space.yaml",
                  "kernel: {source: kernel.cu, function: k, backends: [cuda, opencl]}\n" + space);
  }
  [[nodiscard]] Json run() const { return tune({"--strategy", "exhaustive"}); }
  static std::string message(const Json& run, const std::string& key) {
    return results_of(run).at(key).value("warptune_message", "");
  }

  /// Block b leaves the sum of in[b], in[b + blocks] and so on.
  void write_partial_sums(const std::string& verify, const std::string& type = "float") const {
    write(fmt::format("WT_GLOBAL {0}* out, WT_GLOBAL const {0}* in, int step", type),
          type + R"( sum = 0;
            const int block = i / 64;
            for (int j = block; j < 1000 - (variant == 1); j += step) sum += in[j];
            if (i % 64 != 0 || (variant == 2 && block == step - 1)) return;
            out[block] = sum;
            if (variant == 3 && block == 1) ((WT_GLOBAL wt_u32*)out)[1] = 0x7FC00000u;)",
          fmt::format(R"(parameters: {{variant: [0, 1, 2, 3], blocks: [4, 1001]}}
launch: {{block: 64, grid: blocks}}
arguments:
  - {{name: out, type: {0}, size: blocks, access: write, verify: {{reduce: sum}}}}
  - {{name: in, type: {0}, size: 1000, fill: i}}
  - {{name: blocks, type: int32, value: blocks}}
verify: {{{1}}}
)",
                      type, verify));
  }
  static constexpr std::string_view only_the_sound_sums =
      "0,1001:ok 0,4:ok 1,1001:wrong_result 1,4:wrong_result 2,1001:wrong_result 2,4:wrong_result "
      "3,1001:wrong_result 3,4:wrong_result";
  static std::string sorted_statuses(const Json& run) {
    std::vector<std::string> parts = split(statuses_of(run), ' ');
    std::ranges::sort(parts);
    return join(parts, " ");
  }
};

TEST_P(NumberTypes, EightBitFloatsAreFilledInRangeAndComparedWithinOneStep) {
  // 2 is 0x40 in both formats, and 4 lies 8 and 4 steps above it.
  for (const auto& [type, steps] : {std::pair{"float8_e4m3", 8}, std::pair{"float8_e5m2", 4}}) {
    write("WT_GLOBAL wt_u8* out, WT_GLOBAL const wt_u8* in",
          fmt::format("const bool in_range = in[i] >= 0xC0 && in[i] <= 0xC0 + {};\n"
                      "out[i] = variant == 3 ? 0x7F : in_range ? 0x40 + variant : 0;",
                      steps),
          fmt::format(R"(parameters: {{variant: [0, 1, 2, 3]}}
launch: {{block: 64, grid: 4}}
arguments:
  - {{name: out, type: {0}, size: 256, access: write}}
  - {{name: in, type: {0}, size: 256, fill: {{random: [-4, -1.99]}}}}
verify: {{reference: {{values: {{out: 2}}}}}}
)",
                      type));
    const Json result = run();
    EXPECT_EQ(statuses_of(result), "0:ok 1:ok 2:wrong_result 3:wrong_result") << type;
    EXPECT_THAT(message(result, "2"), HasSubstr(steps == 8 ? "is 2.5," : "is 3,"));
    EXPECT_THAT(message(result, "3"), HasSubstr("is nan"));
  }
}

TEST_P(NumberTypes, ComplexNumbersAreComparedByTheirModulus) {
  write(
      "WT_GLOBAL float* out, WT_GLOBAL const float* in",
      R"(const bool both_random = in[2 * i + 1] >= 1 && in[2 * i + 1] < 2 && in[2 * i] != in[2 * i + 1];
           out[2 * i] = both_random ? 1000 + i : 0;
           if (variant != 3 || i != 5) out[2 * i + 1] = variant == 1 ? 0.005f : variant == 2 && i == 7 ? 0.5f : 0;)",
      R"(parameters: {variant: [0, 1, 2, 3]}
launch: {block: 64, grid: 1}
arguments:
  - {name: out, type: complex64, size: 64, access: write}
  - {name: in, type: complex64, size: 64, fill: {random: [1, 2]}}
verify: {reference: {values: {out: [1000 + i, 0]}}}
)");
  const Json result = run();
  EXPECT_EQ(statuses_of(result), "0:ok 1:ok 2:wrong_result 3:wrong_result");
  EXPECT_THAT(message(result, "2"),
              HasSubstr("out[7] is (1007, 0.5), and the reference's is (1007, 0)"));
}

TEST_P(NumberTypes, VectorsArePassedFilledAndNamedByLane) {
  write("WT_GLOBAL float4* out, WT_GLOBAL const int2* in, float4 v",
        R"(float4 r = v; r.x += in[i].x; r.y += in[i].y;
           if (variant == 1 && i == 3) r.z = 0;
           out[variant == 2 ? i + 1 : i] = r;)",
        R"(parameters: {variant: [0, 1, 2]}
launch: {block: 64, grid: 1}
arguments:
  - {name: out, type: float4, size: 64, access: write}
  - {name: in, type: int2, size: 64, fill: [10, 20]}
  - {name: v, type: float4, value: [1, 2, 3, 4]}
verify: {reference: {values: {out: [11, 22, 3, 4]}}}
)");
  const Json result = run();
  EXPECT_EQ(statuses_of(result), "0:ok 1:wrong_result 2:out_of_bounds");
  EXPECT_THAT(message(result, "1"), HasSubstr("out[3].z is 0"));
  EXPECT_THAT(message(result, "2"), HasSubstr("has 64 elements, from element 64"));
}

TEST_P(NumberTypes, PartialSumsAreComparedByTheirTotalAndMustAllBeWritten) {
  write_partial_sums("");
  const Json result = run();
  EXPECT_EQ(sorted_statuses(result), only_the_sound_sums);
  EXPECT_THAT(message(result, "1,4"),
              HasSubstr("the sum of 'out' is 498501, and the reference's is 499500"));
  // That block's sum is 0, so the total is right.
  EXPECT_THAT(message(result, "2,1001"), HasSubstr("out[1000] is unwritten"));
  EXPECT_THAT(message(result, "3,4"), HasSubstr("out[1] is NaN"));
}

TEST_P(NumberTypes, PartialSumsTakeEveryKindOfReference) {
  project.write("total.npy", npy_file("<f4", "(1,)", bytes_of<float>({499500})));
  project.write("parts.bin", bytes_of<float>({499000, 400, 100}));
  project.write("naive.cu", R"(#include <warptune/portable.h>
    WT_KERNEL naive(WT_GLOBAL float* out, WT_GLOBAL const float* in, int unused) {
      out[0] = 0;
      for (int j = 0; j < 1000; ++j) out[0] += in[j];
    })");
  for (const std::string reference :
       {"values: {out: 499500}", "files: {out: total.npy}", "files: {out: parts.bin}",
        "kernel: {source: naive.cu, function: naive, launch: {block: 1, grid: 1}}"}) {
    write_partial_sums("reference: {" + reference + "}");
    EXPECT_EQ(sorted_statuses(run()), only_the_sound_sums) << reference;
  }
}

TEST_P(NumberTypes, IntegerSumsWrapRoundAsTheKernelsDo) {
  write_partial_sums("reference: {values: {out: 499500 * 2**22}}", "unsigned");
  project.edit("space.yaml", "fill: i", "fill: i * 2**22");
  EXPECT_EQ(sorted_statuses(run()), only_the_sound_sums);
}

TEST_P(NumberTypes, MinimaAndMaximaAreTakenOverTheWrittenPartOfABuffer) {
  write("WT_GLOBAL int* low, WT_GLOBAL int* high",
        "if (i % 64 == 0) { low[i / 64] = i - 5 + (variant == 1); high[i / 64] = 9 - i + (variant "
        "== 2); }",
        R"(parameters: {variant: [0, 1, 2], blocks: [2, 3]}
launch: {block: 64, grid: blocks}
arguments:
  - {name: low, type: int32, size: blocks, access: write, verify: {reduce: min}}
  - name: high
    type: int32
    size: 16
    access: write
    verify: {reduce: max, elements: {shape: blocks, strides: 1}}
)");
  const Json result = run();
  EXPECT_EQ(result["counts"]["ok"], 2);
  EXPECT_THAT(message(result, "1,3"),
              HasSubstr("minimum of 'low' is -4, and the reference's is -5"));
  EXPECT_THAT(message(result, "2,3"), HasSubstr("maximum of 'high' is 10"));
}

TEST_P(NumberTypes, MoreBuffersThanOneRoundOfChecksHoldsAreAllChecked) {
  std::string parameters = "WT_GLOBAL int* out";
  std::string space =
      "parameters: {variant: [0, 1]}\nlaunch: {block: 1, grid: 1}\narguments:\n"
      "  - {name: out, type: int32, size: 1, access: write}\n";
  for (int input = 0; input < 40; ++input) {
    parameters += fmt::format(", WT_GLOBAL int* in{}", input);
    space += fmt::format("  - {{name: in{}, type: int32, size: 1}}\n", input);
  }
  write(parameters, "out[i] = 1; if (variant == 1) ++in38[0];", space);
  const Json result = run();
  EXPECT_EQ(statuses_of(result), "0:ok 1:wrong_result");
  EXPECT_THAT(message(result, "1"), HasSubstr("changed the input 'in38'"));
}

WARPTUNE_ON_ALL_DEVICES(NumberTypes);

}  // namespace
}  // namespace warptune::test
