// `warptune run`.

#include "core/backends/compilers.hpp"
#include "core/program/translate.hpp"
#include "tests/support/device_test.hpp"
#include "tuner/measure/array_file.hpp"

namespace warptune::test {
namespace {

class RunCommand : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    write_kernel(
        "#if mode == 3\n#error three\n#endif\n"
        "for (int k = 0; k < (mode == 0 ? 2000 : 1); ++k) ((WT_GLOBAL volatile float*)out)[i] = "
        "(mode == 2 ? 3 : 2) * in[i];");
    write_space("mode: [0, 1, 2, 3]");
    project.edit("space.yaml", "fill: random", "fill: i");
  }

  [[nodiscard]] Json run(std::vector<std::string> options, int status = 0) const {
    options.insert(options.begin(), {"run", "--json"});
    const Exit exit = warptune(options);
    EXPECT_EQ(exit.status, status) << exit.err;
    return Json::parse(exit.out);
  }

  [[nodiscard]] float last_saved() const {
    ArrayFile file({project.path("saved/out.npy"), {}}, ScalarType::float32);
    EXPECT_EQ(file.bytes(), 4000);
    return static_cast<float>(decode(&file.next_piece().at(3996), ScalarType::float32).real());
  }
};

TEST_P(RunCommand, VerifiesAndTimesWhatTheLauncherWouldChooseAndStoresNothing) {
  const Json untuned = run({});
  EXPECT_EQ(untuned.at("match"), "default");
  EXPECT_EQ(untuned.at("verified"), true);
  EXPECT_GT(untuned.at("time_ms"), 0);
  EXPECT_EQ(query().at("match"), "default");

  tune();
  const Json tuned = run({});
  EXPECT_EQ(tuned.at("match"), "exact");
  EXPECT_EQ(tuned.at("config").at("mode"), 1);
  EXPECT_THAT(warptune({"run", "--config", "default"}).out,
              AllOf(HasSubstr("mode=0"), HasSubstr("result  verified")));
}

TEST_P(RunCommand, TakesTheWinnersStoredBinary) {
  const Json tuned = tune();
  const Instance instance(load_space(project.space()), device, {});
  const Binary wrong =
      make_compiler(device)
          ->compile(translate(instance, instance.space().kernels[0], {{{"mode", 2}}}))
          .binary.value();
  for (const fs::path& file : list_folder(fs::path(tuned.at("results_file")).parent_path())) {
    if (file.extension() == ".bin") replace_file(file, pack(wrong));
  }
  EXPECT_EQ(run({}, 1).at("status"), "wrong_result");
}

TEST_P(RunCommand, SavesTheOutputsOfAWrongConfigurationToo) {
  EXPECT_EQ(run({"--config", "mode=1", "--save", project.path("saved")}).at("status"), "ok");
  EXPECT_EQ(last_saved(), 2 * 999);
  const Json wrong = run({"--config", "mode=2", "--save", project.path("saved")}, 1);
  EXPECT_EQ(wrong.at("status"), "wrong_result");
  EXPECT_EQ(wrong.at("time_ms"), nullptr);
  EXPECT_EQ(last_saved(), 3 * 999);
}

TEST_P(RunCommand, NamesACompileErrorAndAConfigurationThatIsNotOffered) {
  EXPECT_THAT(run({"--config", "mode=3"}, 1).at("message").get<std::string>(), HasSubstr("three"));
  EXPECT_THAT(run({"--config", "mode=4"}, 2).at("error").get<std::string>(),
              HasSubstr("not among the space's values"));
}

TEST_P(RunCommand, OnceLaunchesOnceAndClaimsNoVerdict) {
  write_kernel("out[i] += in[i] + mode; if (i == 0) printf(\"launched\\n\");");
  project.edit("space.yaml", "access: write", "fill: 1, access: read_write");
  // A worker's standard output goes nowhere, so this one comes from the command's own process.
  const Exit exit =
      warptune({"run", "--once", "--config", "mode=2", "--save", project.path("saved")});
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, AllOf(HasSubstr("launched\n"), HasSubstr("not verified")));
  EXPECT_EQ(exit.out.find("launched\n"), exit.out.rfind("launched\n"));
  EXPECT_EQ(last_saved(), 1 + 999 + 2);
}

WARPTUNE_ON_ALL_DEVICES(RunCommand);

}  // namespace
}  // namespace warptune::test
