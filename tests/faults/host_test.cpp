// Tuning on a host that limits, suspends or otherwise hinders the tuner.

#include <fmt/core.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "core/support/subprocess.hpp"
#include "tests/faults/stored_runs.hpp"
#include "tests/support/device_test.hpp"
#include "tuner/workers/host_limits.hpp"

namespace warptune::test {
namespace {

class Host : public DeviceTest {
 protected:
  Host() { write_kernel("out[i] = in[i] + 0 * variant;"); }

  /// Runs `tune` as "$@" of a shell's script, and returns what that prints.
  [[nodiscard]] std::string tune_in_shell(const std::string& script) const {
    return run_to_end({{"/bin/sh", "-c", script, "sh", program("warptune"), "tune", project.space(),
                        "--device", device.selector(), "--cache", project.cache()}})
        .output;
  }

  static std::vector<pid_t> workers_of(pid_t tuner) {
    std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", tuner));
    return {std::istream_iterator<pid_t>(children), {}};
  }
};

TEST_P(Host, AWorkerThatDiesForLackOfMemoryBlamesNoCandidate) {
  write_space("variant: [0], pad: [0, 2**22]");
  project.edit("space.yaml", "size: n, fill", "size: n + pad, fill");
  project.environment = preloading_faults({"LARGEST_BUFFER=8000000"});
  const Json capped = tune();
  EXPECT_EQ(statuses_of(capped), "0,0:ok 0,4194304:crashed");
  EXPECT_EQ(results_of(capped)["0,4194304"]["warptune_blame"], "surroundings");
  project.environment.clear();
  const Json run = tune();
  EXPECT_EQ(statuses_of(run), "0,0:ok 0,4194304:ok");
  EXPECT_EQ(run["measured"], 1);
}

TEST_P(Host, TimeSpentSuspendedCountsAgainstNoCandidate) {
  write_kernel(
      "float x = in[i];\nfor (int k = 0; k < 20000; ++k) x = x * 0.5f + in[i];\nout[i] = x;");
  write_space("idle_blocks: [0, 1, 2, 3]", "limits: {run_seconds: 1}");
  launch_idle_blocks();
  const pid_t tuner = project.start(
      {"warptune", "tune", project.space(), "--device", device.selector(), "--jobs", "1"});
  wait_for_results(project.cache(), 1);
  for (const bool with_tuner : {true, false}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    std::vector<pid_t> stopped = workers_of(tuner);
    EXPECT_FALSE(stopped.empty()) << "the run ended too soon";
    if (with_tuner) stopped.push_back(tuner);
    for (const pid_t process : stopped) ::kill(process, SIGSTOP);
    std::this_thread::sleep_for(std::chrono::milliseconds(1800));
    for (const pid_t process : stopped) ::kill(process, SIGCONT);
  }
  EXPECT_EQ(project.wait(tuner).status, 0);
  for (const Result& result : journalled_results(project.cache())) {
    EXPECT_FALSE(result.condemns()) << result.message;
    if (result.disturbance != Disturbance::none) continue;
    EXPECT_THAT(result.samples_ms, ::testing::Each(::testing::Lt(1800)));
  }
}

TEST_P(Host, ADeviceThatAdmitsOneProcessIsTuned) {
  write_space("variant: [0, 1, 2]");
  project.write("lock", "");
  project.environment = preloading_faults({"DEVICE_LOCK=" + project.path("lock").string()});
  const Exit exit = warptune({"tune", "--json", "--jobs", "2"});
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_EQ(statuses_of(Json::parse(exit.out)["runs"][0]), "0:ok 1:ok 2:ok");
  EXPECT_THAT(exit.err, HasSubstr("admits one process at a time"));
}

TEST_P(Host, ABinaryThatHasGoneStaleIsCompiledAgain) {
  write_space("variant: [0, 1]");
  project.environment = preloading_faults({"STALE_FOLDER=" + project.cache().string()});
  EXPECT_EQ(statuses_of(tune()), "0:ok 1:ok");
}

TEST_P(Host, TuneEndsWithoutItsStandardDescriptors) {
  write_space("variant: [0]");
  EXPECT_EQ(tune_in_shell("timeout 60 \"$@\" <&- >&- 2>&-; echo $?"), "1");
  EXPECT_EQ(query()["match"], "exact");
  EXPECT_EQ(tune_in_shell("timeout 60 \"$@\" --retune <&- >/dev/null 2>&-; echo $?"), "0");
}

INSTANTIATE_TEST_SUITE_P(Cpu, Host, ::testing::Values(Target::cpu), name_of_target);

TEST(Cgroups, TheTightestQuotaOrMemoryLimitOfAnyAncestorBoundsTheCompilers) {
  const Project root;
  const auto allowed = [&] { return compilers_allowed_by_cgroups(root.path(".")); };
  EXPECT_GT(allowed(), 1000);
  root.write("proc/self/cgroup", "0::/jobs/one\n");
  root.write("sys/fs/cgroup/jobs/one/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
  EXPECT_GT(allowed(), 1000);
  root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(allowed(), 8);
  root.write("sys/fs/cgroup/jobs/cpu.max", "225000 50000\n");
  EXPECT_EQ(allowed(), 5);
  root.write("sys/fs/cgroup/jobs/one/memory.max", "3221225472\n");
  EXPECT_EQ(allowed(), 3);
  root.write("sys/fs/cgroup/jobs/one/memory.max", "500000000\n");
  EXPECT_EQ(allowed(), 1);
}

TEST(Cgroups, SoDoThoseOfVersion1) {
  const Project root;
  const auto allowed = [&] { return compilers_allowed_by_cgroups(root.path(".")); };
  root.write("proc/self/cgroup", "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "6442450944\n");
  EXPECT_EQ(allowed(), 6);
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(allowed(), 2);
}

}  // namespace
}  // namespace warptune::test
