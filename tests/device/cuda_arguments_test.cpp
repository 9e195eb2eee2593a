// What the tuner makes of the arguments that only CUDA has.

#include <fmt/core.h>

#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class CudaArguments : public DeviceTest {
 protected:
  [[nodiscard]] Json run(const std::string& source, const std::string& space) const {
    project.write("kernel.cu", source);
    project.write("space.yaml", "kernel: {source: kernel.cu, function: k}\n" + space);
    return tune({"--strategy", "exhaustive"});
  }
  static std::string message(const Json& run, const std::string& key) {
    return results_of(run).at(key).value("warptune_message", "");
  }
};

TEST_P(CudaArguments, EveryBufferBehindAStructIsGuardedAndChecked) {
  const Json result = run(R"(
    struct P { char c; int** rows; struct alignas(32) { int* in[3]; } inner; int* out; };
    __global__ void k(P p) {
      const int i = threadIdx.x;
      for (int row = 0; row < 3; ++row) p.rows[row][i] = p.inner.in[row][i] + p.c;
      p.out[i] = 1;
      __syncthreads();
      if (i != 0) return;
      if (variant == 1) p.rows[2][32] = 0;
      if (variant == 2) p.rows[1][4] = 0;
      if (variant == 3) p.inner.in[1][0] = 0;
      if (variant == 4) p.rows[0] = p.rows[1];
      if (variant == 5) p.out[3] = 0;
    })",
                          R"(parameters: {variant: [0, 1, 2, 3, 4, 5, 6]}
launch: {block: 32, grid: 1}
arguments:
  - name: p
    type: struct
    fields:
      - {name: c, type: int8, value: 5}
      - {name: rows, type: int32, size: 32, pointers: 3, access: write}
      - name: inner
        type: struct
        align: 32
        fields: [{name: in, type: int32, size: 32, pointers: 3, inline: true, fill: i}]
      - {name: out, type: int32, size: 32, access: write}
verify: {reference: {values: {rows: i + 5, p.out: 1}}}
)");
  EXPECT_EQ(result["counts"]["ok"], 2);
  EXPECT_THAT(message(result, "1"), HasSubstr("past the end of 'p.rows[2]'"));
  EXPECT_THAT(message(result, "2"), HasSubstr("p.rows[1][4] is 0, and the reference's is 41"));
  EXPECT_THAT(message(result, "3"), HasSubstr("changed the input 'p.inner.in[1]'"));
  EXPECT_THAT(message(result, "4"), HasSubstr("changed the pointers of 'p.rows'"));
  EXPECT_THAT(message(result, "5"), HasSubstr("p.out[3] is 0"));
}

TEST_P(CudaArguments, BuffersOfOneStructOrTableGetDifferentRandomContents) {
  const Json result = run(R"(
    struct P { int* a; int* b; int** rows; };
    __global__ void k(int* out, P p) { *out = *p.a != *p.b && *p.rows[0] != *p.rows[1]; })",
                          R"(launch: {block: 1, grid: 1}
arguments:
  - {name: out, type: int32, size: 1, access: write}
  - name: p
    type: struct
    fields:
      - {name: a, type: int32, size: 1}
      - {name: b, type: int32, size: 1}
      - {name: rows, type: int32, size: 1, pointers: 2}
verify: {reference: {values: {out: 1}}}
)");
  EXPECT_EQ(result["counts"]["ok"], 1);
}

