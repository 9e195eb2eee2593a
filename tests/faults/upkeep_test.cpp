// cache list, merge and prune.

#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include "cache/known_results.hpp"
#include "tests/faults/stored_runs.hpp"
#include "tuner/results/cached_sets.hpp"
#include "tuner/results/imports.hpp"
#include "tuner/results/result_file.hpp"

namespace warptune::test {
namespace {

class CacheUpkeep : public ScaleSpace {
 protected:
  [[nodiscard]] Exit cache_command(std::vector<std::string> words) const {
    words.insert(words.begin(), {"warptune", "cache"});
    return project.run(words);
  }

  Json cache_json(std::vector<std::string> words) const {  // NOLINT(modernize-use-nodiscard)
    words.emplace_back("--json");
    const Exit exit = cache_command(words);
    EXPECT_EQ(exit.status, 0) << exit.err;
    return Json::parse(exit.out);
  }

  Json merge(const std::string& target, const std::vector<std::string>& sources) const {  // NOLINT
    std::vector<std::string> words{"merge", "--cache", project.path(target)};
    for (const std::string& name : sources) words.push_back(project.path(name));
    return cache_json(words);
  }

  static fs::path import_into(const fs::path& cache, const std::string& device,
                              const std::string& kernel) {
    const Json file{{"device_name", device},
                    {"kernel_name", kernel},
                    {"problem_size", 64},
                    {"tune_params_keys", {"x"}},
                    {"cache", {{"1", {{"x", 1}, {"time", 2.5}}}}}};
    return store_import(CacheLayout(cache), parse_result_file("file", file.dump()).at(0)).file;
  }

  static void age(const fs::path& file, int days) {
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::days(days));
  }

