#include <set>

#include "core/cuda/cubin.hpp"
#include "core/space/enumerate.hpp"
#include "tests/support/cuda_sources.hpp"
#include "tests/support/nvrtc_test.hpp"
#include "tuner/measure/device_checks.hpp"

namespace warptune::test {
namespace {

TEST_F(Translation, OnlyWhatTheSourceMentionsCausesACompilation) {
  const std::string plain = request_for(config(32)).digest();
  EXPECT_EQ(request_for(config(64, 1, "packed")).digest(), plain);
  EXPECT_NE(request_for(config(32, 2)).digest(), plain);
  EXPECT_THAT(request_for(config(32, 1, "padded")).source, HasSubstr("#define layout_padded 1"));
}

TEST_F(Translation, DefineOverridesThat) {
  edit("default: 256", "default: 256, define: always");
  edit("[1, 2, 4]", "{values: [1, 2, 4], define: never}");
  EXPECT_THAT(request_for(config(64)).source,
              AllOf(HasSubstr("#define block_size 64"), Not(HasSubstr("#define per_thread")),
                    Not(HasSubstr("#define n "))));
}

TEST_F(Translation, ValuesReachTheFunctionAndTheOptions) {
  edit("function: scale", "function: ns::scale<float, per_thread, per_thread_2>");
  edit("launch:",
       "compile:\n  max_registers: 16 * per_thread\n  options:\n    - -DA=block_size\n"
       "    - {option: --use_fast_math, when: per_thread == 4}\nlaunch:");
  const CompileRequest request = request_for(config(64, 4));
  EXPECT_EQ(request.function, "ns::scale<float, 4, per_thread_2>");
  EXPECT_EQ(request.max_registers, 64);
  EXPECT_THAT(request.options, ::testing::ElementsAre("-DA=block_size", "--use_fast_math"));
  EXPECT_THAT(request.source, HasSubstr("#define block_size 64"));
  EXPECT_EQ(request_for(config(64, 2)).options.size(), 1);
}

TEST_F(Translation, AnIncludeThatCannotBeFollowedIsRefused) {
  project.write("scale.cu", "#define H \"a.h\"\n  #include H\n" + std::string(source));
  EXPECT_THAT(mistake_in([&] { static_cast<void>(load()); }), HasSubstr("scale.cu:2:3"));
}

TEST_F(Translation, ADefineThatWouldOverrideAParameterIsRefused) {
  const auto verdict = [&](const std::string& opening, const std::string& header) {
    project.write("sizes.h", header);
    project.write("scale.cu", opening + std::string(source));
    return mistake_in([&] { static_cast<void>(load()); });
  };
  const std::string guarded = "#ifndef SIZES\n#define SIZES\n#define per_thread 2\n#endif\n";
  EXPECT_THAT(verdict("\n#define per_thread 2\n", ""), HasSubstr("scale.cu:2:1: this overrides"));
  EXPECT_THAT(verdict("#include \"sizes.h\"\n", guarded), HasSubstr("sizes.h:3:1: this overrides"));
  EXPECT_THAT(verdict("#ifndef per_thread\n#define per_thread 2\n#endif\n", ""),
              HasSubstr("no mistake"));
  EXPECT_THAT(verdict("#ifndef __CUDACC_RTC__\n#include \"sizes.h\"\n#endif\n", guarded),
              HasSubstr("no mistake"));
}

class NvrtcCaps : public Nvrtc {
 protected:
  Resources hungry_kernel(const std::string& bounds, std::uint64_t cap) {
    const Compilation compiled = compile(register_hungry_kernel("scale", bounds), cap);
    return compiled.binary.value().resources;
  }