TEST_P(CudaArguments, TexturesSampleAsTheirKeysSay) {
  struct Case {
    std::string type;
    std::string texture;
    std::string fetch;
    std::string expected;
  };
  const std::vector<Case> cases{
      {"int32", "shape: 128, memory: linear", "tex1Dfetch<int>(t, 70)", "70"},
      {"float32", "shape: 128, filter: linear", "tex1D<float>(t, 3.0f)", "2.5"},
      {"float16", "shape: [16, 8]", "tex2D<float>(t, 3.5f, 2.5f)", "35"},
      {"float32", "shape: [16, 8], filter: linear, address: wrap", "tex2D<float>(t, 99.5f, 1.5f)",
       "31"},
      {"float32", "shape: [16, 8], normalized_coords: true, address: [wrap, mirror]",
       "tex2D<float>(t, 1.2f, 1.2f)", "6 * 16 + 3"},
      {"float32", "shape: [16, 8], address: border, border_color: 7",
       "tex2D<float>(t, -2.0f, 0.0f)", "7"},
      {"float32", "shape: [10, 8], memory: pitched, pitch: 16", "tex2D<float>(t, 50.0f, 2.5f)",
       "41"},
      {"float32", "shape: [10, 8], pitch: 16", "tex2D<float>(t, 50.0f, 2.5f)", "41"},
      {"float32", "shape: [4, 4, 8]", "tex3D<float>(t, 1.5f, 2.5f, 3.5f)", "57"},
      {"float32", "shape: [4, 4, 8], layered: true", "tex2DLayered<float>(t, 1.5f, 2.5f, 3)", "57"},
      {"float32", "shape: [16, 8], layered: true", "tex1DLayered<float>(t, 1.5f, 3)", "49"},
      {"float32", "shape: [16, 8], gather: true", "tex2Dgather<float4>(t, 1.0f, 1.0f).x", "16"},
      {"float32", "shape: [8, 8], channels: 2", "tex2D<float2>(t, 1.5f, 1.5f).y", "19"},
      {"uchar4", "shape: [8, 4], read_mode: normalized_float", "tex2D<float4>(t, 1.5f, 1.5f).z",
       "38 / 255"},
  };
  std::string parameters;
  std::string body;
  std::string arguments;
  std::string expected;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    parameters += fmt::format(", cudaTextureObject_t t{}", i);
    body += fmt::format("{{ const auto t = t{0}; out[{0}] = {1}; }}\n", i, cases[i].fetch);
    arguments +=
        fmt::format("  - {{name: t{}, type: {}, size: 128, fill: i % 256, texture: {{{}}}}}\n", i,
                    cases[i].type, cases[i].texture);
    expected += cases[i].expected + ", ";
  }
  const Json result =
      run(fmt::format("__global__ void k(float* out{}) {{\n{}}}", parameters, body),
          fmt::format("launch: {{block: 1, grid: 1}}\narguments:\n"
                      "  - {{name: out, type: float32, size: {}, access: write}}\n{}"
                      "verify: {{reference: {{values: {{out: '[{}][i]'}}}}}}",
                      cases.size(), arguments, expected));
  EXPECT_EQ(result["counts"]["ok"], 1);
}

TEST_P(CudaArguments, ATensorMapInAStructHasItsStridesBoxAndSwizzle) {
  if (device.compute_capability < 90) GTEST_SKIP() << "skipped: tensor maps need sm_90";
  // Rows of 128 numbers, seen as two planes of 64. The box is 8 rows of the second plane.
  const Json result = run(R"cuda(
    struct alignas(64) Map { char opaque[128]; };
    struct P { unsigned short* out; Map in; };
    __global__ void __cluster_dims__(2, 1, 1) k(const __grid_constant__ P p) {
      __shared__ alignas(1024) unsigned short tile[512];
      __shared__ unsigned long long loaded;
      const unsigned bar = __cvta_generic_to_shared(&loaded);
      asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                   "mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;"
                   "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                   " [%1], [%2, {0, 0, 1}], [%0];"
                   :: "r"(bar), "r"((unsigned)__cvta_generic_to_shared(tile)), "l"(&p.in) : "memory");
      for (int done = 0, tries = 0; !done && tries < 1000; ++tries) {
        asm volatile("{ .reg .pred q; mbarrier.try_wait.parity.shared.b64 q, [%1], 0; selp.s32 %0, 1, 0, q; }"
                     : "=r"(done) : "r"(bar) : "memory");
      }
      for (int i = 0; i < 512; ++i) p.out[i] = tile[i];
    })cuda",
                          R"(parameters: {swizzle: [128, 0, 64]}
launch: {block: 1, grid: 2}
arguments:
  - name: p
    type: struct
    fields:
      - {name: out, type: uint16, size: 512, access: write}
      - name: in
        type: uint16
        size: 16 * 128
        fill: i
        tensor_map:
          {shape: [64, 16, 2], strides: [128, 64], box: [64, 8, 1], swizzle: swizzle, l2_promotion: 256}
verify: {reference: {values: {out: i // 64 * 128 + 64 + (i % 64 ^ i // 64 * 8)}}}
)");
  EXPECT_EQ(results_of(result)["128"]["warptune_status"], "ok");
  EXPECT_EQ(results_of(result)["0"]["warptune_status"], "wrong_result");
  EXPECT_EQ(results_of(result)["64"]["warptune_status"], "unfit");
}

TEST_P(CudaArguments, ATensorMapMayBePassedByPointer) {
  if (device.compute_capability < 90) GTEST_SKIP() << "skipped: tensor maps need sm_90";
  const Json result = run(R"cuda(
    __global__ void k(int* out, const CUtensorMap* in) {
      __shared__ alignas(128) int tile[BOX];
      __shared__ unsigned long long loaded;
      const unsigned bar = __cvta_generic_to_shared(&loaded);
      asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;"
                   "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %3;"
                   "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
                   " [%1], [%2, {8}], [%0];"
                   :: "r"(bar), "r"((unsigned)__cvta_generic_to_shared(tile)), "l"(in), "n"(4 * BOX) : "memory");
      for (int done = 0, tries = 0; !done && tries < 1000; ++tries) {
        asm volatile("{ .reg .pred q; mbarrier.try_wait.parity.shared.b64 q, [%1], 0; selp.s32 %0, 1, 0, q; }"
                     : "=r"(done) : "r"(bar) : "memory");
      }
      *out = tile[BOX - 1] - BOX;
    })cuda",
                          R"(parameters: {BOX: [16, 64]}
launch: {block: 1, grid: 1}
arguments:
  - {name: out, type: int32, size: 1, access: write}
  - {name: in, type: int32, size: 256, fill: i, tensor_map: {shape: [256], box: [BOX]}, by_pointer: true}
verify: {reference: {values: {out: 7}}}
)");
  EXPECT_EQ(result["counts"]["ok"], 2);
}

