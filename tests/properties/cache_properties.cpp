#include <fmt/core.h>

#include "core/support/text.hpp"
#include "tests/faults/stored_runs.hpp"
#include "tests/properties/property.hpp"
#include "tuner/measure/array_file.hpp"
#include "tuner/results/cached_sets.hpp"
#include "tuner/results/gzip.hpp"
#include "tuner/results/kernel_tuner.hpp"
#include "tuner/results/result_file.hpp"
#include "tuner/results/t4.hpp"
#include "tuner/results/wisdom.hpp"
#include "tuner/tools/upkeep/merge.hpp"

namespace warptune::test {
namespace {

class CacheProperties : public ScaleSpace {
 protected:
  CacheProperties() {
    edit("[none, packed, padded]", R"([none, true, 1.0e-5, -3, 2**63, 'é "q" \', None])");
  }

  static Settings any_config(const Instance& instance) {
    Point point;
    for (const Value::List& values : instance.values())
      point.push_back(any_int(0, std::min(static_cast<int>(values.size()), 7) - 1));
    return instance.config_at(point);
  }

  static double any_time() { return any_int(1, 1'000'000) / 7.0 * any_of<double>({1e-9, 1, 1e3}); }

  static Journal any_journal(const Instance& instance) {
    Journal journal{journal_header(instance, {{"compiler", "any"}}), {}, {}, {}};
    for (int more = any_int(0, 12); more > 0; --more) {
      Result result = timed_result(any_config(instance), any_time());
      if (any_int(0, 2) == 2) {
        result = failed(result.config, static_cast<Status>(any_int(1, 7)),
                        any_of({"why", "a\n\"b\"\\", "NaN é"}));
        result.timestamp = utc_timestamp();
      }
      journal.results.push_back(result);
    }
    journal.results.push_back(timed_result(any_config(instance), any_time()));
    return journal;
  }

  static std::vector<std::string> lines_of(const ResultSet& set,
                                           const std::vector<const Record*>& records,
                                           bool with_samples) {
    std::vector<std::string> lines;
    for (const Record* record : records) {
      lines.push_back(fmt::format("{} {} {}", set.config_at(record->point).key(),
                                  name_of(record->status), record->score.value_or(0)));
      for (const double sample : record->samples_ms)
        lines.back() += with_samples ? fmt::format(" {}", sample) : "";
    }
    return lines;
  }

  static std::vector<std::string> all_records(const ResultSet& set) {
    std::vector<const Record*> records;
    for (const Record& record : set.records) records.push_back(&record);
    return lines_of(set, records, true);
  }

  // One of three caches is a copy of another that was taken earlier, is cut, or has no journals.
  void fill_caches(const std::vector<Instance>& problems,
                   const std::vector<CacheLayout>& caches) const {
    const auto any_cache = [&] { return caches[any_int(0, 1)].root(); };
    const auto add_runs = [&] {
      for (int runs = any_int(1, 2); runs > 0; --runs) {
        const Instance& instance = problems[any_int(0, 1)];
        const fs::path cache = any_cache();
        store_run(cache, instance, {{any_config(instance), 1.0 * any_int(1, 3)}});
      }
    };
    for (const CacheLayout& cache : caches) create_folders(cache.root());
    add_runs();
    copy_folder(any_cache(), caches[2].root());
    add_runs();
    for (const EntryFolder& folder : caches[2].folders(imaginary_gpu().identity())) {
      const fs::path journal = list_folder(folder.journal_folder()).at(0);
      const int harm = any_int(0, 2);
      if (harm == 1) fs::remove_all(folder.journal_folder());
      if (harm == 2) fs::resize_file(journal, fs::file_size(journal) - any_int(0, 400));
    }
  }
};

TEST_F(CacheProperties, EveryResultFormatSurvivesARoundTrip) {
  const Instance instance = load();
  expect_property([&] {
    const ResultSet set = set_from_history({{any_journal(instance)}, {}, {}});
    const auto read = [](const std::string& bytes) {
      return parse_result_file("file", bytes).at(0);
    };
    RC_ASSERT(all_records(read(write_kernel_tuner(set))) == all_records(set));
    RC_ASSERT(all_records(read(gzip(write_t4(set)))) == all_records(set));
    std::vector<const Record*> best = set.ranked();
    best.resize(std::min<std::size_t>(best.size(), 5));
    const ResultSet wisdom = read(write_wisdom({&set, 1}));
    RC_ASSERT(lines_of(wisdom, wisdom.ranked(), false) == lines_of(set, best, false));
  });
}

TEST_F(CacheProperties, JournalsAndEntriesSurviveARoundTrip) {
  const Instance instance = load();
  const EntryFolder folder{project.path("entry")};
  expect_property([&] {
    const Journal journal = any_journal(instance);
    std::vector<std::string> damage;
    const Journal read = parse_journal(journal_text(journal), "file", damage).value();
    RC_ASSERT(damage.empty());
    RC_ASSERT(all_records(set_from_history({{read}, {}, {}})) ==
              all_records(set_from_history({{journal}, {}, {}})));

    const Entry entry = derive_entry({{journal}, {}, {}}).value();
    write_entry(folder, entry);
    const Entry loaded = load_entry(folder, damage).value();
    RC_ASSERT(loaded.winner().config.key() == entry.winner().config.key());
    RC_ASSERT(loaded.winner().time_ms == entry.winner().time_ms);
    RC_ASSERT(loaded.binaries == entry.binaries);
  });
}

TEST_F(CacheProperties, BinariesAndArraysSurviveARoundTrip) {
  DataFile file;
  file.path = project.path("array.npy");
  expect_property([&] {
    Binary binary;
    binary.image = *rc::gen::arbitrary<std::string>();
    RC_ASSERT(unpack_binary(pack(binary)).value().image == binary.image);
    const std::string data = bytes_of(*rc::gen::arbitrary<std::vector<float>>());
    project.write("array.npy", npy_file("<f4", fmt::format("({},)", data.size() / 4), data));
    RC_ASSERT(ArrayFile(file, ScalarType::float32).next_piece() == data);
  });
}

TEST_F(CacheProperties, MergingIsCommutativeAndIdempotent) {
  const std::vector<Instance> problems{load(), load({{{"n", 5}}})};
  expect_property([&] {
    const Project scratch;
    const auto cache = [&](const char* name) { return CacheLayout(scratch.path(name)); };
    const std::vector<CacheLayout> caches{cache("a"), cache("b"), cache("c")};
    fill_caches(problems, caches);
    merge_caches(caches, cache("at once"));
    const Snapshot merged = snapshot_of(scratch.path("at once"));
    RC_ASSERT(!merged.empty());

    const int first = any_int(0, 2);
    const int step = any_int(1, 2);
    for (int i = 0; i < 3; ++i) merge_caches({caches[(first + i * step) % 3]}, cache("in turn"));
    RC_ASSERT(snapshot_of(scratch.path("in turn")) == merged);
    RC_ASSERT(merge_caches({caches[first], cache("in turn")}, cache("at once")).runs == 0U);
    RC_ASSERT(snapshot_of(scratch.path("at once")) == merged);
  });
}

}  // namespace
}  // namespace warptune::test
