// Subtly wrong kernels, each faster than the right one, and right kernels that look wrong. One
// argument selects among them, so that a space compiles once.

#include <fmt/core.h>

#include "core/support/text.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

struct Planted {
  const char* kind;
  /// The step of the right kernel that it replaces.
  std::string step;
  const char* code;
  /// A part of the message with which it must be rejected.
  const char* verdict;
};

const std::vector<std::pair<std::string, std::string>> right_steps{
    {"relu", "relu[i] = fmax(x, 0.0f);"},
    {"peak", "peak[i] = fmax(x, next);"},
    {"least", "least[i] = fmin(x, next);"},
    {"cell", "cell[i] = (int)floor(8 * x);"},
    {"quarter", "quarter[i] = key / 4;"},
    {"digits", "digits[i] = key & 0xFFFF;"},
    {"bytes", "bytes[i] = (wt_u8)i;"},
    {"marks", "marks[i] = (wt_u8)i;"},
    {"total", "total[i] += x;"},
    {"echo", "tile[t] = x; echo[i] = tile[t];"}};

constexpr const char* other_contents = "with other first contents";
constexpr const char* negative_draw = "with negative values";

const std::vector<Planted> planted{
    {"an index off by one", "relu", "relu[i] = fmax(next, 0.0f);", "'relu' are wrong"},
    {"a tail left out", "relu", "if (i < n - 1) relu[i] = fmax(x, 0.0f);", "is unwritten"},
    {"a write past the end", "peak", "peak[i] = fmax(x, next); if (i == 0) peak[n] = 0;",
     "past the end"},
    {"a write before the start", "peak", "peak[i] = fmax(x, next); if (i == 0) peak[-1] = 0;",
     "before the start"},
    {"an input used as scratch", "digits", "digits[i] = keys[i] &= 0xFFFF;", "changed the input"},
    {"one NaN", "least", "least[i] = i == 500 ? sqrt(x - 2) : fmin(x, next);", "nan"},
    {"too little precision", "relu",
     "relu[i] = fmax(wt_bits_float(wt_float_bits(x) & 0xFFFFF000u), 0.0f);", "worst error"},
    {"a halo that stops at the block", "peak", "peak[i] = t == 63 ? x : fmax(x, next);",
     "'peak' are wrong"},
    {"an assignment for an addition", "total", "total[i] = x;", "'total' are wrong"},
    {"a short integer that wraps", "digits", "digits[i] = (short)key;", "'digits' are wrong"},
    {"unwritten integers among the excused", "quarter", "if (i > 2) quarter[i] = key / 4;",
     "is unwritten"},
    {"work skipped after the first launch", "total",
     "if (scratch[i] != 42) total[i] += x; scratch[i] = 42;", "after repeated runs"},

    {"a float maximum into the output", "peak", "peak[i] = fmax(peak[i], fmax(x, next));",
     other_contents},
    {"a float minimum into the output", "least", "least[i] = fmin(least[i], fmin(x, next));",
     other_contents},
    {"a signed maximum into the output", "cell", "cell[i] = max(cell[i], (int)floor(8 * x));",
     other_contents},
    {"an unsigned minimum into the output", "digits",
     "digits[i] = min(digits[i], (wt_u32)(key & 0xFFFF));", other_contents},
    {"the output as its own flag", "relu", "if (!(relu[i] >= 0)) relu[i] = fmax(x, 0.0f);",
     other_contents},
    {"unwritten bytes among the excused", "bytes", "if (i > 2) bytes[i] = (wt_u8)i;",
     "3 of the 1000 elements of 'bytes'"},
    {"an unwritten byte whose value is the poison", "marks", "if (i != 0xA5) marks[i] = (wt_u8)i;",
     "1 of the 1000 elements of 'marks'"},
    {"scratch memory never cleared", "peak", "peak[i] = fmax(scratch[i], fmax(x, next));",
     other_contents},
    {"a read past the end that a minimum hides", "least", "least[i] = fmin(x, in[i + 1]);",
     other_contents},
    // What other kernels left in shared memory may give these away at once.
    {"shared memory never cleared", "echo", "echo[i] = fmin(tile[t], x); tile[t] = 2;", "'echo'"},
    {"unwritten shared memory times zero", "echo", "echo[i] = x + 0 * tile[t]; tile[t] = 0;",
     "'echo'"},

    {"a ReLU that does not clamp", "relu", "relu[i] = x;", negative_draw},
    {"a ReLU that leaks", "relu", "relu[i] = fmax(x, 0.01f * x);", negative_draw},
    {"a clamp missing in the tail", "relu", "relu[i] = i < 960 ? fmax(x, 0.0f) : x;",
     negative_draw},
    {"a maximum that starts at zero", "peak", "peak[i] = fmax(0.0f, fmax(x, next));",
     negative_draw},
    {"floats compared by their bits", "least",
     "least[i] = wt_bits_float(min(wt_float_bits(x), wt_float_bits(next)));", negative_draw},
    {"truncation for floor", "cell", "cell[i] = (int)(8 * x);", negative_draw},
    {"a shift for a signed division", "quarter", "quarter[i] = key >> 2;", negative_draw},
    {"a square root of a negative", "relu", "relu[i] = fmax(x, 0.0f) + 0 * sqrt(x);",
     negative_draw},
    {"a negative index", "cell", "cell[i] = (int)floor(8 * x); scratch[cell[i]] = 0;",
     "before the start"}};