  /// An older assembler has no option that overrides __launch_bounds__.
  [[nodiscard]] bool cap_holds_under(const std::string& bounds) const {
    return bounds.empty() || release >= cuda::Release{12, 4};
  }
};

TEST_F(NvrtcCaps, ARegisterCapHoldsUnderLaunchBoundsToo) {
  for (const char* bounds : {"", "__launch_bounds__(128)", "__launch_bounds__(128, 2)"}) {
    const Resources free = hungry_kernel(bounds, 0);
    EXPECT_GT(free.registers, 64U) << bounds;
    EXPECT_EQ(free.spill_bytes, 0U) << bounds;
    const Resources capped = hungry_kernel(bounds, 40);
    EXPECT_EQ(capped.registers.value() <= 40, cap_holds_under(bounds)) << bounds;
    EXPECT_EQ(capped.spill_bytes > 0U, cap_holds_under(bounds)) << bounds;
  }
}

TEST_F(NvrtcCaps, ALooseCapDoesNotUndoTightBounds) {
  EXPECT_LE(hungry_kernel("__launch_bounds__(1024, 2)", 128).registers.value(), 32U);
}

TEST_F(NvrtcCaps, CapsHoldOnASharedFrontEndAndLooseOnesChangeNoCode) {
  const auto worker = make_compiler(imaginary_gpu(), CompilerHost::worker);
  for (const std::string bounds : {"", "__launch_bounds__(128)"}) {
    if (!cap_holds_under(bounds)) continue;
    const Binary direct = compile(register_hungry_kernel("scale", bounds)).binary.value();
    CompileRequest request = request_for(config(128));
    std::optional<Binary> front_end;
    const auto code_at = [&](std::uint64_t cap) {
      request.max_registers = cap;
      const Binary binary = worker->compile_sharing(request, front_end).binary.value();
      EXPECT_LE(binary.resources.registers.value(), cap == 0 ? 255 : cap) << bounds;
      EXPECT_EQ(binary.parameter_sizes, direct.parameter_sizes);
      return cuda::digest_of_code(binary.image);
    };
    EXPECT_EQ(code_at(0), cuda::digest_of_code(direct.image));
    if (!front_end) GTEST_SKIP() << "skipped: there is no ptxas beside NVRTC";
    request.source = "the front end must not run again";
    EXPECT_NE(code_at(40), code_at(0));
    EXPECT_NE(code_at(40), code_at(48));
    EXPECT_TRUE(bounds.empty() || code_at(250) == code_at(0));
  }
}

TEST_F(Nvrtc, AnOptionForTheAssemblerIsNotLostToASharedFrontEnd) {
  project.write("scale.cu", register_hungry_kernel("scale", ""));
  CompileRequest request = request_for(config(128));
  request.options = {"--ptxas-options=--maxrregcount=32"};
  std::optional<Binary> front_end;
  const Compilation compiled =
      make_compiler(imaginary_gpu(), CompilerHost::worker)->compile_sharing(request, front_end);
  EXPECT_LE(compiled.binary.value().resources.registers.value(), 32U);
  EXPECT_FALSE(front_end);
}

TEST_F(Nvrtc, PrecompiledHeadersChangeNeitherCodeNorDiagnostics) {
  const std::string reduction = R"(#include <cub/block/block_reduce.cuh>
__global__ void scale(float* out, const float* in, int n) {
  using Reduce = cub::BlockReduce<float, 32 * per_thread>;
  __shared__ Reduce::TempStorage storage;
  out[threadIdx.x] = Reduce(storage).Sum(in[threadIdx.x]);
})";
  const auto worker = make_compiler(imaginary_gpu(), CompilerHost::worker);
  const Binary plain = compile(reduction).binary.value();
  const Compilation other = worker->compile(request_for(config(128, 4)));
  if (other.log.find("using precompiled") == std::string::npos)
    GTEST_SKIP() << "skipped: this NVRTC is too old, or the temporary folder too full";
  CompileRequest targeted = request_for(config(128));
  targeted.options = {"--gpu-architecture=sm_90a"};
  EXPECT_THAT(worker->compile(targeted).log,
              AllOf(HasSubstr("using precompiled"), HasSubstr("sm_90a")));
  const Binary again = worker->compile(request_for(config(128))).binary.value();
  EXPECT_EQ(cuda::digest_of_code(again.image), cuda::digest_of_code(plain.image));
  EXPECT_NE(cuda::digest_of_code(other.binary.value().image), cuda::digest_of_code(plain.image));

