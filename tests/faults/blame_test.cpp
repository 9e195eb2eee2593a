// Caches in which release 3ad0703 stored a fault of the surroundings as a verdict.

#include <nlohmann/json.hpp>

#include <algorithm>

#include "tests/faults/stored_runs.hpp"
#include "tests/support/scale_space.hpp"
#include "tuner/search/result_log.hpp"

namespace warptune::test {
namespace {

class UnblamedRecords : public ScaleSpace {
 protected:
  /// A run that 64 won, and then one in which `blocks` failed and, if it did not, 96 won.
  void store_failures(const std::vector<int>& blocks, Status status, const std::string& message) {
    fs::remove_all(project.cache());
    folder_ = store_run(project.cache(), load(), {{config(64), 1}, {config(96), 2}});
    Journal later{read_history(folder_).journals.at(0).header, {}, {}, {}};
    later.header.started = utc_timestamp();
    std::string text = journal_text(later);
    for (const int block : blocks) {
      Result result = failed(config(block), status, message);
      if (status == Status::timeout) result.overrun = Overrun{false, 10};
      result.timestamp = utc_timestamp();
      Json record = result;
      record.erase("blame");
      text += to_line({{"result", record}}) + '\n';
    }
    if (std::ranges::count(blocks, 96) == 0) {
      const Finals finals{{{config(96), 2, 0, false, {2}}}, config(64).key(), {}, utc_timestamp()};
      text += to_line({{"finals", finals}}) + '\n';
    }
    project.write(folder_.journal_folder() / journal_name(later.header.started, "later"), text);
  }

  [[nodiscard]] std::string winner() { return choose_from(project.cache(), load()).config.key(); }

  /// Whether the next run takes the failure's word.
  [[nodiscard]] bool is_held_against(int block) {
    const Instance instance = load();
    const History history = read_history(folder_);
    const ResultLog log(
        instance, known_results_under(history, history.journals[0].header.run_identity.conditions),
        nullptr);
    const Result* known = log.reusable(config(block));
    return known != nullptr && !known->ok();
  }

 private:
  EntryFolder folder_;
};

TEST_F(UnblamedRecords, TheTimeoutsOfAGateThatNeverOpenedAreVoid) {
  store_failures({256, 64, 96, 128}, Status::timeout, "a run outlasted run_seconds (10)");
  EXPECT_EQ(winner(), config(64).key());
  for (const int block : {256, 64, 96, 128}) EXPECT_FALSE(is_held_against(block));
}

TEST_F(UnblamedRecords, ALackOfMemoryRetiresNoWinnerAndIsTriedAgain) {
  for (const auto& [status, message] :
       {std::pair(Status::launch_error,
                  "cannot launch the kernel: CUDA_ERROR_OUT_OF_MEMORY (out of memory)"),
        std::pair(Status::launch_error,
                  "the driver stopped: cannot allocate 1 GiB: CL_MEM_OBJECT_ALLOCATION_FAILURE"),
        std::pair(Status::crashed,
                  "its process ended: Aborted\nAssertion `p->mem_ptr != NULL' failed."),
        std::pair(Status::compile_error, "error: the compiler crashed: Aborted\nstd::bad_alloc")}) {
    store_failures({64, 128}, status, message);
    EXPECT_EQ(winner(), config(64).key()) << message;
    EXPECT_FALSE(is_held_against(128)) << message;
  }
}

TEST_F(UnblamedRecords, AFailureThatMayBeEithersIsTriedAgainAndMeanwhileDoesNotWin) {
  for (const auto& [status, message] :
       {std::pair(Status::timeout, "a run outlasted run_seconds (10)"),
        std::pair(Status::crashed, "its process ended: Segmentation fault")}) {
    store_failures({64}, status, message);
    EXPECT_EQ(winner(), config(96).key()) << message;
    EXPECT_FALSE(is_held_against(64)) << message;
  }
}

TEST_F(UnblamedRecords, TheKernelsOwnFaultsStay) {
  for (const auto& [status, message] :
       {std::pair(Status::crashed, "the kernel faulted: CUDA_ERROR_ILLEGAL_ADDRESS"),
        std::pair(Status::launch_error,
                  "cannot launch the kernel: CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"),
        std::pair(Status::wrong_result, "out_of_memory[3] is 1, and should be 0")}) {
    store_failures({64}, status, message);
    EXPECT_EQ(winner(), config(96).key()) << message;
    EXPECT_TRUE(is_held_against(64)) << message;
  }
}

}  // namespace
}  // namespace warptune::test