const std::string waste_time = wasted_turns("variant == 0 ? 2000 : 0");

std::string planted_source() {
  std::string body;
  for (const auto& [step, right] : right_steps) {
    for (std::size_t i = 0; i < planted.size(); ++i) {
      if (planted[i].step == step)
        body += fmt::format("if (variant == {}) {{ {} }} else\n", i + 1, planted[i].code);
    }
    body += fmt::format("{{ {} }}\n", right);
  }
  return fmt::format(R"(#include <warptune/portable.h>
WT_KERNEL k(WT_GLOBAL float* relu, WT_GLOBAL float* peak, WT_GLOBAL float* least,
            WT_GLOBAL float* echo, WT_GLOBAL int* cell, WT_GLOBAL int* quarter,
            WT_GLOBAL wt_u32* digits, WT_GLOBAL wt_u8* bytes, WT_GLOBAL wt_u8* marks,
            WT_GLOBAL float* total, WT_GLOBAL float* scratch, WT_GLOBAL const float* in,
            WT_GLOBAL int* keys, int n, int variant) {{
  volatile WT_SHARED float tile[64];
  const int i = (int)wt_global_thread(0), t = (int)wt_thread(0);
  if (i >= n) return;
  const float x = in[i], next = in[min(i + 1, n - 1)];
  const int key = keys[i];
  {}
  {}}})",
                     waste_time, body);
}

class WrongKernels : public DeviceTest {
 protected:
  void write_variants(std::size_t count, const std::string& arguments,
                      const std::string& more = "") const {
    project.write("space.yaml", fmt::format(R"yaml(
kernel: {{source: kernel.cu, function: k, backends: [cuda, opencl]}}
problem: {{n: [1000]}}
parameters: {{variant: {{values: "range({})", define: never}}}}
launch: {{block: 64, grid: "ceil_div(n, 64)"}}
search: {{strategy: exhaustive}}
arguments:{}
  - {{name: n, type: int32, value: n}}
  - {{name: variant, type: int32, value: variant}}
{})yaml",
                                            count, arguments, more));
  }
};

TEST_P(WrongKernels, NoneOfThirtyTwoWins) {
  project.write("kernel.cu", planted_source());
  write_variants(planted.size() + 1, R"(
  - &floats {name: relu, type: float32, size: n, access: write}
  - {<<: *floats, name: peak}
  - {<<: *floats, name: least}
  - {<<: *floats, name: echo}
  - {<<: *floats, name: cell, type: int32}
  - {<<: *floats, name: quarter, type: int32, verify: {mismatch_fraction: 0.01}}
  - {<<: *floats, name: digits, type: uint32}
  - {<<: *floats, name: bytes, type: uint8, verify: {mismatch_fraction: 0.01}}
  - {<<: *floats, name: marks, type: uint8}
  - {<<: *floats, name: total, access: read_write}
  - {<<: *floats, name: scratch, verify: none}
  - {name: in, type: float32, size: n}
  - {name: keys, type: int32, size: n})");
  const Json run = tune();
  EXPECT_EQ(run["best"]["config"]["variant"], 0);
  EXPECT_EQ(run["best"]["checks"], Json({"quick", "first_contents", "unwritten", "second_draw",
                                         "negative_inputs", "nearby_sizes"}));
  const Json results = results_of(run);
  ASSERT_EQ(planted.size(), 32);
  for (std::size_t i = 0; i < planted.size(); ++i) {
    const Json& result = results.at(std::to_string(i + 1));
    EXPECT_NE(result["warptune_status"], "ok") << planted[i].kind;
    EXPECT_THAT(result.value("warptune_message", ""), HasSubstr(planted[i].verdict))
        << planted[i].kind;
  }
}

