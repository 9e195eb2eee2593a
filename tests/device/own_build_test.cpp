// From a file as it is to a winner, and back into the user's own build.

#include <warptune/launcher.hpp>

#include "core/cuda/cubin.hpp"
#include "core/cuda/nvcc/nvcc_program.hpp"
#include "core/device/compile_options.hpp"
#include "tests/support/cuda_sources.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class OwnBuild : public DeviceTest {};

TEST_P(OwnBuild, TuningCompilesNothingAfterCompile) {
  write_kernel("#if mode == 2\n#error two\n#endif\nout[i] = in[i] + (i < mode - 9);");
  write_space("mode: [0, 1, 2]");
  ASSERT_EQ(warptune({"compile", "--all"}).status, 0);
  const Json run = tune();
  EXPECT_EQ(statuses_of(run), "0:ok 1:ok 2:compile_error");
  EXPECT_EQ(run.at("compiled"), 0);
  EXPECT_EQ(tune({"--retune"}).at("compiled"), 1);
}

TEST_P(OwnBuild, ReplacedValuesReachTheKernelAndTheExport) {
  write_kernel("out[i] = TILE == 8 && depth == 3 ? in[i] : 0;",
               "#define TILE 4\nenum { depth = 1 };\n");
  write_space(
      "TILE: {values: [4, 8], define: replace}, depth: {values: [1, 3], define: replace}, "
      "type: {values: [unsigned int], define: always}",
      "verify: {reference: {kernel: {function: k, source: right.cu}}}\n"
      "compile: {options: [{option: -DWIDE, when: TILE == 8}, {option: -DNO, when: TILE == 4}]}");
  project.write("right.cu", read_file(project.path("kernel.cu")));
  project.edit("right.cu", "TILE == 8 && depth == 3", "true");
  const std::string source = read_file(project.path("kernel.cu"));
  EXPECT_EQ(tune().at("best").at("config"),
            (Json{{"TILE", 8}, {"depth", 3}, {"type", "unsigned int"}}));
  EXPECT_EQ(read_file(project.path("kernel.cu")), source);

  const Exit flags = project.run({"warptune", "export", project.space(), "--format", "flags"});
  ASSERT_EQ(flags.status, 0) << flags.err;
  EXPECT_THAT(flags.out, AllOf(::testing::StartsWith("-DWIDE "), HasSubstr(" -DTILE=8\n"),
                               HasSubstr(" '-Dtype=unsigned int' "), Not(HasSubstr("depth"))));
  EXPECT_THAT(flags.err, AllOf(HasSubstr("kernel.cu:2:14: no option can override this TILE"),
                               HasSubstr("this depth. Change its value to 3"),
                               HasSubstr("block 64, grid 16")));
  const Exit json = project.run({"warptune", "export", "--format", "flags", "--json"});
  EXPECT_EQ(Json::parse(json.out)["kernels"][0]["edits"].size(), 2);

  project.edit("kernel.cu", "in[i] : 0", "in[i] : 1");
  EXPECT_THAT(project.run({"warptune", "export", "--format", "flags"}).err, HasSubstr("stale"));
}

TEST_P(OwnBuild, TheExportAsksOnlyForEditsThatNoOptionCanMake) {
  write_kernel("#ifdef SLOW\nout[i] = 0;\n#else\nout[i] = TILE == 8;\n#endif",
               "#ifndef TILE // rows\n#define TILE 4\n#endif\n#define SLOW\n");
  write_space("TILE: {values: [4, 8], define: replace}, SLOW: {values: [1, 0], define: replace}",
              "verify: {reference: {values: {out: 1}}}");
  EXPECT_EQ(tune().at("best").at("config"), (Json{{"TILE", 8}, {"SLOW", 0}}));
  const Exit flags = project.run({"warptune", "export", project.space(), "--format", "flags"});
  EXPECT_THAT(flags.out, AllOf(HasSubstr("-DTILE=8"), Not(HasSubstr("SLOW"))));
  EXPECT_THAT(flags.err, AllOf(HasSubstr("remove this #define of SLOW"), Not(HasSubstr("TILE"))));
}

TEST_P(OwnBuild, AStructPassedByPointerIsTunedGuardedAndLaunched) {
  project.write("kernel.cu", R"(#include <warptune/portable.h>
typedef struct { int add; float scale; } Params;
WT_KERNEL k(WT_GLOBAL float* out, WT_GLOBAL Params* p) {
  *out = p->scale * 4 + p->add;
  if (mode == 1) p->add = 0;
})");
  project.write("space.yaml", R"(kernel: {source: kernel.cu, function: k, backends: [cuda, opencl]}
parameters: {mode: [0, 1]}
launch: {block: 1, grid: 1}
arguments:
  - {name: out, type: float32, size: 1, access: write}
  - name: p
    type: struct
    by_pointer: true
    fields: [{name: add, type: int32, value: 3}, {name: scale, type: float32, value: 0.5}]
verify: {reference: {values: {out: 5}}}
)");
  EXPECT_EQ(statuses_of(tune()), "0:ok 1:wrong_result");

  struct Params {
    int add;
    float scale;
  };
  Options options;
  options.cache = project.cache();
  Kernel kernel(Device(device.selector()), project.space(), options);
  const Buffer<float> out(kernel.device(), 1);
  kernel.launch({}, out, Buffer<Params>(kernel.device(), std::vector{Params{1, 2}}));
  EXPECT_EQ(out.read()[0], 9);
  EXPECT_THAT(mistake_in([&] {
                kernel.launch({}, out, Params{1, 2});
              }),
              HasSubstr("takes a Buffer"));
  EXPECT_THAT(mistake_in([&] { kernel.launch({}, out, out); }), HasSubstr("needs 8 bytes"));
}

