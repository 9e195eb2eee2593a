// Tuning while the device, the disk or the toolchain fails or changes.

#include <warptune/launcher.hpp>

#include <csignal>

#include "core/support/text.hpp"
#include "tests/faults/stored_runs.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class Environment : public DeviceTest {
 protected:
  Environment() { write_kernel("out[i] = in[i];"); }

  [[nodiscard]] pid_t start_tuning() const {
    return project.start({"warptune", "tune", project.space(), "--strategy", "exhaustive",
                          "--device", device.selector()});
  }

  [[nodiscard]] EntryFolder entry_folder() const {
    return CacheLayout(project.cache()).folders(device.identity()).at(0);
  }

  void lose_the_device_and_resume(const std::string& how) {
    write_space("idle_blocks: \"range(100)\"");
    launch_idle_blocks();
    project.environment = preloading_faults({"DEAD_DEVICE=" + project.path("dead").string()});
    const pid_t child = start_tuning();
    wait_for_results(project.cache(), 5);
    project.write("dead", how);
    const Exit stopped = project.wait(child);
    EXPECT_EQ(stopped.status, 1);
    EXPECT_THAT(stopped.err, AllOf(HasSubstr("has stopped working"), HasSubstr("resumes")));
    const std::vector<Result> kept = journalled_results(project.cache());
    EXPECT_TRUE(std::ranges::all_of(kept, &Result::ok));

    fs::remove(project.path("dead"));
    const Json resumed = tune({"--strategy", "exhaustive"});
    EXPECT_EQ(resumed["reused"], kept.size());
    EXPECT_EQ(resumed["counts"]["ok"], 100);
  }

  float launch_once() const {
    Kernel kernel(Device(device.selector()), project.space(), {project.cache()});
    const Buffer<float> in(kernel.device(), std::vector<float>(1000, 7));
    const Buffer<float> out(kernel.device(), 1000);
    kernel.launch({{"n", 1000}}, out, in, 1000);
    kernel.launch({{"n", 1000}}, out, in, 1000);
    return out.read().back();
  }
};

TEST_P(Environment, ADeviceThatVanishesStopsTheRunAndBlamesNoCandidate) {
  lose_the_device_and_resume("vanishes");
}

TEST_P(Environment, NorDoesOneThatRefusesEveryLaunch) {
  lose_the_device_and_resume("refuses");
}

TEST_P(Environment, ACandidateThatBlocksTheRuntimeCostsOnlyItself) {
  write_space("block: [64, 32, 128]", "limits: {run_seconds: 1}");
  project.edit("space.yaml", R"y(64, grid: "ceil_div(n, 64)")y",
               R"y(block, grid: "ceil_div(n, block)")y");
  project.environment = preloading_faults({"STALLING_BLOCK=32"});
  const Json run = tune({"--strategy", "exhaustive"});
  EXPECT_EQ(run["counts"]["ok"], 2);
  EXPECT_THAT(results_of(run)["32"]["warptune_message"], HasSubstr("stopped answering"));
}

TEST_P(Environment, AFullDiskIsNamedAndDamagesNothing) {
  write_space("unused: [0, 1]");
  const Json winner = tune()["best"]["config"];
  write_space("unused: \"range(40)\"");
  // It fills up in a journal's header, among its records, and in the derived files.
  for (const char* free_bytes : {"0", "300", "4000", "19000"}) {
    project.environment = preloading_faults(
        {"FAULTY_FOLDER=" + project.cache().string(), std::string("FREE_BYTES=") + free_bytes});
    const Exit full = project.wait(start_tuning());
    EXPECT_EQ(full.status, 1);
    EXPECT_THAT(full.err, AllOf(HasSubstr("cannot write " + project.cache().string()),
                                HasSubstr("No space left on device")));
    EXPECT_EQ(warptune({"cache", "check"}).status, 0) << free_bytes;
    EXPECT_EQ(query()["config"], winner);
  }
  project.environment.clear();
  const std::size_t kept = journalled_results(project.cache()).size();
  EXPECT_GT(kept, 2);
  EXPECT_EQ(tune({"--strategy", "exhaustive"})["reused"], kept);
  for (const auto& [file, text] : snapshot_of(project.cache()))
    EXPECT_THAT(file, Not(HasSubstr(".draft")));
}

TEST_P(Environment, ACompilerWithAFullDiskFailsNoCandidateForGood) {
  write_kernel("out[i] = in[i] + 0 * variant;");
  write_space("variant: [0]");
  tune();
  write_space("variant: [0, 1]");
  const std::string own_files = project.path("pocl");
  for (const char* free_bytes : {"0", "20000"}) {
    project.environment =
        preloading_faults({"POCL_CACHE_DIR=" + own_files, "FAULTY_FOLDER=" + own_files,
                           std::string("FREE_BYTES=") + free_bytes});
    EXPECT_EQ(warptune({"tune"}).status, 1);
  }
  project.environment.clear();
  EXPECT_EQ(statuses_of(tune()), "0:ok 1:ok");
}

