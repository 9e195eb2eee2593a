// Options as builds write them, and the target that follows from them.

#include "core/cuda/target.hpp"

#include "core/device/compile_options.hpp"
#include "tests/support/compile_project.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;

TEST(OptionWords, AnItemMayHoldSeveralAsABuildFileHasThem) {
  EXPECT_THAT(
      option_words({" -O3  -Xcompiler '-fPIC -Wall' -DT=unsigned int -DN=\"a\"", "-G"}),
      ElementsAre("-O3", "-Xcompiler", "-fPIC -Wall", "-DT=unsigned int", "-DN=\"a\"", "-G"));
  EXPECT_THAT(option_words({"-DX=a - b -1 -O3"}), ElementsAre("-DX=a - b -1", "-O3"));
  std::vector<std::string> words = option_words({"-Ia -I b -I=c -Xcompiler -Id -O3"});
  EXPECT_THAT(take_option(words, {"-I"}), ElementsAre("a", "b", "c"));
  EXPECT_THAT(words, ElementsAre("-Xcompiler", "-Id", "-O3"));
}

std::string target_among(const std::string& options, std::uint64_t capability) {
  std::vector<std::string> words = option_words({options + " -O3"});
  const auto target = cuda::take_target(words, capability);
  EXPECT_THAT(words, ElementsAre("-O3"));
  return target ? target->ptx + " " + target->code : "none";
}

TEST(Targets, AreThoseThatTheUsersProgramWouldRun) {
  const std::string fat =
      "-gencode arch=compute_80,code=[sm_80,compute_80] -gencode=arch=compute_90a,code=sm_90a";
  EXPECT_EQ(target_among(fat, 90), "90a 90a");
  EXPECT_EQ(target_among(fat, 86), "80 80");
  EXPECT_EQ(target_among(fat, 100), "80 100");
  EXPECT_EQ(target_among("-arch sm_90a", 90), "90a 90a");
  EXPECT_EQ(target_among("-arch=sm_75", 90), "75 90");
  EXPECT_EQ(target_among("--gpu-architecture=compute_80 -code=sm_86,sm_90", 89), "80 86");
  EXPECT_EQ(target_among("-arch=sm_100f", 103), "100f 100f");
  EXPECT_EQ(target_among("-arch=native", 90), "none");
  EXPECT_EQ(target_among("", 90), "none");
  EXPECT_THAT(mistake_in([] { target_among("-arch=sm_90a", 100); }),
              HasSubstr("for sm_90a alone, which a device of sm_100 cannot run"));
  EXPECT_THAT(mistake_in([] { target_among("-gencode arch=compute_80,code=sm_80", 90); }),
              HasSubstr("sm_80 alone"));
}

using OwnInstructions = CompileProject;

TEST_F(OwnInstructions, GetTheirTargetUnderBothCompilers) {
  project.write("k.cu", R"(__global__ void k(float* out) {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  out[threadIdx.x] = A;
})");
  write_space("by: [nvrtc, nvcc], cap: [0, 64], A: [1, 2, 3]", "compiler: by, max_registers: cap");
  project.write("space.yaml", read_file(project.space()) + "constraints: [cap == 0 or A == 1]\n");
  EXPECT_EQ(statuses_of(compile({"--all", "--jobs", "1"})), "ok ok ok ok ok ok ok ok");
  ASSERT_EQ(run_compile({"--ptx", project.path("k.ptx")}).status, 0);
  EXPECT_THAT(read_file(project.path("k.ptx")), HasSubstr(".target sm_90a"));
}

TEST_F(OwnInstructions, AreNotTargetedWithoutNeed) {
  project.write("k.cu", "__global__ void k(float* out) { *out = 1; }");
  for (const std::string compiler : {"nvrtc", "nvcc"}) {
    write_space("", "compiler: " + compiler);
    ASSERT_EQ(run_compile({"--ptx", project.path("k.ptx")}).status, 0);
    EXPECT_THAT(read_file(project.path("k.ptx")), HasSubstr(".target sm_90\n"));
    write_space("", "options: [-arch=sm_90a], compiler: " + compiler);
    ASSERT_EQ(run_compile({"--ptx", project.path("k.ptx")}).status, 0);
    EXPECT_THAT(read_file(project.path("k.ptx")), HasSubstr(".target sm_90a\n"));
  }
}

}  // namespace
}  // namespace warptune::test
