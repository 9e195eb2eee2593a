// --shard, --device all and --mpi on PoCL, which offers as many devices as POCL_DEVICES names.

#include <fmt/core.h>

#include <csignal>
#include <set>

#include "core/support/text.hpp"
#include "tests/faults/stored_runs.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class DeviceGroups : public DeviceTest {
 protected:
  static constexpr int winner = 41;

  // All candidates share one binary. One is a hundred times as fast as the rest, and one crashes.
  DeviceGroups() {
    project.write("kernel.cu", R"(#include <warptune/portable.h>
WT_KERNEL k(WT_GLOBAL float* out, WT_GLOBAL volatile float* in, int n, int id) {
  const int i = (int)wt_global_thread(0);
  if (i >= n) return;
  for (int pass = 0; pass < (id == 41 ? 10 : 1200); ++pass) out[i] = in[i];
  if (id == 7) out[(wt_u64)n << 36] = 1;
})");
    write_candidates(60);
  }

  void write_candidates(int count) const {
    write_space(fmt::format("candidate: \"range({})\"", count),
                "  - {name: id, type: int32, value: candidate}");
  }

  [[nodiscard]] static std::size_t distinct(const std::vector<Result>& results) {
    std::set<std::string> keys;
    for (const Result& result : results) keys.insert(result.config.key());
    return keys.size();
  }

  static void expect_whole_search(const Json& run) {
    EXPECT_EQ(run["best"]["config"]["candidate"], winner);
    EXPECT_EQ(run["counts"]["ok"], 59);
    EXPECT_EQ(run["counts"]["crashed"], 1);
  }
};

TEST_P(DeviceGroups, ShardsInCachesOfTheirOwnCoverTheSpaceAndMergeToItsWinner) {
  std::vector<std::string> merge{"warptune", "cache", "merge"};
  int measured = 0;
  for (const char* shard : {"1", "2", "3"}) {
    merge.push_back(project.path(shard));
    const Json run =
        tune({"--shard", fmt::format("{}/3", shard), "--seed", shard, "--cache", merge.back()});
    EXPECT_LT(run["measured"], 30);
    measured += run["measured"].get<int>();
  }
  EXPECT_EQ(measured, 60 + 2) << "each shard also measures the default";
  EXPECT_EQ(tune({"--shard", "0/3", "--cache", merge.back()})["measured"], 0);
  ASSERT_EQ(project.run(merge).status, 0);
  EXPECT_EQ(query()["config"]["candidate"], winner);
  const Json last = tune({"--strategy", "exhaustive"});
  EXPECT_EQ(last["measured"], 0);
  expect_whole_search(last);
}

TEST_P(DeviceGroups, AMistakenShardIsNamed) {
  for (const char* shard : {"3", "4/3", "1/0", "-1/3", "1/2/3", "/16", "a/b"}) {
    const Exit exit = warptune({"tune", fmt::format("--shard={}", shard)});
    EXPECT_EQ(exit.status, 2);
    EXPECT_THAT(exit.err, HasSubstr("such as 3/16"));
  }
  EXPECT_THAT(warptune({"tune", "--shard", "1/2", "--strategy", "pso"}).err,
              HasSubstr("cannot learn"));
  EXPECT_THAT(warptune({"tune", "--shard", "1/2", "--retune"}).err, HasSubstr("void the results"));
}

TEST_P(DeviceGroups, LikeDevicesShareASearchAndUnlikeOnesGetTheirOwn) {
  project.environment = {"POCL_DEVICES=pthread pthread basic"};
  const Exit exit = project.run({"warptune", "tune", project.space(), "--device", "all",
                                 "--strategy", "exhaustive", "--json"});
  ASSERT_EQ(exit.status, 0) << exit.err;
  Json runs = Json::parse(exit.out)["runs"];
  if (runs.size() > 2) GTEST_SKIP() << "skipped: this machine has other devices too";
  ASSERT_EQ(runs.size(), 2);
  EXPECT_NE(runs[0]["device"], runs[1]["device"]);
  for (const Json& run : runs) expect_whole_search(run);
  EXPECT_EQ(journalled_results(project.cache()).size(), 2 * 60);
}