TEST_P(Environment, AReadOnlyCacheIsNamedAndStillServes) {
  write_space("unused: [0]");
  tune();
  copy_folder(project.cache(), project.path("other"));
  write_space("unused: [0, 1]");
  tune({"--cache", project.path("other")});
  const Snapshot before = snapshot_of(project.cache());
  project.environment = preloading_faults({"FAULTY_FOLDER=" + project.cache().string()});
  for (const Exit& exit :
       {warptune({"tune"}), project.run({"warptune", "cache", "merge", project.path("other")}),
        project.run({"warptune", "cache", "prune", "--space", "example", "--yes"})}) {
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.err,
                AllOf(HasSubstr(project.cache().string()), HasSubstr("Read-only file system")));
  }
  EXPECT_EQ(query()["match"], "exact");
  EXPECT_EQ(snapshot_of(project.cache()), before);
}

TEST_P(Environment, AnotherCompilerOrTimingMethodIsNamedAndNeverRankedWithThisOne) {
  write_space("unused: [0, 1]");
  tune();
  // An older compiler, whose times no run can beat.
  const fs::path journal = list_folder(entry_folder().journal_folder()).at(0);
  std::vector<std::string> damage;
  Journal old = parse_journal(read_file(journal), journal, damage).value();
  old.header.run_identity.conditions.at("compiler") = "old 1.0";
  for (Result& result : old.results) result.time_ms = 1e-9;
  for (Finalist& finalist : old.finals.at(0).ranking) finalist.time_ms = 1e-9;
  project.write(journal, journal_text(old));
  EXPECT_THAT(warptune({"cache", "check"}).out, HasSubstr("compiler changed from old 1.0 to"));
  EXPECT_EQ(query()["match"], "exact");

  for (const auto& [l2, change] :
       {std::pair("warm", "compiler changed"), std::pair("cold", "timing")}) {
    const Exit exit = warptune({"tune", "--json", "--l2", l2, "--budget", "2"});
    EXPECT_THAT(exit.err, AllOf(HasSubstr("not comparable"), HasSubstr(change)));
    const Json run = Json::parse(exit.out)["runs"][0];
    EXPECT_EQ(std::pair(run["measured"], run["reused"]), std::pair(Json(2), Json(0)));
    for (const Json& result : results_of(run)) EXPECT_GT(result["time"], 1e-9);
  }
}

TEST_P(Environment, TheLauncherWarnsOnceOfACutFileAndRuns) {
  write_space("unused: [0]");
  tune();
  for (const fs::path& file : list_folder(entry_folder().path)) {
    if (file != entry_folder().entry_file() && file.extension() != ".bin") continue;
    const std::string whole = read_file(file);
    fs::resize_file(file, whole.size() / 2);
    ::testing::internal::CaptureStderr();
    EXPECT_EQ(launch_once(), 7);
    const std::string warnings = ::testing::internal::GetCapturedStderr();
    EXPECT_THAT(split(trim(warnings), '\n'),
                ::testing::ElementsAre(HasSubstr(file.filename().string())));
    project.write(file, whole);
  }
}

TEST_P(Environment, NeitherALaunchNorAShorterRunCostsTheTunedEntry) {
  write_kernel(
      "float x = in[i];\nfor (int k = 0; k < 2000 * slow; ++k) x = x * x + 0.1f;\n"
      "out[i] = x > 1e30f ? in[i] : in[i] + 0 * (x > 0);");
  write_space("slow: [1, 0], idle_blocks: [0]", "verify: {reference: none}");
  launch_idle_blocks();
  ASSERT_EQ(tune()["best"]["config"]["slow"], 0);
  const Snapshot tuned = snapshot_of(project.cache());
  launch_once();
  EXPECT_EQ(snapshot_of(project.cache()), tuned);
  tune({"--budget", "1"});
  EXPECT_EQ(query()["config"]["slow"], 0);

  // The hardest case: the entry is a copy without journals, and the run is killed.
  fs::remove_all(entry_folder().journal_folder());
  project.edit("space.yaml", "idle_blocks: [0]", "idle_blocks: \"range(400)\"");
  const pid_t child = start_tuning();
  wait_for_results(project.cache(), 6);
  ::kill(child, SIGKILL);
  ASSERT_EQ(project.wait(child).status, -SIGKILL);
  const Json chosen = query();
  EXPECT_EQ(chosen["config"], Json({{"slow", 0}, {"idle_blocks", 0}}));
  EXPECT_EQ(chosen["retune"], false);
}

TEST_P(Environment, TuneRefusesANewerFormatByNameAndLeavesItUntouched) {
  write_space("unused: [0]");
  tune();
  const fs::path journal = list_folder(entry_folder().journal_folder()).at(0);
  project.edit(journal, "\"format\":1", "\"format\":99");
  const Snapshot before = snapshot_of(project.cache());
  const Exit exit = warptune({"tune", "--retune"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr(journal.string() + " has cache format 99"));
  EXPECT_EQ(snapshot_of(project.cache()), before);
}

INSTANTIATE_TEST_SUITE_P(Cpu, Environment, ::testing::Values(Target::cpu), name_of_target);

}  // namespace
}  // namespace warptune::test