  project.write("scale.cu", reduction + "\nint a = missing;");
  EXPECT_THAT(worker->compile(request_for(config(128))).log, HasSubstr("scale.cu(7): error"));
  project.write("scale.cu", "#include <absent.h>\n" + reduction);
  EXPECT_THAT(worker->compile(request_for(config(128))).log,
              HasSubstr("scale.cu(1): catastrophic"));
}

TEST_F(Nvrtc, StandardHeadersAreSupplied) {
  const Compilation compiled = compile(R"(
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <stdint.h>
#include <type_traits>
#include <utility>
#include <cuda.h>
#include <cuda_runtime.h>
#include <cuda_bf16.h>
#include <cuda/std/cstdint>
#include "device_launch_parameters.h"
constexpr int twice(int x) { return 2 * x; }
__global__ void scale(float* out, const float* in, int n) {
  static_assert(std::is_same_v<std::uint64_t, cuda::std::uint64_t> && sizeof(int16_t) == 2);
  std::array<float, twice(1)> a{std::numeric_limits<float>::max(), FLT_MAX};
  std::swap(a[0], a[1]);
  const std::size_t i = std::min<std::uint32_t>(n, UINT32_MAX) % INT_MAX;
  constexpr float lowest = -INFINITY;
  assert(in[0] > lowest && in[0] != NAN);
  std::memcpy(out, in, 4);
  out[i] = std::sqrt(in[i]) + std::abs(a[0]) + M_PI + std::fmax(INFINITY, in[0]);
})");
  EXPECT_TRUE(compiled.binary) << compiled.log;
  EXPECT_THAT(compiled.log, Not(HasSubstr("warning")));
}

TEST_F(Nvrtc, AParameterDoesNotReachIntoCubWhereverThatIsIncluded) {
  project.write("reduce.cuh", "#pragma once\n#include <cub/block/block_scan.cuh>\n");
  project.write("scale.cu", R"(// CUB has template parameters called BLOCK_THREADS.
#include <cub/block/block_reduce.cuh>
static_assert(BLOCK_THREADS == 128);
#include "reduce.cuh"
#include <cub/cub.cuh>
__global__ void scale(float* out, const float* in, int n) {
  using Reduce = cub::BlockReduce<float, BLOCK_THREADS>;
  __shared__ Reduce::TempStorage storage;
  out[threadIdx.x] = Reduce(storage).Sum(in[threadIdx.x]);
})");
  edit("  layout:", "  BLOCK_THREADS: [128]\n  layout:");
  const Compilation compiled = compiler->compile(request_for(default_config(load())));
  EXPECT_TRUE(compiled.binary) << compiled.log;
}

TEST_F(Nvrtc, ADiagnosticNamesTheUsersFileAndLine) {
  project.write("parts/a.cuh", "#pragma once\n#include <cstdint>\n\nint a = missing_a;\n");
  const Compilation compiled = compile(
      "#include <cmath>\n#include \"parts/a.cuh\"\n#include \"parts/a.cuh\"\n"
      "__global__ void scale() { per_thread + missing_b; }");
  EXPECT_THAT(compiled.log,
              AllOf(HasSubstr("parts/a.cuh(4)"), HasSubstr("scale.cu(4)"), HasSubstr("2 errors")));
}

TEST_F(Nvrtc, HostCodeGetsAdviceThatWorks) {
  for (const std::string host :
       {"#include <chrono>\n", "int main() { scale<<<1, 1>>>(0, 0, 0); }\n",
        "void run(float* p) { cudaMalloc(&p, 4); }\n"}) {
    // Older releases let a launch pass.
    if (host.starts_with("int main") && release < cuda::Release{12, 3}) continue;
    EXPECT_THAT(compile(std::string(source) + host).log, HasSubstr("#ifndef __CUDACC_RTC__"));
    EXPECT_TRUE(compile(std::string(source) + "#ifndef __CUDACC_RTC__\n" + host + "#endif").binary);
  }
}

TEST_F(Nvrtc, ABinaryKnowsItsParametersSizes) {
  const auto sizes = [&](const std::string& parameters) {
    return compile("struct S { float a[5]; };\n__global__ void scale(" + parameters + ") {}")
        .binary.value()
        .parameter_sizes;
  };
  EXPECT_THAT(sizes("float* __restrict__, bool, short, int, double, S, float4"),
              ::testing::ElementsAre(8, 1, 2, 4, 8, 20, 16));
  EXPECT_THAT(sizes(""), ::testing::IsEmpty());
}

TEST_F(Nvrtc, TheSupportKernelCompiles) {
  const Compilation compiled = compiler->compile(support_kernel_request(Backend::cuda));
  EXPECT_TRUE(compiled.binary) << compiled.log;
}

// The default, and each value of each parameter once.
TEST_F(Nvrtc, EveryShippedKernelCompilesForSm90) {
  std::set<std::string> seen;
  const auto expect_compiles = [&](const CompileRequest& request) {
    if (!seen.insert(request.digest()).second) return;
    const Compilation compiled = compiler->compile(request);
    EXPECT_TRUE(compiled.binary) << compiled.log;
    EXPECT_THAT(compiled.log, Not(HasSubstr("warning #")));
  };
  for (const fs::path& file : list_folder(source_folder() / "spaces")) {
    const Instance instance(load_space(file), imaginary_gpu(), {});
    const Space& space = instance.space();
    if (space.reference_kernel) {
      expect_compiles(translate(instance, *space.reference_kernel, default_config(instance)));
    }
    for (std::size_t p = 0; p < instance.values().size(); ++p) {
      Point point = instance.written_default();
      for (point[p] = 0; point[p] < instance.values()[p].size(); ++point[p]) {
        const Settings settings = instance.config_at(point);
        if (instance.why_excluded(settings) || instance.why_unfit(settings)) continue;
        for (const KernelSpec* kernel : instance.kernels_of(settings)) {
          expect_compiles(translate(instance, *kernel, settings));
        }
      }
    }
  }
  EXPECT_GT(seen.size(), 10);
}

}  // namespace
}  // namespace warptune::test