TEST_P(DeviceGroups, AStrategyThatLearnsKeepsEveryDeviceBusy) {
  project.environment = {"POCL_DEVICES=pthread pthread"};
  write_candidates(1000);
  const Exit exit = project.run(
      {"warptune", "tune", project.space(), "--device", "all", "--budget", "8", "--json"});
  const Json run = Json::parse(exit.out)["runs"].back();
  EXPECT_EQ(run["measured"], 8);
  EXPECT_EQ(run["compiled"], 2) << "each device starts on the one binary at once";
}

TEST_P(DeviceGroups, ASecondTunerOnADeviceWarns) {
  write_candidates(100'000);
  const Project other;
  const pid_t first = other.start({"warptune", "tune", project.space(), "--strategy", "exhaustive",
                                   "--device", device.selector()});
  wait_for_results(other.cache(), 1);
  EXPECT_THAT(warptune({"tune", "--budget", "1"}).err, HasSubstr("is busy: another warptune"));
  ::kill(first, SIGTERM);
  EXPECT_THAT(other.wait(first).err, HasSubstr("is busy: another warptune"));
}

TEST_P(DeviceGroups, WithoutItsMpiModuleTheProgramRunsAndSaysSo) {
  create_folders(project.path("bin"));
  fs::copy_file(program("warptune"), project.path("bin/warptune"));
  EXPECT_THAT(read_file(program("warptune")), Not(HasSubstr("libmpi.so")));
  const Exit exit = project.run({project.path("bin/warptune"), "tune", project.space(), "--mpi"});
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("built without MPI"));
}

class Ranks : public DeviceGroups {
 protected:
  void SetUp() override {
    DeviceGroups::SetUp();
    if (std::string_view(WARPTUNE_MPIEXEC).empty()) GTEST_SKIP() << "skipped: built without MPI";
    project.environment = {"OMPI_ALLOW_RUN_AS_ROOT=1",
                           "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                           "OMPI_MCA_rmaps_base_oversubscribe=1",
                           "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
                           "OMPI_MCA_btl=^tcp",
                           "TMPDIR=" + project.path("").string(),
                           "ASAN_OPTIONS=detect_leaks=0"};
  }

  /// Each group is a number of ranks, with an argument for `env`: a variable or another folder.
  [[nodiscard]] pid_t start_ranks(const std::vector<std::pair<int, std::string>>& groups) const {
    std::vector<std::string> words{WARPTUNE_MPIEXEC};
    for (const auto& [count, setting] : groups) {
      if (words.size() > 1) words.emplace_back(":");
      words.insert(words.end(),
                   {"-n", std::to_string(count), "env", "-C", project.path(""), setting,
                    program("warptune"), "tune", "space.yaml", "--mpi", "--device",
                    device.selector(), "--strategy", "exhaustive", "--json"});
    }
    return project.start(words);
  }
  [[nodiscard]] pid_t start_ranks(int count) const { return start_ranks({{count, "UNUSED=1"}}); }

  static Json runs_in(const Exit& exit) {
    EXPECT_EQ(exit.status, 0) << exit.err;
    return Json::parse(exit.out).at("runs");
  }
};

