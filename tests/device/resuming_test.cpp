// What a second run, an edit or an interruption does to the cache.

#include <csignal>
#include <thread>

#include "cache/journal.hpp"
#include "core/support/text.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class Resuming : public DeviceTest {
 protected:
  void expect_stale(const std::string& cause) const {
    const Json answer = query();
    EXPECT_EQ(answer["match"], "default");
    EXPECT_THAT(answer["reason"], AllOf(HasSubstr("stale"), HasSubstr(cause)));
    for (const Exit& check :
         {warptune({"cache", "check"}), project.run({"warptune", "cache", "check"})}) {
      EXPECT_EQ(check.status, 1);
      EXPECT_THAT(check.out, HasSubstr(cause));
    }
  }

  [[nodiscard]] std::size_t results_on_disk() const {
    std::size_t count = 0;
    for (const EntryFolder& folder : CacheLayout(project.cache()).folders(device.identity())) {
      for (const Journal& journal : read_history(folder).journals) count += journal.results.size();
    }
    return count;
  }

  void wait_for_a_few_results() const {
    for (int waited = 0; waited < 20'000 && results_on_disk() < 5; ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  /// Stops a run of 400 candidates after a few, and expects the next run to finish it.
  Exit stop_and_resume(int signal) {
    write_kernel("out[i] = in[i];");
    write_space("idle_blocks: \"range(400)\"");
    launch_idle_blocks();
    const pid_t child =
        project.start({"warptune", "tune", project.space(), "--device", device.selector()});
    wait_for_a_few_results();
    ::kill(child, signal);
    Exit stopped = project.wait(child);
    const std::size_t kept = results_on_disk();
    EXPECT_GE(kept, 5);
    EXPECT_LT(kept, 400);
    EXPECT_EQ(query()["match"], "exact");
    EXPECT_EQ(query()["retune"], true);

    const Json resumed = tune();
    EXPECT_EQ(resumed["reused"], kept);
    EXPECT_EQ(resumed["measured"], 400 - kept);
    EXPECT_EQ(query()["retune"], false);
    return stopped;
  }
};

TEST_P(Resuming, AnEditToTheKernelOrAHeaderMakesTheEntryStale) {
  project.write("parts/outer.h", "#pragma once\n#include \"inner.h\"\n");
  project.write("parts/inner.h", "#pragma once\n#include \"outer.h\"\n#define FACTOR 2\n");
  write_kernel("out[i] = FACTOR * in[i];", "#include \"parts/outer.h\"");
  write_space("variant: [0, 1]");
  tune();
  EXPECT_EQ(query()["match"], "exact");
  EXPECT_EQ(warptune({"cache", "check"}).status, 0);

  project.edit("parts/inner.h", "2", "3");
  expect_stale("source parts/inner.h changed");
  project.edit("parts/inner.h", "3", "2");
  EXPECT_EQ(query()["match"], "exact");

  project.edit("kernel.cu", "FACTOR *", "FACTOR +");
  expect_stale("source kernel.cu changed");
  EXPECT_EQ(tune()["measured"], 2);
  EXPECT_EQ(warptune({"cache", "check"}).status, 0);
}

TEST_P(Resuming, AConstraintThatExcludesTheWinnerMakesTheEntryStale) {
  write_kernel("out[i] = in[i];");
  write_space("variant: [1]");
  tune();
  write_space("variant: [0, 1]", "constraints: [variant != 1]");
  expect_stale("breaks the constraint 'variant != 1'");
  tune();
  EXPECT_EQ(query()["match"], "exact");
  EXPECT_EQ(query()["config"]["variant"], 0);
  EXPECT_EQ(warptune({"cache", "check"}).status, 0);
}

TEST_P(Resuming, ANewValueMeasuresOnlyTheNewConfigurations) {
  const auto work = [](const Json& run) {
    return std::tuple(run["measured"].get<int>(), run["reused"].get<int>(),
                      run["compiled"].get<int>(), run["counts"]["ok"].get<int>());
  };
  write_kernel("out[i] = in[i] + 0 * compiled_in;");
  write_space("compiled_in: [1, 2], host_only: [a, b]");
  EXPECT_EQ(work(tune()), std::tuple(4, 0, 2, 4));
  EXPECT_EQ(work(tune()), std::tuple(0, 4, 0, 4));
  write_space("host_only: [a, b], compiled_in: [3, 1, 2]");
  EXPECT_EQ(work(tune()), std::tuple(2, 4, 1, 6));
  EXPECT_EQ(work(tune({"--problem", "n=777"})), std::tuple(6, 0, 0, 6));
  EXPECT_EQ(work(tune({"--retune", "--budget", "3"})), std::tuple(3, 0, 0, 3));
}

TEST_P(Resuming, ANewDefaultWithAnotherOutputVoidsTheVerdicts) {
  write_kernel("out[i] = mode > 0;");
  write_space("mode: [0, 1]");
  EXPECT_EQ(statuses_of(tune()), "0:ok 1:wrong_result");
  write_space("mode: [1, 0]");
  EXPECT_EQ(query()["retune"], true);
  EXPECT_EQ(warptune({"cache", "check"}).status, 1);
  EXPECT_EQ(statuses_of(tune()), "1:ok 0:wrong_result");
  EXPECT_EQ(query()["config"]["mode"], 1);
  write_space("mode: [-1, 1, 0]");
  EXPECT_EQ(statuses_of(tune()), "-1:ok 1:wrong_result 0:ok");
}

TEST_P(Resuming, AWinnerThatANewReferenceShowsToBeWrongIsRetired) {
  write_kernel("out[i] = mode;");
  write_space("mode: [1]");
  tune();
  project.write("twos.bin", bytes_of(std::vector<float>(1000, 2)));
  write_space("mode: [1]", "verify: {reference: {files: {out: twos.bin}}}");
  EXPECT_EQ(warptune({"tune"}).status, 1);
  EXPECT_EQ(query()["match"], "default");
  EXPECT_THAT(warptune({"cache", "check"}).out, HasSubstr("untuned"));
}

TEST_P(Resuming, GoingBackFromAWrongReferenceClearsItsVerdicts) {
  write_kernel("out[i] = mode;");
  write_space("mode: [1]");
  tune();
  write_space("mode: [1]", "verify: {reference: {values: {out: 2}}}");
  ASSERT_EQ(warptune({"tune"}).status, 1);
  write_space("mode: [1]");
  EXPECT_EQ(tune()["measured"], 1);
  EXPECT_EQ(query()["match"], "exact");
  EXPECT_EQ(query({"--problem", "n=1001"})["match"], "nearest_problem");
  EXPECT_EQ(tune()["measured"], 0);
}

TEST_P(Resuming, ADisputedWinnerIsVerifiedAgainUnderTheSmallestBudget) {
  write_kernel(wasted_turns("mode < 3 ? 20000 : 0") + "out[i] = 1 + 0.001f * mode;");
  write_space("mode: [0, 1, 2, 3]", "verify: {rtol: 0.1}");
  ASSERT_EQ(tune()["best"]["config"]["mode"], 3);
  project.edit("space.yaml", "0.1}", "0.0001}");
  ASSERT_EQ(tune()["best"]["config"]["mode"], 0);
  project.edit("space.yaml", "0.0001}", "0.1}");
  tune({"--budget", "1", "--strategy", "exhaustive"});
  EXPECT_EQ(query({"--problem", "n=1001"})["config"]["mode"], 3);
}

TEST_P(Resuming, AWorkerThatIsKilledCostsNoCandidateEvenAfterAnEdit) {
  write_kernel("out[i] = in[i];");
  write_space("idle_blocks: \"range(200)\", unused: [0, 1]");
  launch_idle_blocks();
  const pid_t child =
      project.start({"warptune", "tune", project.space(), "--json", "--device", device.selector()});
  wait_for_a_few_results();
  fs::remove(project.path("kernel.cu"));
  const std::string id = std::to_string(child);
  const std::string children = read_file("/proc/" + id + "/task/" + id + "/children");
  for (const std::string& worker : split(trim(children), ' ')) {
    ::kill(std::stoi(worker), SIGKILL);
  }
  const Exit exit = project.wait(child);
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_EQ(Json::parse(exit.out)["runs"][0]["counts"]["ok"], 400);
  EXPECT_THAT(exit.err, HasSubstr("uses 'unused'"));
}

TEST_P(Resuming, CtrlCKeepsAllResultsAndTheSameCommandResumes) {
  const Exit stopped = stop_and_resume(SIGINT);
  EXPECT_EQ(stopped.status, 130);
  EXPECT_THAT(stopped.out, HasSubstr("best so far"));
  EXPECT_THAT(stopped.err, AllOf(HasSubstr("resumes"), Not(HasSubstr("\r"))));
}

TEST_P(Resuming, SoDoesAKill) {
  EXPECT_EQ(stop_and_resume(SIGKILL).status, -SIGKILL);
}

TEST_P(Resuming, ATimeBudgetEndsTheSearchWithAWinner) {
  write_kernel("out[i] = in[i];");
  write_space("a: \"range(1000)\", b: \"range(100)\"");
  const Json run = tune({"--budget", "1s"});
  EXPECT_GE(run["measured"], 1);
  EXPECT_LT(run["measured"], 100'000);
  EXPECT_EQ(query()["config"], run["best"]["config"]);
}

WARPTUNE_ON_ALL_DEVICES(Resuming);

}  // namespace
}  // namespace warptune::test