TEST_P(CudaArguments, DeviceVariablesAreResetComparedAndKeptFromChange) {
  const Json result = run(R"(
    namespace ns { __device__ int table[4]; }
    __device__ int counter, limit, out[2];
    __constant__ struct { int* to; int value; } job;
    __global__ void k() {
      out[0] = ns::table[3] + counter++ + limit;
      if (variant != 1) out[1] = 1;
      if (variant == 2) ns::table[0] = 9;
      if (variant == 3) limit = 0;
      *job.to = job.value;
    })",
                          R"(parameters: {variant: [0, 1, 2, 3, 4]}
launch: {block: 1, grid: 1}
arguments:
  - {name: out, type: int32, size: 2, memory: device, access: write}
  - {name: table, type: int32, size: 4, memory: device, fill: i}
  - {name: counter, type: int32, value: 10, memory: device, access: read_write}
  - {name: limit, type: int32, value: 100, memory: device}
  - name: job
    type: struct
    memory: constant
    fields: [{name: to, type: int32, size: 1, access: write}, {type: int32, value: 6}]
verify: {reference: {values: {out: '[113, 1][i]', to: 6}}}
)");
  EXPECT_EQ(statuses_of(result), "0:ok 1:wrong_result 2:wrong_result 3:wrong_result 4:ok");
  EXPECT_THAT(message(result, "1"), HasSubstr("out[1] is unwritten"));
  EXPECT_THAT(message(result, "2"), HasSubstr("changed the input 'table'"));
  EXPECT_THAT(message(result, "3"), HasSubstr("changed the input 'limit'"));

  project.edit("space.yaml", "reference: {values: {out: '[113, 1][i]', to: 6}}", "");
  EXPECT_EQ(statuses_of(tune({"--strategy", "exhaustive"})), statuses_of(result));
}

TEST_P(CudaArguments, ACooperativeGridFollowsEachCandidatesOccupancy) {
  // The driver refuses a cooperative grid that does not fit, so one more block a multiprocessor
  // shows that the occupancy was the most.
  const Json result = run(R"(
    __global__ void k(int* out, int blocks) {
      out[blockIdx.x] = blockIdx.x == 0 ? 2 - blocks : 1;
    })",
                          R"(parameters: {bytes: [0, 40000], more: [0, 1]}
launch:
  block: 256
  grid: &blocks (occupancy.blocks_per_sm + more) * device.sm_count
  shared_bytes: bytes
  cooperative: true
arguments:
  - {name: out, type: int32, size: *blocks, access: write, verify: {reduce: sum}}
  - {name: blocks, type: int32, value: *blocks}
verify: {reference: {values: {out: 1}}}
)");
  EXPECT_EQ(statuses_of(result), "0,0:ok 0,1:launch_error 40000,0:ok 40000,1:launch_error");
}

TEST_P(CudaArguments, AGridMayHoldAsManyClustersAsFit) {
  if (device.compute_capability < 90) GTEST_SKIP() << "skipped: clusters need sm_90";
  const Json result = run(R"(
    __global__ void
    #if declared
    __cluster_dims__(4, 1, 1)
    #endif
    k(int* out, int most) { *out = gridDim.x <= most && gridDim.x > most / 2; })",
                          R"(parameters: {declared: [0, 1]}
launch: {block: 1024, grid: 4 * occupancy.clusters, cluster: 1 if declared else 4}
arguments:
  - {name: out, type: int32, size: 1, access: write}
  - {name: most, type: int32, value: occupancy.blocks_per_sm * device.sm_count}
verify: {reference: {values: {out: 1}}}
)");
  EXPECT_EQ(statuses_of(result), "0:ok 1:ok");
}

WARPTUNE_ON_CUDA(CudaArguments);

}  // namespace
}  // namespace warptune::test