TEST_P(Ranks, FourMeasureEachConfigurationOnceAndFindTheSingleProcesssWinner) {
  project.edit("space.yaml", "n: [1000]", "n: [1000, 900]");
  const Exit exit = project.wait(start_ranks(4));
  const Json runs = runs_in(exit);
  ASSERT_EQ(runs.size(), 2);
  for (const Json& run : runs) {
    expect_whole_search(run);
    EXPECT_EQ(run["measured"], 60);
  }
  EXPECT_EQ(journalled_results(project.cache()).size(), 2 * 60);
  // They share one device, which a rank notices only when it gets a candidate.
  for (const char* rank : {"rank 1 on", "rank 2 on", "rank 3 on"})
    EXPECT_THAT(exit.err, HasSubstr(rank));
  EXPECT_THAT(exit.err, Not(HasSubstr("has left")));
  EXPECT_EQ(tune({"--cache", project.path("alone"), "--problem", "n=1000", "--strategy",
                  "exhaustive"})["best"]["config"],
            runs[0]["best"]["config"]);
}

TEST_P(Ranks, AKilledJobResumesWithAnotherNumberOfRanks) {
  write_candidates(200);
  const pid_t job = start_ranks(3);
  wait_for_results(project.cache(), 20);
  const std::string children = read_file(fmt::format("/proc/{0}/task/{0}/children", job));
  for (const std::string& rank : split(trim(children), ' ')) ::kill(std::stoi(rank), SIGKILL);
  ASSERT_NE(project.wait(job).status, 0);
  const std::size_t kept = journalled_results(project.cache()).size();
  ASSERT_LT(kept, 200);

  const Json run = runs_in(project.wait(start_ranks(2))).at(0);
  EXPECT_EQ(run["reused"], kept);
  EXPECT_EQ(run["best"]["config"]["candidate"], winner);
  const std::vector<Result> results = journalled_results(project.cache());
  EXPECT_EQ(std::pair(results.size(), distinct(results)), std::pair(200UL, 200UL));
}

TEST_P(Ranks, AreGroupedByDeviceAndReportInOneObject) {
  const Json runs = runs_in(project.wait(start_ranks(
      {{1, "POCL_DEVICES=pthread"}, {2, "POCL_DEVICES=basic"}, {1, "POCL_DEVICES=pthread"}})));
  ASSERT_EQ(runs.size(), 2);
  EXPECT_NE(runs[0]["device"], runs[1]["device"]);
  for (const Json& run : runs) expect_whole_search(run);
  EXPECT_EQ(journalled_results(project.cache()).size(), 2 * 60);
}

TEST_P(Ranks, OneWithAnotherDefaultSearchesSeparately) {
  write_candidates(3);
  for (const std::string name : {"space.yaml", "kernel.cu"}) {
    project.write("other/" + name, read_file(project.path(name)));
  }
  project.edit("other/space.yaml", "\"range(3)\"", "{values: \"range(3)\", default: 2}");
  const Exit exit = project.wait(
      start_ranks({{1, "UNUSED=1"}, {1, "--chdir=" + project.path("other").string()}}));
  EXPECT_EQ(runs_in(exit).size(), 2);
  EXPECT_THAT(exit.err, HasSubstr("so it searches separately"));
}

TEST_P(Ranks, OneThatCannotWorkLeavesItsShareToTheOthers) {
  const Exit exit = project.wait(
      start_ranks({{1, "UNUSED=1"}, {1, "WARPTUNE_CACHE=" + project.path("kernel.cu").string()}}));
  expect_whole_search(runs_in(exit).at(0));
  EXPECT_THAT(exit.err,
              AllOf(HasSubstr("has left the search"), HasSubstr("cannot create the folder")));
}

TEST_P(Ranks, AMistakeIsReportedOnceAndLeavesNoRankWaiting) {
  project.edit("space.yaml", "launch:", "lanuch:");
  const Exit exit = project.wait(start_ranks(3));
  EXPECT_EQ(exit.status, 2);
  EXPECT_THAT(Json::parse(exit.out)["error"], HasSubstr("unknown key 'lanuch'"));
}

INSTANTIATE_TEST_SUITE_P(Cpu, DeviceGroups, ::testing::Values(Target::cpu), name_of_target);
INSTANTIATE_TEST_SUITE_P(Cpu, Ranks, ::testing::Values(Target::cpu), name_of_target);

}  // namespace
}  // namespace warptune::test
