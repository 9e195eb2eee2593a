// Headers, types and options as people write them for nvcc.

#include "core/cuda/cubin.hpp"
#include "core/support/text.hpp"
#include "tests/support/cuda_sources.hpp"
#include "tests/support/nvrtc_test.hpp"

namespace warptune::test {
namespace {

class NvrtcInput : public Nvrtc {
 protected:
  static std::string kernel(const std::string& body) {
    return "__global__ void scale(float* out, const float* in, int n) {\n" + body + "\n}\n";
  }

  void expect_compiles(const std::string& text) {
    const Compilation compiled = compile(text);
    EXPECT_TRUE(compiled.binary) << text << compiled.log;
    EXPECT_THAT(compiled.log, Not(HasSubstr("warning"))) << text;
  }

  CompileRequest request_with(const std::string& text, std::vector<std::string> options) {
    project.write("scale.cu", text);
    CompileRequest request = request_for(config(128));
    request.options = std::move(options);
    return request;
  }

  /// Directly, in a worker, which precompiles slow headers, and on a shared front end.
  std::vector<Compilation> compile_every_way(const CompileRequest& request) {
    if (!worker_) worker_ = make_compiler(imaginary_gpu(), CompilerHost::worker);
    std::optional<Binary> front_end;
    return {compiler->compile(request), worker_->compile(request),
            worker_->compile_sharing(request, front_end)};
  }

