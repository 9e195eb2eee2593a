// nvcc as the compiler of single candidates, and what counts in its identity.

#include "core/cuda/cubin.hpp"
#include "core/support/text.hpp"
#include "tests/support/compile_project.hpp"
#include "tests/support/cuda_sources.hpp"

namespace warptune::test {
namespace {

using Nvcc = CompileProject;

constexpr std::string_view plain_kernel =
    "__global__ void k(float* out) { out[threadIdx.x] = WIDTH; }\n";

TEST_F(Nvcc, TakesAFileWithMainAndHostHeadersAndItsBuildsOptions) {
  // A macro named B would break cublas_v2.h, and one named threads the declaration in main().
  project.write("include/scale.h", "#pragma once\nconstexpr float scale = SCALE;\n");
  project.write("k.cu", R"(#include "scale.h"
#include <thrust/complex.h>
#include <algorithm>
#include <cublas_v2.h>
#include <vector>
constexpr int most = std::max({1, B, 2});
__global__ void k(float* out) {
  const uint i = threadIdx.x;
  out[i] = thrust::norm(thrust::complex<float>(most, +scale)) + sizeof(SOME);
}
int main() { int threads = 32; std::vector<float> v(threads); k<<<1, threads>>>(v.data()); }
)");
  write_space("B: [4], threads: [32]",
              "compiler: nvcc, options: ['-O3 -std=c++17 -Iinclude -DSCALE=2 -DSOME=unsigned int "
              "-Xcompiler \"-fPIC -Wall\" -c -o k.o -lcublas -gencode arch=compute_80,code=sm_80 "
              "-gencode arch=compute_90,code=sm_90']");
  const Json report = compile();
  EXPECT_EQ(statuses_of(report), "ok");
  EXPECT_THAT(report.at("compiler").get<std::string>(),
              ::testing::MatchesRegex("nvcc 1[0-9.]+ with [a-z+]+ [0-9.]+ and headers [0-9a-f]+"));
  EXPECT_FALSE(is_file(project.path("k.o")));
}

TEST_F(Nvcc, GivesTheMachineCodeOfTheUsersOwnBuild) {
  project.write("k.cu",
                "#ifdef _WIN32\n#include <windows.h>\n#else\n#include <cassert>\n#endif\n"
                "__constant__ float before[3], table[8];\n" +
                    register_hungry_kernel("other", "") + R"(
extern "C" __global__ void k(float* out) {
  assert(out != nullptr);
  out[threadIdx.x] = sinf(table[WIDTH] * out[0]);
})");
  write_space("WIDTH: [5]", "compiler: nvcc, max_registers: 40, options: [--use_fast_math]");
  ASSERT_EQ(run_compile({"--cubin", project.path("ours.cubin")}).status, 0);
  const SubprocessEnd own =
      run_to_end({{nvcc, "-cubin", "-arch=sm_90", "-DWIDTH=5", "-maxrregcount=40",
                   "--use_fast_math", project.path("k.cu"), "-o", project.path("theirs.cubin")}});
  ASSERT_TRUE(own.succeeded) << own.output;
  const std::string ours = read_file(project.path("ours.cubin"));
  const std::string theirs = read_file(project.path("theirs.cubin"));
  EXPECT_FALSE(cuda::code_of_kernel(ours, "k").empty());
  EXPECT_EQ(cuda::code_of_kernel(ours, "k"), cuda::code_of_kernel(theirs, "k"));
}

TEST_F(Nvcc, ACapHoldsUnderLaunchBounds) {
  project.write("k.cu", register_hungry_kernel("k", "__launch_bounds__(128, 1)"));
  write_space("cap: [40]", "compiler: nvcc, max_registers: cap");
  EXPECT_LE(compile()["candidates"][0]["resources"]["registers"], 40);
}

TEST_F(Nvcc, RelocatableAndDebugBuildsGiveCodeThatLoads) {
  project.write("k.cu", plain_kernel);
  for (const std::string options : {"-rdc=true", "-G", "-lineinfo"}) {
    write_space("WIDTH: [1]", "compiler: nvcc, options: [" + options + "]");
    ASSERT_EQ(run_compile({"--cubin", project.path("k.cubin")}).status, 0) << options;
    constexpr char executable = 2;
    EXPECT_EQ(read_file(project.path("k.cubin")).at(16), executable) << options;
  }
}

TEST_F(Nvcc, AnErrorNamesTheUsersFileAndLine) {
  project.write("parts/a.cuh", "#pragma once\n\nint a = missing_a;\n");
  project.write("k.cu", "#include \"parts/a.cuh\"\n" + std::string(plain_kernel));
  write_space("WIDTH: [1]");
  const Exit exit = run_compile();
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("parts/a.cuh(3)"), Not(HasSubstr("warptune-"))));
}

TEST_F(Nvcc, AFunctionThatIsNoKernelIsNamed) {
  project.write("k.cu", "__device__ void k(float*) {}\n");
  write_space("");
  EXPECT_THAT(run_compile().err, HasSubstr("k is no kernel"));
}

