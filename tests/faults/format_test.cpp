// Files that are cut short, and files of other releases.

#include <nlohmann/json.hpp>

#include "core/support/text.hpp"
#include "tests/faults/stored_runs.hpp"
#include "tuner/results/cached_sets.hpp"
#include "tuner/results/result_file.hpp"

namespace warptune::test {
namespace {

using CacheFormat = ScaleSpace;

TEST_F(CacheFormat, AnEntryCutAtAnyByteCostsOneWarningAndNotTheWinner) {
  const Instance instance = load();
  const EntryFolder folder = store_run(project.cache(), instance, {{config(64), 1}});
  for (std::size_t size = fs::file_size(folder.entry_file()) - 1; size-- > 0;) {
    fs::resize_file(folder.entry_file(), size);
    const Selection selection = choose_from(project.cache(), instance);
    ASSERT_EQ(selection.config.key(), config(64).key()) << size;
    ASSERT_EQ(selection.warnings.size(), 1) << size;
  }
}

TEST_F(CacheFormat, ABinaryCutAtAnyByteIsNeverLoaded) {
  const EntryFolder folder = store_run(project.cache(), load(), {{config(64), 1}});
  const std::string whole =
      read_file(folder.binary_file(choose_from(project.cache(), load()).entry->binaries.at(0)));
  ASSERT_TRUE(unpack_binary(whole));
  for (std::size_t size = 0; size < whole.size(); ++size)
    ASSERT_FALSE(unpack_binary(whole.substr(0, size)));
}

TEST_F(CacheFormat, NestingThatWouldOverflowTheStackIsDamage) {
  const EntryFolder folder = store_run(project.cache(), load(), {{config(64), 1}});
  const std::string deep =
      "{\"a\":" + std::string(200'000, '[') + std::string(200'000, ']') + ",\"b\":1}\n";
  const fs::path journal = list_folder(folder.journal_folder()).at(0);
  project.write(journal, read_file(journal) + deep);
  project.write(folder.entry_file(), deep);
  const Selection selection = choose_from(project.cache(), load());
  EXPECT_EQ(selection.config.key(), config(64).key());
  EXPECT_EQ(selection.warnings.size(), 2);
}

TEST_F(CacheFormat, MergeAndPruneLeaveANewerFormatAlone) {
  const EntryFolder newer = store_run(project.cache(), load(), {{config(64), 1}});
  project.edit(newer.entry_file(), "\"format\": 1", "\"format\": 99");
  store_run(project.path("other"), load(), {{config(96), 0.5}});
  store_run(project.path("other"), load({{{"n", 5}}}), {{config(96), 0.5}});
  const Snapshot before = snapshot_of(newer.path);

  for (const auto& [from, target] : {std::pair("other", "cache"), std::pair("cache", "other")}) {
    const Exit exit = project.run(
        {"warptune", "cache", "merge", project.path(from), "--cache", project.path(target)});
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.err, HasSubstr(newer.entry_file().string() + " has cache format 99"));
  }
  EXPECT_EQ(choose_from(project.cache(), load({{{"n", 5}}})).source, Source::exact);
  EXPECT_EQ(project.run({"warptune", "cache", "prune", "--space", "scale", "--yes"}).status, 0);
  EXPECT_THAT(project.run({"warptune", "cache", "list"}).err, HasSubstr("cache format 99"));
  EXPECT_EQ(snapshot_of(newer.path), before);
}

// Each of these folders was written by a release of that format, and must never be changed.
class StoredCache : public ::testing::TestWithParam<int> {
 protected:
  StoredCache() {
    copy_folder(source_folder() / "tests/data" / ("format-" + std::to_string(GetParam())),
                project.path("."));
  }

  [[nodiscard]] Json answer(std::vector<std::string> words) const {
    words.insert(words.begin(), "warptune");
    words.emplace_back("--json");
    const Exit exit = project.run(words);
    EXPECT_EQ(exit.status, 0);
    EXPECT_EQ(exit.err, "");
    return Json::parse(exit.out);
  }

  void expect_the_winner(const fs::path& cache) const {
    const std::string device = CacheLayout(cache).devices().at(0);
    const Json chosen = answer({"query", project.space(), "--device", device, "--cache", cache});
    EXPECT_EQ(chosen["match"], "exact");
    EXPECT_EQ(chosen["config"], Json({{"variant", "quick"}}));
    EXPECT_EQ(answer({"cache", "list", "--cache", cache})["entries"].size(), 2);
  }

  Project project;
};

TEST_P(StoredCache, OpensWithAllItsResults) {
  const Snapshot before = snapshot_of(project.cache());
  expect_the_winner(project.cache());
  std::vector<std::string> statuses;
  for (const Result& result : journalled_results(project.cache()))
    statuses.push_back(name_of(result.status));
  EXPECT_THAT(statuses,
              ::testing::IsSupersetOf({"ok", "compile_error", "wrong_result", "timeout", "unfit"}));
  for (const auto& [file, bytes] : before) {
    if (file.ends_with(".bin")) {
      EXPECT_TRUE(unpack_binary(bytes)) << file;
    } else if (file.ends_with(".json")) {
      EXPECT_FALSE(parse_result_file(file, bytes).at(0).records.empty()) << file;
    }
  }
  EXPECT_EQ(snapshot_of(project.cache()), before);
}

TEST_P(StoredCache, MergesIntoANewOne) {
  static_cast<void>(answer({"cache", "merge", project.cache(), "--cache", project.path("new")}));
  expect_the_winner(project.path("new"));
}

INSTANTIATE_TEST_SUITE_P(Format, StoredCache, ::testing::Range(1, cache_format + 1));

}  // namespace
}  // namespace warptune::test