TEST_P(OwnBuild, AConstantThatKeepsAParameterOutIsPointedOut) {
  write_kernel("const int rows = 2;\nout[i] = rows * in[i];");
  write_space("rows: [2, 4]");
  EXPECT_THAT(warptune({"space"}).err,
              AllOf(HasSubstr("kernel.cu:6:"), HasSubstr("'rows'"), HasSubstr("define: replace")));
}

WARPTUNE_ON_ALL_DEVICES(OwnBuild);

class NvccBuild : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped()) return;
    try {
      nvcc = cuda::find_nvcc(device);
    } catch (const Error& error) {
      GTEST_SKIP() << "skipped: " << error.what();
    }
  }

  [[nodiscard]] std::vector<fs::path> stored_binaries() const {
    std::vector<fs::path> files;
    const fs::path entry = query().at("entry").get<std::string>();
    for (const fs::path& file : list_folder(entry.parent_path())) {
      if (file.extension() == ".bin") files.push_back(file);
    }
    return files;
  }

  fs::path nvcc;
};

TEST_P(NvccBuild, TheLauncherNeedsNoNvccWhileItHasTheBinary) {
  project.write("kernel.cu", R"(#include <vector>
#define STEP 1
__constant__ float factor[1];
extern "C" __global__ void k(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = factor[0] * in[i] + (n == STEP);
}
int main() { std::vector<float> host(STEP); }
)");
  write_space("STEP: {values: [1, 2, 3, 4, 5], define: replace}", "compile: {compiler: nvcc}");
  project.edit("space.yaml", "value: n}",
               "value: n}\n  - {name: factor, type: float32, size: 1, memory: constant}");
  EXPECT_EQ(statuses_of(tune({"--jobs", "1"})), "1:ok 2:ok 3:ok 4:ok 5:ok");

  const auto launch = [&] {
    Options options;
    options.cache = project.cache();
    options.log = [](const auto&...) {};
    Kernel kernel(Device(device.selector()), project.space(), options);
    kernel.set_constant("factor", std::vector{3.0F});
    const Buffer<float> in(kernel.device(), std::vector(1000, 2.0F));
    const Buffer<float> out(kernel.device(), 1000);
    kernel.launch({{"n", 1000}}, out, in, 1000);
    return out.read()[999];
  };
  ::setenv("CUDACXX", "/nowhere/nvcc", 1);
  EXPECT_EQ(launch(), 6);
  fs::remove(stored_binaries().at(0));
  EXPECT_THAT(launch, ::testing::ThrowsMessage<Error>(
                          AllOf(HasSubstr("no stored binary"), HasSubstr("nvcc is missing"))));
  ::unsetenv("CUDACXX");
  EXPECT_EQ(launch(), 6);
}

TEST_P(NvccBuild, TheExportedFlagsGiveTheWinnersMachineCode) {
  if (device.compute_capability != 90) GTEST_SKIP() << "skipped: wgmma needs sm_90";
  project.write("kernel.cu", register_hungry_kernel("k", "__launch_bounds__(BOUND, 1)"));
  project.edit("kernel.cu", "float a[80];",
               "float a[80]; asm volatile(\"wgmma.fence.sync.aligned;\");");
  project.edit("kernel.cu", "if (i >= n) return;", "");
  write_space("BOUND: [128], cap: [48]",
              "compile: {compiler: nvcc, max_registers: cap, options: [--use_fast_math]}");
  project.edit("space.yaml", "n: [1000]", "n: [1024]");
  project.edit("space.yaml", "block: 64, grid: \"ceil_div(n, 64)\"", "block: 128, grid: 8");
  tune();
  const Exit flags = project.run({"warptune", "export", project.space(), "--format", "flags"});
  std::vector<std::string> command = option_words({flags.out});
  command.insert(command.begin(),
                 {nvcc, "-cubin", project.path("kernel.cu"), "-o", project.path("own.cubin")});
  const SubprocessEnd built = run_to_end({command});
  ASSERT_TRUE(built.succeeded) << flags.out << built.output;
  const Binary winner = unpack_binary(read_file(stored_binaries().at(0))).value();
  EXPECT_LE(winner.resources.registers.value(), 48U);
  EXPECT_EQ(cuda::code_of_kernel(read_file(project.path("own.cubin")), winner.symbol),
            cuda::code_of_kernel(winner.image, winner.symbol));

  project.edit("space.yaml", "--use_fast_math", "-arch=sm_90a");
  tune();
  EXPECT_THAT(project.run({"warptune", "export", project.space(), "--format", "flags"}).out,
              ::testing::StartsWith("-gencode=arch=compute_90a,code=sm_90a "));
}

WARPTUNE_ON_CUDA(NvccBuild);

}  // namespace
}  // namespace warptune::test