  [[nodiscard]] std::string winner_in(const std::string& cache) const {
    return choose_from(project.path(cache), load()).config.key();
  }
};

TEST_F(CacheUpkeep, ListShowsTunedCopiedAndImportedResults) {
  EXPECT_THAT(cache_command({"list"}).out, HasSubstr("has no entry"));
  store_run(project.cache(), load(), {{config(64), 1}, {config(32), 2}});
  const EntryFolder copied = store_run(project.cache(), load({{{"n", 5}}}), {{config(96), 3}});
  fs::remove_all(copied.journal_folder());
  import_into(project.cache(), "A100", "gemm");

  const Json entries = cache_json({"list"})["entries"];
  ASSERT_EQ(entries.size(), 3);
  EXPECT_EQ(entries[0]["best"]["config"]["block_size"], 64);
  EXPECT_EQ(entries[0]["results"], 2);
  EXPECT_EQ(entries[1]["problem"]["n"], 5);
  EXPECT_EQ(entries[1]["results"], 1);
  EXPECT_EQ(entries[2]["imported"], true);
  EXPECT_EQ(entries[2]["best"]["time_ms"], 2.5);
  EXPECT_EQ(cache_json({"list", "--space", "gemm"})["entries"].size(), 1);
  EXPECT_EQ(cache_json({"list", "--device", imaginary_gpu().identity()})["entries"].size(), 2);
  EXPECT_THAT(cache_command({"list"}).out,
              AllOf(HasSubstr("imported-a100"), HasSubstr("n=4096"), HasSubstr("block_size=64")));
}

TEST_F(CacheUpkeep, MergingGivesTheSameFilesInAnyOrderAndWhenRepeated) {
  store_run(project.path("a"), load(), {{config(64), 1}, {config(32), 2}});
  copy_folder(project.path("a"), project.path("b"));
  const fs::path cut =
      list_folder(CacheLayout(project.path("b")).folder_of(load()).journal_folder()).at(0);
  fs::resize_file(cut, fs::file_size(cut) - 300);
  store_run(project.path("b"), load(), {{config(96), 3}});
  import_into(project.path("b"), "A100", "gemm");
  fs::remove_all(store_run(project.path("c"), load(), {{config(128), 2}}).journal_folder());
  const Snapshot untouched = snapshot_of(project.path("a"));

  merge("all", {"a", "b", "c"});
  const Snapshot merged = snapshot_of(project.path("all"));
  EXPECT_EQ(winner_in("all"), config(64).key());
  EXPECT_EQ(cache_json({"list", "--cache", project.path("all")})["entries"][0]["results"], 4);
  EXPECT_EQ(
      std::ranges::count_if(merged, [](const auto& file) { return file.first.ends_with(".bin"); }),
      1);

  std::vector<std::string> order{"a", "b", "c"};
  do {
    const std::string target = order[0] + order[1] + order[2];
    copy_folder(project.path(order[0]), project.path(target));
    merge(target, {order[1]});
    merge(target, {order[2]});
    EXPECT_EQ(snapshot_of(project.path(target)), merged) << target;
  } while (std::ranges::next_permutation(order).found);

  const Json again = merge("all", {"c", "b", "a", "all"});
  EXPECT_EQ(std::pair(again["runs"], again["imports"]), std::pair(Json(0), Json(0)));
  EXPECT_EQ(snapshot_of(project.path("all")), merged);
  EXPECT_EQ(snapshot_of(project.path("a")), untouched);
}

TEST_F(CacheUpkeep, AnEntryWithoutJournalsKeepsItsWinnerBesideASlowerRun) {
  const EntryFolder copied = store_run(project.path("copy"), load(), {{config(64), 1}});
  fs::remove_all(copied.journal_folder());
  fs::remove(copied.results_file());
  store_run(project.path("slower"), load(), {{config(96), 3}});
  merge("copy", {"slower"});
  EXPECT_EQ(winner_in("copy"), config(64).key());
  EXPECT_TRUE(
      is_file(copied.binary_file(choose_from(project.path("copy"), load()).entry->binaries.at(0))));
}

TEST_F(CacheUpkeep, AMergedWinnerThatMetAnotherReferenceIsMarked) {
  store_run(project.path("old"), load(), {{config(256), 1}});
  edit("default: 256", "default: 64");
  store_run(project.path("new"), load(), {{config(64), 2}});
  EXPECT_FALSE(choose_from(project.path("new"), load()).retune);
  merge("new", {"old"});
  const Selection merged = choose_from(project.path("new"), load());
  EXPECT_TRUE(merged.retune);
  EXPECT_THAT(merged.reason, HasSubstr("the default, which is the reference, changed"));
}

TEST_F(CacheUpkeep, ATimeoutRetiresAWinnerOnlyIfItsLimitWasAmple) {
  const EntryFolder folder =
      store_run(project.cache(), load(), {{config(64), 30}, {config(32), 40}});
  const auto winner_after_a_timeout_at = [&](double seconds) {
    Result result = failed(config(64), Status::timeout, "too long");
    result.overrun = {false, seconds};
    result.timestamp = utc_timestamp();
    JournalWriter(folder, read_history(folder).journals.at(0).header).append(result);
    return choose_from(project.cache(), load()).config.key();
  };
  EXPECT_EQ(winner_after_a_timeout_at(0.02), config(64).key());
  EXPECT_EQ(winner_after_a_timeout_at(10), config(32).key());
}

TEST_F(CacheUpkeep, MergingRunsOfOtherConditionsSaysSo) {
  store_run(project.cache(), load(), {{config(64), 1}});
  edit("verify:", "timing: {l2: cold}\nverify:");
  store_run(project.path("cold"), load(), {{config(32), 2}});
  EXPECT_THAT(cache_command({"merge", project.path("cold")}).err,
              AllOf(HasSubstr("cannot be compared"), HasSubstr("cold L2")));
}

TEST_F(CacheUpkeep, PruningLeavesFoldersThatOnlyLookLikeOurs) {
  for (const char* name : {"cuda-samples/Samples/intro/add/add.cu", "imported-data/set/a.json"}) {
    const fs::path file = project.cache() / name;
    replace_file(file, "{}");
    age(file, 100);
  }
  const Snapshot before = snapshot_of(project.cache());
  cache_json({"prune", "--older-than", "30", "--yes"});
  EXPECT_EQ(snapshot_of(project.cache()), before);
}

TEST_F(CacheUpkeep, ACopyOfAnEntryChangesNothingBesideItsOwnJournals) {
  const EntryFolder folder =
      store_run(project.path("a"), load(), {{config(64), 1}, {config(32), 2}});
  copy_folder(project.path("a"), project.path("b"));
  fs::remove_all(CacheLayout(project.path("b")).folder_of(load()).journal_folder());
  merge("a", {"b"});
  EXPECT_EQ(read_history(folder).journals.size(), 1);
}

TEST_F(CacheUpkeep, CopiesOfAJournalThatDifferAreBothKept) {
  const EntryFolder folder =
      store_run(project.path("a"), load(), {{config(64), 1}, {config(32), 2}});
  copy_folder(project.path("a"), project.path("b"));
  const fs::path journal = list_folder(folder.journal_folder()).at(0);
  project.edit(journal, "{\"result\"", "garbage");
  const Exit exit = cache_command({"merge", project.path("b"), "--cache", project.path("a")});
  EXPECT_THAT(exit.err, HasSubstr("both are kept"));
  EXPECT_EQ(cache_json({"list", "--cache", project.path("a")})["entries"][0]["results"], 2);
  EXPECT_EQ(merge("a", {"b"})["runs"], 0);
}

TEST_F(CacheUpkeep, MergeNamesWhatIsNoCache) {
  project.write("project/notes.txt", "");
  for (const auto& [folder, cause] :
       {std::pair("absent", "there is no folder"), std::pair("space.yaml", "warptune import"),
        std::pair("project", "is no cache")}) {
    const Exit exit = cache_command({"merge", project.path(folder)});
    EXPECT_EQ(exit.status, 2);
    EXPECT_THAT(exit.err, HasSubstr(cause));
  }
  EXPECT_FALSE(fs::exists(project.cache()));
}

TEST_F(CacheUpkeep, PruneShowsFirstAndTakesOnlyWhatIsNoLongerNeeded) {
  const EntryFolder old = store_run(project.cache(), load(), {{config(64), 1}});
  project.edit("scale.cu", "2 * in", "3 * in");
  const EntryFolder current = store_run(project.cache(), load(), {{config(96), 1}});
  import_into(project.cache(), "A100", "gemm");
  project.write("cache/.compiled/x/fresh.bin", "in use");
  Snapshot kept = snapshot_of(project.cache());
  for (const fs::path& leftover :
       {project.path("cache/.compiled/x/old.bin"), current.path / ".draft-1"}) {
    project.write(leftover, "left over");
    age(leftover, 2);
  }
  const Snapshot before = snapshot_of(project.cache());

  EXPECT_THAT(cache_command({"prune"}).out,
              AllOf(HasSubstr("source scale.cu changed"), HasSubstr("--yes"),
                    HasSubstr(".compiled"), HasSubstr(".draft-")));
  EXPECT_EQ(snapshot_of(project.cache()), before);
  EXPECT_EQ(cache_json({"prune", "--yes"})["items"].size(), 3);
  std::erase_if(kept, [&](const auto& file) {
    return file.first.starts_with(old.path.lexically_relative(project.cache()).string());
  });
  EXPECT_EQ(snapshot_of(project.cache()), kept);
  EXPECT_FALSE(fs::exists(old.path.parent_path()));
}

TEST_F(CacheUpkeep, PruneSparesTheEntriesOfASpaceThatIsBrokenOrHasMoved) {
  store_run(project.cache(), load(), {{config(64), 1}});
  edit("launch:", "lanuch:");
  EXPECT_EQ(cache_json({"prune"})["items"].size(), 0);
  fs::remove(project.space());
  EXPECT_EQ(cache_json({"prune"})["items"].size(), 0);
}

TEST_F(CacheUpkeep, PruneChoosesByDeviceSpaceAndAge) {
  store_run(project.cache(), load(), {{config(64), 1}});
  age(import_into(project.cache(), "A100", "gemm"), 40);
  import_into(project.cache(), "A100", "conv");
  EXPECT_EQ(cache_json({"prune", "--device", "imported-a100"})["items"].size(), 2);
  EXPECT_EQ(cache_json({"prune", "--space", "scale", "--older-than", "30"})["items"].size(), 0);
  cache_json({"prune", "--older-than", "30", "--yes"});
  cache_json({"prune", "--space", "scale", "--yes"});
  const Json left = cache_json({"list"})["entries"];
  ASSERT_EQ(left.size(), 1);
  EXPECT_EQ(left[0]["space"], "conv");
  EXPECT_EQ(list_folder(project.cache()).size(), 1);
}

TEST_F(CacheUpkeep, PruneFollowsNoLinkOutOfTheCache) {
  store_run(project.path("elsewhere"), load(), {{config(64), 1}});
  const Snapshot before = snapshot_of(project.path("elsewhere"));
  const std::string device = imaginary_gpu().identity();
  create_folders(project.cache());
  fs::create_directory_symlink(project.path("elsewhere") / device, project.cache() / device);
  cache_json({"prune", "--space", "scale", "--yes"});
  EXPECT_EQ(snapshot_of(project.path("elsewhere")), before);
}

TEST_F(CacheUpkeep, ARunWhoseEntryIsPrunedLosesNothing) {
  const EntryFolder folder = CacheLayout(project.cache()).folder_of(load());
  JournalWriter journal(folder, journal_header(load(), {}));
  journal.append(timed_result(config(64), 1));
  cache_json({"prune", "--space", "scale", "--yes"});
  ASSERT_FALSE(fs::exists(folder.path));
  journal.append(timed_result(config(32), 1));
  journal.flush();
  EXPECT_EQ(journalled_results(project.cache()).size(), 2);
}

TEST_F(CacheUpkeep, NoNameInAFileLeadsOutOfTheCache) {
  const std::vector<std::string> names{
      "../../../..", "/tmp/x", "..", ".", std::string("a\0/b", 4), std::string(5000, 'x')};
  const fs::path cache = project.path("deep/er/still/cache");
  for (const std::string& name : names) {
    const fs::path inside =
        import_into(cache, name, name).lexically_normal().lexically_relative(cache);
    EXPECT_EQ(std::distance(inside.begin(), inside.end()), 3) << inside;
    EXPECT_EQ(EntryFolder{cache}.binary_file(name).lexically_normal().parent_path(), cache);
  }
  const EntryFolder folder = store_run(project.path("source"), load(), {{config(64), 1}});
  project.edit(list_folder(folder.journal_folder()).at(0), "\"scale\"", "\"../../../../x\"");
  merge("deep/er/still/cache", {"source"});
  for (const auto& [file, text] : snapshot_of(project.path("deep")))
    EXPECT_THAT(file, ::testing::StartsWith("er/still/cache/"));
}

TEST_F(CacheUpkeep, OnlyTheOwnerMayWriteWhateverTheUmask) {
  const mode_t before = ::umask(0);
  store_run(project.path("source"), load(), {{config(64), 1}});
  import_into(project.path("source"), "A100", "gemm");
  merge("cache", {"source"});
  ::umask(before);
  for (const fs::path& path : fs::recursive_directory_iterator(project.path("."))) {
    EXPECT_EQ(fs::status(path).permissions() & (fs::perms::group_write | fs::perms::others_write),
              fs::perms::none)
        << path;
  }
}

}  // namespace
}  // namespace warptune::test
