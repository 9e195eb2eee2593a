// `tune --sanitize`, with a script in the place of compute-sanitizer.

#include <nlohmann/json.hpp>

#include "core/support/text.hpp"
#include "tests/support/project.hpp"

namespace warptune::test {
namespace {

class SimulatedSanitizer : public ::testing::Test {
 protected:
  SimulatedSanitizer() {
    project.write("kernel.cu", "extern \"C\" __global__ void k(float* out) {}");
    project.write("space.yaml", R"yaml(
kernel: {source: kernel.cu, function: k}
problem: {n: [64, 128]}
parameters: {threads: [32, 64, 128]}
launch: {block: threads, grid: 1}
arguments: [{name: out, type: float32, size: n, access: write}]
verify: {reference: none}
)yaml");
    project.environment = {
        "LD_LIBRARY_PATH=" + program("../lib/simulated").string(),
        "SIMULATED_CUDA_SCRIPT=kernel=k block=64 us=10  kernel=k block=128 us=15  kernel=k us=90",
        "PATH=" + project.path("").string() + ":/usr/bin:/bin"};
  }

  /// `cases` are those of a shell's `case` on the words. Other calls run the program.
  void write_sanitizer(const std::string& cases) const {
    project.write("compute-sanitizer",
                  "#!/bin/sh\necho \"$*\" >> \"$0.log\"\ncase \"$*\" in\n" + cases + R"(
esac
while [ "${1#--}" != "$1" ]; do shift 2; done
exec "$@"
)");
    fs::permissions(project.path("compute-sanitizer"), fs::perms::owner_all);
  }
  [[nodiscard]] Exit tune(const std::string& option = "--sanitize") const {
    return project.run({"warptune", "tune", project.space(), "--device", "cuda:0", "--problem",
                        "n=128", "--json", option});
  }
  [[nodiscard]] std::string calls() const {
    return read_file(project.path("compute-sanitizer.log"));
  }

  Project project;
};

TEST_F(SimulatedSanitizer, AFindingRetiresAStoredWinnerAndIsNotSoughtTwice) {
  write_sanitizer(R"(*racecheck*threads=64*)
    echo "========= COMPUTE-SANITIZER"
    echo "========= Error: Race reported between Write access at k+0x70"
    echo "=========     and Read access at k+0x90 [128 hazards]"
    exit 1;;)");
  ASSERT_EQ(Json::parse(tune("--jobs=1").out)["runs"][0]["best"]["config"]["threads"], 64);

  const Exit exit = tune();
  ASSERT_EQ(exit.status, 0) << exit.err;
  const Json run = Json::parse(exit.out)["runs"][0];
  EXPECT_EQ(run["measured"], 0);
  EXPECT_EQ(run["best"]["config"]["threads"], 128);
  EXPECT_EQ(run["best"]["checks"], Json::array({"sanitizer"}));
  EXPECT_EQ(run["rejected"].at(0)["message"],
            "compute-sanitizer's racecheck reports: Error: Race reported between Write access at "
            "k+0x70 and Read access at k+0x90 [128 hazards]");
  const std::string made = calls();
  for (const std::string tool : {"memcheck", "racecheck", "initcheck", "synccheck"}) {
    EXPECT_THAT(made,
                ::testing::ContainsRegex(tool + "[^\n]* --config threads=128 --problem n=128"));
  }
  EXPECT_EQ(tune().status, 0);
  EXPECT_EQ(calls(), made);
}

TEST_F(SimulatedSanitizer, ASanitizerThatCannotRunBlamesNoCandidate) {
  write_sanitizer("*) echo '========= Error: Device not supported.'; exit 1;;");
  const Exit exit = tune();
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("could not check"), HasSubstr("Device not supported")));
  EXPECT_EQ(Json::parse(exit.out)["runs"][0]["counts"]["ok"], 3);
}

TEST_F(SimulatedSanitizer, AMissingSanitizerOrGpuShowsBeforeTheSearch) {
  project.edit("space.yaml", "function: k", "function: k, backends: [cuda, opencl]");
  const Exit on_cpu =
      project.run({"warptune", "tune", project.space(), "--device", "opencl:0", "--sanitize"});
  EXPECT_EQ(on_cpu.status, 2);
  EXPECT_THAT(on_cpu.err, HasSubstr("--sanitize needs a CUDA device"));

  const Exit exit = tune();
  if (exit.status != 2 && contains(exit.err, "checking the finalists"))
    GTEST_SKIP() << "skipped: this machine has compute-sanitizer";
  EXPECT_EQ(exit.status, 2);
  EXPECT_THAT(exit.err, HasSubstr("--sanitize needs compute-sanitizer"));
  EXPECT_FALSE(fs::exists(project.cache()));
}

}  // namespace
}  // namespace warptune::test