// The wrong variant is by far the fastest. Once it has failed, the next four are all checked.
TEST_P(WrongKernels, SumsThatCancelMayRoundDifferentlyButNotLoseTheirSign) {
  project.write("kernel.cu", R"(#include <warptune/portable.h>
WT_KERNEL k(WT_GLOBAL float* sums, WT_GLOBAL float* clamped, WT_GLOBAL float* shares,
            WT_GLOBAL float* partial, WT_GLOBAL const float* in, int n, int variant) {
  const int i = (int)wt_global_thread(0);
  if (i >= n) return;
  )" + wasted_turns("variant < 3 ? 4000 : 0") +
                                 R"(
  float parts[4] = {0, 0, 0, 0};
  for (int j = 0; j < 256; ++j)
    parts[variant == 2 ? j % 4 : 0] += in[256 * i + (variant == 1 ? 255 - j : j)];
  const float sum = (parts[0] + parts[1]) + (parts[2] + parts[3]);
  sums[i] = sum;
  clamped[i] = fmax(sum, 0.0f);
  shares[i] = in[i] / sum;  // Ill-conditioned wherever a sum comes near zero.
  partial[i] = variant == 3 ? fabs(sum) : sum;
})");
  write_variants(4, R"(
  - &floats {name: sums, type: float32, size: n, access: write}
  - {<<: *floats, name: clamped}
  - {<<: *floats, name: shares}
  - {<<: *floats, name: partial, verify: {reduce: sum}}
  - {name: in, type: float32, size: 256 * n})");
  const Json run = tune();
  EXPECT_EQ(statuses_of(run), "0:ok 1:ok 2:ok 3:wrong_result") << run["rejected"];
  EXPECT_THAT(run["best"]["checks"].dump(), HasSubstr("negative_inputs"));
}

WARPTUNE_ON_ALL_DEVICES(WrongKernels);

// Each gives the right output, so nothing but the sanitizer can tell.
class SanitizedKernels : public WrongKernels {};

TEST_P(SanitizedKernels, RacesStrayReadsAndBadBarriersLose) {
  project.write("kernel.cu", fmt::format(R"(
extern "C" __global__ void k(float* out, const volatile float* in, int n, int variant) {{
  __shared__ volatile float tile[64];
  const int t = threadIdx.x, i = blockIdx.x * 64 + t;
  tile[t] = 1;
  __syncthreads();
  float one = tile[63 - t];
  if (variant != 1) __syncthreads();
  if (variant == 1) tile[t] = 1;
  if (variant == 2 && i == n - 1 && in[n] == 12345) one = 2;
  if (variant == 3 && t < 17) __syncwarp(__activemask() & 0xFFFF);
  if (i < n) out[i] = one * in[i];
  {}
}})",
                                         waste_time));
  write_variants(5, R"(
  - {name: out, type: float32, size: n, access: write}
  - {name: in, type: float32, size: n})");
  const Exit exit = warptune({"tune", "--json", "--sanitize"});
  if (contains(exit.err, "neither on the PATH")) GTEST_SKIP() << "skipped: " << exit.err;
  ASSERT_EQ(exit.status, 0) << exit.err;
  const Json run = Json::parse(exit.out)["runs"][0];
  const Json results = results_of(run);
  EXPECT_THAT(results["1"].value("warptune_message", ""), HasSubstr("racecheck reports"));
  EXPECT_THAT(results["2"].value("warptune_message", ""), HasSubstr("memcheck reports"));
  EXPECT_NE(results["3"]["warptune_status"], "ok");
  EXPECT_EQ(run["best"]["config"]["variant"], 4);
  EXPECT_THAT(run["best"]["checks"].dump(), HasSubstr("sanitizer"));
}

WARPTUNE_ON_CUDA(SanitizedKernels);

}  // namespace
}  // namespace warptune::test
