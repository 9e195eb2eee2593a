// What a space says of a kernel's parameters, macros and files reaches the device.

#include <fmt/core.h>
#include <warptune/launcher.hpp>

#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class KernelInput : public DeviceTest {
 protected:
  /// `parameters` follow the output `out`, whose 64 elements must be set to 7 by `body`.
  void write_sevens(const std::string& before, const std::string& parameters,
                    const std::string& body, const std::string& arguments = "",
                    const std::string& more = "") const {
    project.write("kernel.cu", fmt::format("#include <warptune/portable.h>\n{}\n"
                                           "WT_KERNEL k(WT_GLOBAL float* out{}) {{\n"
                                           "  const int i = (int)wt_global_thread(0);\n{}\n}}\n",
                                           before, parameters, body));
    project.write(
        "space.yaml",
        fmt::format("kernel: {{source: kernel.cu, function: k, backends: [cuda, opencl]}}\n"
                    "launch: {{block: 64, grid: 1}}\n"
                    "arguments: [{{name: out, type: float32, size: 64, access: write}}, {}]\n"
                    "verify: {{reference: {{values: {{out: 7}}}}}}\n{}\n",
                    arguments, more));
  }

  [[nodiscard]] std::string verdict() const {
    const Exit exit = warptune({"run"});
    return exit.status == 0 ? "right" : exit.out + exit.err;
  }

  /// The space that `init` writes for the source, with this as every element of `out`.
  void start_from(const std::string& source, int expected) const {
    const std::string file = device.backend == Backend::cuda ? "k.cu" : "k.cl";
    project.write(file, source);
    const Exit exit =
        project.run({"warptune", "init", project.path(file), "--output", project.space()});
    ASSERT_EQ(exit.status, 0) << exit.err;
    project.edit("space.yaml", "reference: default",
                 fmt::format("reference: {{values: {{out: {}}}}}", expected));
    project.edit("space.yaml", "1048576", "1024");
  }
};

class OpenClInput : public KernelInput {};

TEST_P(KernelInput, FloatsDefinesAndOptionalHeadersArrive) {
  project.write("include/site.h", "#define LEVEL 4\n");
  project.write("first.h", "#define EXTRA 1\n");
  write_sevens(R"(#if __has_include(<site.h>) && !__has_include("absent.h") && WIDTH == 8
#include <site.h>
#endif)",
               "", "const T most = -1;\nout[i] = LEVEL + EXTRA + (most > 0) + (1 / rate > 0);", "",
               "parameters: {rate: [2.5e3], u: [4]}\ncompile: {defines: {TILE: 2 * u}, "
               "options: [-DWIDTH=TILE -DT=unsigned int, --pre-include=first.h]}");
  project.edit("space.yaml", "function: k,", "function: k, include_dirs: [include],");
  EXPECT_EQ(verdict(), "right");
}

TEST_P(KernelInput, AValueOfAnotherSizeIsRefusedBehindATypedefOrInAStruct) {
  write_sevens("typedef float real;\ntypedef struct { int a; float b; } Pair;", ", real x, Pair p",
               "out[i] = x + p.a + p.b;",
               "{name: x, type: float32, value: 1}, {name: p, type: struct, fields: "
               "[{type: int32, value: 2}, {type: float32, value: 4}]}");
  EXPECT_EQ(verdict(), "right");
  project.edit("space.yaml", ", {type: float32, value: 4}", "");
  EXPECT_THAT(verdict(), AllOf(HasSubstr("parameter 3"), HasSubstr(" 4")));
  project.edit("space.yaml", "x, type: float32", "x, type: float64");
  EXPECT_THAT(verdict(), AllOf(HasSubstr("parameter 2"), HasSubstr(" 8")));
}

TEST_P(KernelInput, EachProblemIsTunedAndLaunchedWithItsOwnTypesAndFiles) {
  write_sevens("", ", real x", "out[i] = x;", "{name: x, type: real, value: 7}",
               "problem: {real: {values: [float, long], define: always}}");
  project.edit("kernel.cu", "float* out", "real* out");
  project.edit("space.yaml", "type: float32", "type: real");
  project.edit("space.yaml", "values: {out: 7}", "files: {out: 'ans_{real}.npy'}");
  project.write("ans_float.npy", npy_file("<f4", "(64,)", bytes_of(std::vector<float>(64, 7))));
  project.write("ans_long.npy",
                npy_file("<i8", "(64,)", bytes_of(std::vector<std::int64_t>(64, 7))));
  const Exit tuned = warptune({"tune"});
  ASSERT_EQ(tuned.status, 0) << tuned.err;

  const Device open(device.selector());
  Kernel kernel(open, project.space(), {.cache = project.cache(), .strict = true});
  const Buffer<float> floats(open, 64);
  const Buffer<std::int64_t> longs(open, 64);
  kernel.launch({{"real", "float"}}, floats, 2.5);
  kernel.launch({{"real", "long"}}, longs, std::int64_t{1} << 40);
  EXPECT_EQ(floats.read()[63], 2.5);
  EXPECT_EQ(longs.read()[63], std::int64_t{1} << 40);
  EXPECT_THAT(mistake_in([&] {
                kernel.launch({{"real", "long"}}, floats, 1);
              }),
              HasSubstr("holds int64"));
}

