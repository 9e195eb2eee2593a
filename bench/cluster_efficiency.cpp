// The parallel efficiency of a search over MPI. Strategy, journal and messages are the real ones;
// each rank's device is replaced by a wait for the recorded cost of the candidate.
//
//   mpirun -n 16 cluster-efficiency SPACE RESULTS [SCALE]
//
// SCALE multiplies every cost. With 0 the coordinator is all that limits the rate.

#include <fmt/core.h>

#include <deque>
#include <numeric>

#include "core/backends/discovery.hpp"
#include "core/support/hash.hpp"
#include "tuner/cluster/rank_peers.hpp"
#include "tuner/cluster/shared_evaluator.hpp"
#include "tuner/results/result_file.hpp"
#include "tuner/search/search.hpp"

namespace warptune {
namespace {

double cost_in_seconds(const Result& result) {
  return (result.compile_ms + result.verify_ms + result.sampling_ms) / 1e3;
}

/// Takes one candidate at a time, and starts the next only when it is asked again.
class RecordedDevice final : public Evaluator {
 public:
  RecordedDevice(ResultSet& set, double scale) : builder_(set), scale_(scale) {
    for (const Record& record : set.records) records_[record.point] = &record;
  }

  [[nodiscard]] std::size_t capacity() const override { return 8; }
  void submit(const Settings& config) override { queue_.push_back(recorded(config)); }
  void abandon() override { queue_.clear(); }
  Result retime(const Settings& config, double /*typical_ms*/) override { return recorded(config); }

  std::optional<Result> collect(std::optional<double> /*best_cost*/) override {
    if (queue_.empty()) return std::nullopt;
    if (!running_) running_.emplace();
    if (running_->seconds() < scale_ * cost_in_seconds(queue_.front())) return std::nullopt;
    running_.reset();
    Result result = std::move(queue_.front());
    queue_.pop_front();
    return result;
  }

 private:
  [[nodiscard]] Result recorded(const Settings& config) const {
    const auto found = records_.find(builder_.find(config).value_or(Point()));
    if (found == records_.end()) throw Error("nothing is recorded for " + config.describe());
    const Record& record = *found->second;
    Result result = failed(config, record.status, record.message);
    result.time_ms = record.score.value_or(0);
    // As many samples as a live result has at most.
    result.samples_ms.assign(15, result.time_ms);
    result.compile_ms = record.compile_ms;
    result.verify_ms = record.verify_ms;
    result.sampling_ms = record.sampling_ms;
    return result;
  }

  SetBuilder builder_;
  std::map<Point, const Record*> records_;
  double scale_;
  std::deque<Result> queue_;
  std::optional<Stopwatch> running_;
};

void coordinate(Messenger& messenger, const fs::path& space, ResultSet& set, double scale) {
  std::vector<std::string> faults;
  const Instance instance(load_space_to_count(space, faults), stand_in_device(Backend::cuda), {});
  const EntryFolder folder{fs::temp_directory_path() / ("warptune-" + unique_token())};
  JournalWriter journal(folder, {});
  ResultLog result_log(instance, {}, &journal);
  std::vector<int> helpers(messenger.size() - 1);
  std::iota(helpers.begin(), helpers.end(), 1);
  RecordedDevice own(set, scale);
  RankPeers peers(messenger, helpers);
  SharedEvaluator evaluator(own, peers, [](const std::string& warning) { throw Error(warning); });
  const auto strategy = make_strategy("random", instance, 0);

  Tally tally;
  const Stopwatch clock;
  const std::clock_t cpu_before = std::clock();
  search(instance, *strategy, evaluator, result_log, {}, tally);
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
  const double seconds = clock.seconds();
  fs::remove_all(folder.path);

  double work = 0;
  for (const auto& [key, result] : result_log.known_results().results)
    work += cost_in_seconds(result);
  const auto count = static_cast<double>(tally.measured);
  fmt::print("{} ranks, {} candidates of {:.3f} s each at scale {}: {:.2f} s, {:.1f}% efficiency\n",
             messenger.size(), count, work / count, scale, seconds,
             100 * scale * work / (messenger.size() * seconds));
  fmt::print("the coordinator used {:.0f} us of CPU time a result\n", 1e6 * cpu_seconds / count);
}

void run_benchmark(const fs::path& space, const fs::path& results, double scale) {
  ResultSet set = std::move(read_result_file(results).at(0));
  const auto messenger = start_mpi();
  if (messenger->rank() == 0) return coordinate(*messenger, space, set, scale);
  serve_search(*messenger, fmt::format("rank {}", messenger->rank()),
               [&](const Warn&) { return std::make_unique<RecordedDevice>(set, scale); });
}

}  // namespace
}  // namespace warptune

int main(int argc, char** argv) {
  try {
    if (argc < 3)
      throw warptune::Error("usage: mpirun -n 16 cluster-efficiency SPACE RESULTS [SCALE]");
    warptune::run_benchmark(argv[1], argv[2], argc > 3 ? std::stod(argv[3]) : 1);
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "error: %s\n", error.what()));
    return 1;
  }
}
