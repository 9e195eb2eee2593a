#include "tests/faults/stored_runs.hpp"

#include <thread>

#include "core/support/hash.hpp"
#include "tuner/results/publish.hpp"
#include "tuner/results/synthesised_journals.hpp"

namespace warptune::test {

Snapshot snapshot_of(const fs::path& folder) {
  Snapshot files;
  if (!fs::exists(folder)) return files;
  for (const fs::path& path : fs::recursive_directory_iterator(folder)) {
    if (is_file(path)) files[path.lexically_relative(folder)] = read_file(path);
  }
  return files;
}

void copy_folder(const fs::path& from, const fs::path& to) {
  fs::copy(from, to, fs::copy_options::recursive);
}

Result timed_result(const Settings& config, double time_ms) {
  Result result;
  result.config = config;
  result.time_ms = time_ms;
  result.samples_ms = {time_ms};
  result.binaries = {digest(config.key())};
  result.timestamp = utc_timestamp();
  return result;
}

EntryFolder store_run(const fs::path& cache, const Instance& instance, const Timings& timings) {
  EntryFolder folder = CacheLayout(cache).folder_of(instance);
  read_history_to_extend(folder);
  JournalWriter journal(
      folder, journal_header(instance, stated_conditions(instance.space(), instance.device())));
  Finals finals;
  for (const auto& [config, time_ms] : timings) {
    journal.append(timed_result(config, time_ms));
    finals.ranking.push_back({config, time_ms, 0, false, {time_ms}});
  }
  finals.timestamp = utc_timestamp();
  journal.append(finals);
  publish(folder, [](const Entry&, const std::string& name) {
    Binary binary;
    binary.image = name;
    return pack(binary);
  });
  return folder;
}

Selection choose_from(const fs::path& cache, const Instance& instance) {
  return select(CacheLayout(cache), instance,
                stated_conditions(instance.space(), instance.device()));
}

std::vector<std::string> preloading_faults(std::vector<std::string> settings) {
  settings.push_back("LD_PRELOAD=" + program("../lib/libtest_faults.so").string());
  settings.emplace_back("ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0");
  return settings;
}

std::vector<Result> journalled_results(const fs::path& cache) {
  const CacheLayout layout(cache);
  std::vector<Result> results;
  for (const std::string& device : layout.devices()) {
    for (const EntryFolder& folder : layout.folders(device)) {
      for (const Journal& journal : read_history(folder).journals)
        results.insert(results.end(), journal.results.begin(), journal.results.end());
    }
  }
  return results;
}

void wait_for_results(const fs::path& cache, std::size_t count) {
  for (const Stopwatch clock; clock.seconds() < 60 && journalled_results(cache).size() < count;)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

}  // namespace warptune::test