 private:
  std::unique_ptr<Compiler> worker_;
};

TEST_F(NvrtcInput, EachPromisedHeaderCompilesAlone) {
  for (const std::string& header : split(
           "cassert assert.h cfloat float.h climits limits.h cmath math.h cstddef stddef.h cstdint "
           "stdint.h cinttypes cstdio stdio.h cstdlib stdlib.h cstring string.h memory.h malloc.h "
           "sys/types.h algorithm array bit complex concepts functional initializer_list iterator "
           "limits numeric optional span tuple type_traits utility cuda.h cuda_runtime.h "
           "cuda_fp16.h cuda_bf16.h cuda_fp8.h cuComplex.h mma.h cooperative_groups.h "
           "cooperative_groups/reduce.h cuda/atomic cuda/barrier cuda/pipeline cuda/std/limits",
           ' ')) {
    if (contains(" concepts optional span ", " " + header + " ") && release < cuda::Release{12, 3})
      continue;
    if (header == "numeric" && release < cuda::Release{12, 6}) continue;
    expect_compiles("#include <" + header + ">\n" + kernel(""));
  }
}

TEST_F(NvrtcInput, TheLibrariesWorkTogether) {
  // Some releases warn about their own headers.
  const Compilation compiled = compile(R"(#include <algorithm>
#include <climits>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cub/cub.cuh>
#include <memory.h>
#include <thrust/complex.h>
static_assert(std::max({1, 3, 2}) == 3 && std::min({4, 2, 5}) == 2);
static_assert(std::max(1, 2, [](int a, int b) { return a > b; }) == 1);
static_assert(alignof(thrust::complex<float>) == 8 && alignof(thrust::complex<double>) == 16);
__host__ __device__ float twice(float x) { return 2 * x; }
)" + kernel(R"(
  using Load = cub::BlockLoad<float, 128, 2, cub::BLOCK_LOAD_TRANSPOSE>;
  using Scan = cub::BlockScan<float, 128>;
  __shared__ Load::TempStorage loading;
  __shared__ Scan::TempStorage scanning;
  float items[2];
  Load(loading).Load(in, items);
  Scan(scanning).InclusiveSum(items, items);
  memcpy(out + 1, items, sizeof items);
  const thrust::complex<float> z = 2 * thrust::exp(thrust::complex<float>(items[0], n % INT_MAX));
  cuda::atomic_ref<float, cuda::thread_scope_device>(*out).store(twice(thrust::norm(z)));)"));
  EXPECT_TRUE(compiled.binary) << compiled.log;
}

TEST_F(NvrtcInput, InfinityAndNanAreConstantsOfTheRightValue) {
  expect_compiles("constexpr float low = -INFINITY, none = NAN;\nstatic_assert(low < -3e38f);\n" +
                  kernel("out[0] = low; out[1] = none; out[2] = HUGE_VAL;"));
  const auto code = [&](const std::string& value) {
    return cuda::digest_of_code(compile(kernel("*out = " + value + ";")).binary.value().image);
  };
  EXPECT_EQ(code("INFINITY"), code("__int_as_float(0x7f800000)"));
  EXPECT_EQ(code("isnan(NAN)"), code("1"));
}

TEST_F(NvrtcInput, TypesThatNvccHasAreThereUnlessTheSourceHasItsOwn) {
  const std::string use = R"(
__global__ void scale(float* out, const __grid_constant__ CUtensorMap map, uint n) {
  static_assert(sizeof map == 128 && sizeof(ushort) == 2 && sizeof(ulong) == 8);
  out[n] = reinterpret_cast<const int32_t&>(map);
})";
  for (const char* opening : {"#include <cuda.h>", "#include <cuda/barrier>\n#include <cuda.h>"}) {
    for (const Compilation& compiled : compile_every_way(request_with(opening + use, {}))) {
      ASSERT_TRUE(compiled.binary) << compiled.log;
      EXPECT_EQ(compiled.binary->symbol, "_Z5scalePf14CUtensorMap_stj");
      EXPECT_THAT(compiled.binary->parameter_sizes, ::testing::ElementsAre(8, 128, 4));
    }
  }
  expect_compiles(
      "#include <cuda.h>\n#include <cstdlib>\ntypedef unsigned long long ulong;\n"
      "struct CUtensorMap { char bytes[128]; };\n#define uint unsigned" +
      use);
  EXPECT_THAT(compile(kernel("uint a = missing;")).log,
              AllOf(HasSubstr("scale.cu(2)"), HasSubstr("1 error"), HasSubstr("\"missing\"")));
}

TEST_F(NvrtcInput, OptionsForNvccAloneAreDropped) {
  const std::string text = kernel("*out = [](float x) { return x / KEPT; }(*in);");
  const auto code = [&](const std::vector<std::string>& options) {
    const Compilation compiled = compiler->compile(request_with(text, options));
    EXPECT_TRUE(compiled.binary) << compiled.log;
    return compiled.binary ? cuda::digest_of_code(compiled.binary->image) : "";
  };
  EXPECT_EQ(code({"--expt-extended-lambda", "--expt-relaxed-constexpr", "--extended-lambda", "-O0",
                  "-Xcompiler", "-DKEPT=5", "-Xcompiler -fPIC", "-Xcompiler=-Wall", "-ccbin", "g++",
                  "-ccbin g++-12", "-g", "-lcublas", "-L/opt/lib", "-O3 -std c++17", "-D", "KEPT=3",
                  "-gencode arch=compute_80,code=sm_80", "-arch=native"}),
            code({"-DKEPT=3"}));
  EXPECT_NE(code({"-O3 -prec-div false", "-DKEPT=3"}), code({"-DKEPT=3"}));

  const Compilation capped = compiler->compile(
      request_with(register_hungry_kernel("scale", ""), {"-Xptxas", "-O3,--maxrregcount=32"}));
  EXPECT_LE(capped.binary.value().resources.registers.value(), 32U);
}

TEST_F(NvrtcInput, NvccIsSuggestedWhereItWouldHelp) {
  const auto last_line = [&](const std::string& text, const std::vector<std::string>& options) {
    return split(compiler->compile(request_with(text, options)).log, '\n').back();
  };
  const auto suggests =
      AllOf(::testing::StartsWith("note:"), HasSubstr("compile: {compiler: nvcc}"));
  for (const char* host :
       {"#include <cublas_v2.h>\n", "#include <vector>\n", "__host__ void f() {}\n",
        "#include <algorithm>\nvoid f(int* a) { std::sort(a, a + 2); }\n",
        "void f(float* p) { cudaMalloc(&p, 4); }\n"}) {
    EXPECT_THAT(last_line(kernel("") + host, {}), suggests) << host;
  }
  EXPECT_THAT(last_line(kernel(""), {"--no-such-option"}), suggests);
  EXPECT_THAT(last_line(kernel("*out = missing;"), {}), Not(HasSubstr("nvcc")));
}

TEST_F(NvrtcInput, TheAssemblersErrorIsInTheLog) {
  const auto with_words = [&](const std::string& words) {
    return compile_every_way(request_with(
        "#include <cuda_fp16.h>\n" +
            kernel("__shared__ float s[" + words + "]; s[n] = 1; __syncthreads(); *out = s[1];"),
        {}));
  };
  for (const Compilation& compiled : with_words("65536")) {
    EXPECT_THAT(compiled.log, AllOf(HasSubstr("ptxas error"), HasSubstr("too much shared data"),
                                    Not(HasSubstr("ptxas info"))));
  }
  for (const Compilation& compiled : with_words("100"))
    EXPECT_EQ(compiled.binary.value().resources.shared_bytes, 400U);
}

TEST_F(NvrtcInput, SharedMemoryIsThatOfTheKernelItself) {
  const std::string other =
      "(float* p) { __shared__ float s[64]; s[threadIdx.x] = 1; __syncthreads(); *p = s[1]; }\n";
  EXPECT_EQ(compile("__global__ void a" + other + kernel("") + "__global__ void z" + other)
                .binary.value()
                .resources.shared_bytes,
            0U);
}

TEST_F(NvrtcInput, ATargetInTheOptionsHoldsEveryWay) {
  const std::string text = "#include <cuda/barrier>\n" +
                           kernel(R"(asm volatile("wgmma.fence.sync.aligned;" ::: "memory");)");
  for (const Compilation& compiled : compile_every_way(request_with(text, {})))
    EXPECT_THAT(compiled.log, HasSubstr("not supported on .target"));
  const CompileRequest request = request_with(text, {"--gpu-architecture=sm_90a"});
  for (const Compilation& compiled : compile_every_way(request))
    EXPECT_THAT(compiled.log, HasSubstr("for 'sm_90a'"));

  const auto worker = make_compiler(imaginary_gpu(), CompilerHost::worker);
  std::optional<Binary> front_end;
  worker->compile_sharing(request_with(text, {}), front_end);
  if (!front_end) GTEST_SKIP() << "skipped: there is no ptxas beside NVRTC";
  front_end.reset();
  EXPECT_TRUE(worker->compile_sharing(request, front_end).binary);
  EXPECT_TRUE(front_end);
}

}  // namespace
}  // namespace warptune::test