TEST_P(KernelInput, CandidatesOfOtherTypesAreHeldToTheDefaultsNumbers) {
  project.write("kernel.cu", R"(#include <warptune/portable.h>
WT_KERNEL k(WT_GLOBAL real* out, WT_GLOBAL real* sums, WT_GLOBAL real* in, real factor) {
  const int i = (int)wt_global_thread(0);
  if (fault != 1 || i != 9) out[i] = factor * in[i] + (fault == 2);
  sums[i] += in[i];
  if (fault == 3 && i == 63) out[64] = 0;
  if (fault == 4) in[i] = 0;
})");
  project.write("space.yaml", R"(kernel: {source: kernel.cu, function: k, backends: [cuda, opencl]}
parameters: {real: [double, float], fault: [0, 1, 2, 3, 4]}
constraints: [real == 'float' or fault == 0]
launch: {block: 64, grid: 1}
arguments:
  - {name: out, type: real, size: 64, access: write}
  - {name: sums, type: real, size: 64, access: read_write, fill: 5}
  - {name: in, type: real, size: 64}
  - {name: factor, type: real, value: 0.3}
)");
  EXPECT_EQ(statuses_of(tune({"--strategy", "exhaustive"})),
            "double,0:ok float,0:ok float,1:wrong_result float,2:wrong_result "
            "float,3:out_of_bounds float,4:wrong_result");

  const Device open(device.selector());
  Kernel kernel(open, project.space(), {.cache = project.cache(), .config = "real=float"});
  const Buffer<float> out(open, 64);
  const Buffer<float> sums(open, 64);
  kernel.launch({}, out, sums, Buffer<float>(open, std::vector<float>(64, 3)), 0.5);
  EXPECT_EQ(out.read()[63], 1.5);
}

TEST_P(KernelInput, AParameterChoosesTheWidthOfAVector) {
  write_sevens("", "", "for (int j = 0; j < width; ++j) ((WT_GLOBAL float*)(out + i))[j] = 7;", "",
               "parameters: {vector: [float2, float, float4], width: [2, 1, 4]}\n"
               "constraints: [\"vector == ['float', 'float2', '', 'float4'][width - 1]\"]");
  project.edit("kernel.cu", "float* out", "vector* out");
  project.edit("space.yaml", "type: float32, size: 64", "type: vector, size: 64 // width");
  project.edit("space.yaml", "block: 64", "block: 64 // width");
  EXPECT_EQ(tune({"--strategy", "exhaustive"}).at("counts").at("ok"), 3);
}

TEST_P(KernelInput, InitLaysOutAStructWithVectorsAsTheKernelDoes) {
  const bool is_cuda = device.backend == Backend::cuda;
  start_from(
      fmt::format(R"(typedef struct {{ char a; float2 b; short c; int4 d; float3 e; int f; }} S;
{} float* out, S s, int n) {{
  const int i = {};
  if (i < n) out[i] = (s.a == 1) + (s.b.y == 1) + (s.c == 1) + (s.d.w == 1) + (s.e.z == 1) + (s.f == 1);
}})",
                  is_cuda ? "__global__ void k(" : "__kernel void k(__global",
                  is_cuda ? "blockIdx.x * blockDim.x + threadIdx.x" : "get_global_id(0)"),
      6);
  EXPECT_EQ(verdict(), "right");
}

TEST_P(KernelInput, AnExportsProblemSizeCanBeSet) {
  write_sevens("", "", "out[i] = 7;");
  tune();
  const auto exported = [&](const char* size) {
    return project.run({"warptune", "export", project.space(), "--problem-size", size});
  };
  EXPECT_EQ(Json::parse(exported("4096,64").out).at("problem_size"), (Json{4096, 64}));
  EXPECT_THAT(exported("4096x64").err, HasSubstr("whole numbers"));
}

TEST_P(OpenClInput, LocalParametersStandAnywhere) {
  start_from(
      R"(__kernel void k(__local float4* wide, __global float* out, __local int* narrow, int n) {
  const int i = get_global_id(0), l = get_local_id(0), other = get_local_size(0) - 1 - l;
  wide[l] = (float4)(l);
  narrow[l] = 5 - l;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < n) out[i] = wide[other].w + narrow[other];
})",
      5);
  EXPECT_EQ(verdict(), "right");
  project.edit("space.yaml", "[16 * block_size, 8 * block_size]", "[4096, 1024, 4]");
  EXPECT_THAT(verdict(), HasSubstr("has 2 __local parameters, but launch.shared_bytes lists 3"));
  project.edit("space.yaml", "[4096, 1024, 4]", "4096");
  EXPECT_EQ(verdict(), "right");
}

TEST_P(OpenClInput, InitKnowsAKernelThatWasWrittenForKernelTuner) {
  start_from(R"(__kernel void k(__global float* out, int n) {
  const int i = get_group_id(0) * block_size_x + get_local_id(0);
#ifdef kernel_tuner
  if (i < n) out[i] = grid_size_x * block_size_x;
#endif
})",
             1024);
  EXPECT_THAT(read_file(project.space()),
              AllOf(HasSubstr("convention: kernel_tuner"), HasSubstr("block: block_size_x")));
  EXPECT_EQ(tune({"--budget", "2"}).at("counts").at("ok"), 2);
}

WARPTUNE_ON_ALL_DEVICES(KernelInput);
INSTANTIATE_TEST_SUITE_P(Cpu, OpenClInput, ::testing::Values(Target::cpu), name_of_target);
INSTANTIATE_TEST_SUITE_P(Gpu, OpenClInput, ::testing::Values(Target::opencl_gpu), name_of_target);

}  // namespace
}  // namespace warptune::test