TEST_F(Nvcc, TheCompilerCanBeATunedChoice) {
  project.write("k.cu", R"(__global__ void k(float* out) {
#ifdef __CUDACC_RTC__
  __shared__ float tile[32];
#else
  __shared__ float tile[64];
#endif
  tile[threadIdx.x] = out[0]; __syncthreads(); out[threadIdx.x] = tile[threadIdx.x ^ 1];
})");
  write_space("by: [nvrtc, nvcc]", "compiler: by, options: [-O3, -I., -arch=native]");
  const Json report = compile({"--all"});
  EXPECT_EQ(report["candidates"][0]["resources"]["shared_bytes"], 128);
  EXPECT_EQ(report["candidates"][1]["resources"]["shared_bytes"], 256);
  EXPECT_THAT(report.at("compiler").get<std::string>(),
              AllOf(HasSubstr("NVRTC"), HasSubstr("nvcc")));
}

TEST_F(Nvcc, AMistakeInTheChoiceShowsBeforeAnythingCompiles) {
  project.write("k.cu", plain_kernel);
  write_space("WIDTH: [1]", "compiler: nvc");
  EXPECT_THAT(run_compile().err, AllOf(HasSubstr("space.yaml:3:"), HasSubstr("'nvcc'")));
  write_space("WIDTH: [1], by: [nvrtc, clang]", "compiler: by");
  EXPECT_THAT(run_compile().err, HasSubstr("there is no compiler 'clang'"));
  write_space("WIDTH: [1]", "compiler: nvcc, options: [--no-such-option]");
  EXPECT_THAT(run_compile().err,
              AllOf(HasSubstr("does not work with"), HasSubstr("Unknown option")));

  write_space("WIDTH: [1]");
  project.edit("space.yaml", "k.cu,", "k.cu, backends: [cuda, opencl],");
  const Exit opencl = project.run({"warptune", "tune", project.space(), "--device", "opencl"});
  EXPECT_EQ(opencl.status, 2);
  EXPECT_THAT(opencl.err, HasSubstr("nvcc cannot compile for opencl"));
}

TEST_F(Nvcc, AMissingNvccIsNamed) {
  project.write("k.cu", plain_kernel);
  write_space("WIDTH: [1]");
  project.environment = {"CUDACXX=/nowhere/nvcc"};
  const Exit exit = run_compile();
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("nvcc is missing: CUDACXX names /nowhere/nvcc"));
}

TEST_F(Nvcc, EveryHeaderCountsHoweverItIsFound) {
  for (const char* name : {"library/a.h", "forced.h", "named.h"}) project.write(name, "");
  project.write("k.cu", "#include <a.h>\n#define NAMED \"named.h\"\n#include NAMED\n" +
                            std::string(plain_kernel));
  write_space("WIDTH: [1]", "compiler: nvcc, options: [-isystem library, -include forced.h]");
  std::set<std::string> identities{compile().at("compiler")};
  EXPECT_EQ(compile().at("compiled"), 0);
  for (const char* name : {"library/a.h", "forced.h", "named.h"}) {
    project.write(name, "// edited\n");
    const Json report = compile();
    EXPECT_EQ(report.at("compiled"), 1) << name;
    const bool is_a_source = name == std::string_view("forced.h");
    EXPECT_EQ(identities.insert(report.at("compiler")).second, !is_a_source) << name;
  }
}

TEST_F(Nvcc, ItsVersionAndTheHostCompilersCount) {
  project.write("k.cu", plain_kernel);
  write_space("WIDTH: [1]");
  const std::string real = compile().at("compiler");
  wrap_nvcc("case \"$*\" in *' -E '*) '" + nvcc.string() +
            "' \"$@\" | sed -E \"s/^(warptune_versions) .*/\\1 $VERSIONS/\"; exit;; esac");
  for (const std::string versions : {"12 9 1 g++ 12 2 0", "12 9 1 g++ 14 1 0"}) {
    project.environment.push_back("VERSIONS=" + versions);
    const Json report = compile();
    EXPECT_EQ(report.at("compiled"), 1) << versions;
    EXPECT_THAT(
        report.at("compiler").get<std::string>(),
        AllOf(HasSubstr("nvcc 12.9.1 with g++ 1"), HasSubstr(real.substr(real.rfind(' ')))));
  }
}

TEST_F(Nvcc, AProjectThatMovesKeepsItsBinaries) {
  project.write("a/include/width.h", "#define WIDTH 3\n");
  project.write("a/k.cu", "#include <width.h>\n" + std::string(plain_kernel));
  write_space("", "compiler: nvcc, options: [-I include]");
  fs::rename(project.space(), project.path("a/space.yaml"));
  const auto compiled_in = [&](const std::string& folder) {
    const Exit exit = project.run(
        {"warptune", "compile", project.path(folder + "/space.yaml"), "--arch", "sm_90", "--json"});
    return Json::parse(exit.out).at("compiled");
  };
  EXPECT_EQ(compiled_in("a"), 1);
  fs::rename(project.path("a"), project.path("b"));
  EXPECT_EQ(compiled_in("b"), 0);
}

}  // namespace
}  // namespace warptune::test
