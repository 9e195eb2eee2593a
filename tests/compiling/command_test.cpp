// `warptune compile`.

#include "tests/support/compile_project.hpp"

namespace warptune::test {
namespace {

class CompileCommand : public CompileProject {
 protected:
  CompileCommand() {
    project.write("k.cu", R"(template <int WORDS> __global__ void k(float* out) {
  __shared__ float tile[WORDS];
  tile[threadIdx.x] = out[0]; __syncthreads(); out[threadIdx.x] = tile[threadIdx.x ^ 1] + SIZE;
})");
    write_space("WORDS: [32, 64, 16384], extra: [0, 1024]", "defines: {SIZE: n}", "k<WORDS>");
    project.edit("space.yaml", "grid: 1}", "grid: 1, shared_bytes: extra}\nproblem: {n: [5, 6]}");
  }
};

TEST_F(CompileCommand, ShowsTheDefaultOrAGivenConfiguration) {
  const Json usual = compile().at("candidates");
  ASSERT_EQ(usual.size(), 1);
  EXPECT_EQ(usual[0]["config"], (Json{{"WORDS", 32}, {"extra", 0}}));
  EXPECT_EQ(usual[0]["resources"]["spill_bytes"], 0);
  EXPECT_GT(usual[0]["resources"]["registers"], 0);
  EXPECT_EQ(
      compile({"--config", "WORDS=64,extra=1024"})["candidates"][0]["resources"]["shared_bytes"],
      256 + 1024);
  EXPECT_THAT(run_compile().out, AllOf(HasSubstr("WORDS=32"), HasSubstr("registers")));
}

TEST_F(CompileCommand, AllCoversEveryProblemAndCompilesEachSourceOnce) {
  const Json report = compile({"--all"});
  const std::string one_problem = "ok ok ok ok compile_error compile_error";
  EXPECT_EQ(statuses_of(report), one_problem + " " + one_problem);
  EXPECT_EQ(report.at("compiled"), 6);
  EXPECT_THAT(report["candidates"][4]["message"].get<std::string>(), HasSubstr("too much shared"));
  EXPECT_EQ(statuses_of(compile({"--all", "--problem", "n=6"})), one_problem);
}

TEST_F(CompileCommand, FailsWhereNothingCompiles) {
  const Exit exit = run_compile({"--config", "WORDS=16384", "--json"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_EQ(statuses_of(Json::parse(exit.out)), "compile_error");
  EXPECT_THAT(exit.err, HasSubstr("too much shared"));
}

TEST_F(CompileCommand, WritesCodeForTheArchitectureAskedFor) {
  const Exit exit = project.run({"warptune", "compile", project.space(), "--arch", "sm_80", "--ptx",
                                 project.path("k.ptx"), "--cubin", project.path("k.cubin")});
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(read_file(project.path("k.ptx")), HasSubstr(".target sm_80"));
  EXPECT_TRUE(read_file(project.path("k.cubin")).starts_with("\177ELF"));
}

TEST_F(CompileCommand, WarnsOfWhatWouldSpoilTheTuning) {
  EXPECT_EQ(run_compile().err, "");
  project.edit("k.cu", "float* out", "float* out, int n");
  project.edit("space.yaml", "extra: [0, 1024]", "extra: [0, 1024], unused: [1, 2]");
  const Exit exit = run_compile();
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("takes 2 arguments, but is given 1"),
                              HasSubstr("neither the kernel nor the space uses 'unused'")));
}

TEST_F(CompileCommand, TakesABuildsWholeCommandLine) {
  project.write("first.cu", "#define FIRST 1\n");
  project.write("k.cu", "__global__ void k(float* out) { *out = FIRST; }");
  write_space("", "compiler: nvcc, options: -x cu -include first.cu -c k.cu other.o libz.a -o k.o");
  EXPECT_EQ(statuses_of(compile()), "ok");
  write_space("A: [1]", "compiler: nvcc, options: [{option: -Ifast, when: A == 1}]");
  EXPECT_THAT(run_compile().err, HasSubstr("the same for every candidate"));
  write_space("", "compiler: /opt/cuda/bin/nvcc");
  EXPECT_THAT(run_compile().err, HasSubstr("set CUDACXX"));
}

TEST_F(CompileCommand, BadArgumentsAreNamed) {
  const auto refusal = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"warptune", "compile", project.space()});
    const Exit exit = project.run(words);
    EXPECT_EQ(exit.status, 2) << words[3];
    return exit.err;
  };
  EXPECT_THAT(refusal({"--arch", "hopper"}), HasSubstr("such as sm_90"));
  EXPECT_THAT(refusal({"--config", "WORD=32"}), HasSubstr("Did you mean 'WORDS'"));
  EXPECT_THAT(refusal({"--config", "WORDS=33"}), HasSubstr("not among the space's values"));
  EXPECT_THAT(refusal({"--all", "--ptx", "k.ptx"}), HasSubstr("for one configuration"));
  EXPECT_THAT(refusal({"--arch", "sm_90", "--device", "cuda:0"}), HasSubstr("Give one"));
}

}  // namespace
}  // namespace warptune::test
