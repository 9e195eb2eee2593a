#include <nlohmann/json.hpp>

#include "cache/known_results.hpp"
#include "cache/select.hpp"
#include "tests/support/scale_space.hpp"
#include "tuner/results/cached_sets.hpp"
#include "tuner/results/kernel_tuner.hpp"

namespace warptune::test {
namespace {

class Cache : public ScaleSpace {
 protected:
  [[nodiscard]] JournalWriter open_journal(const Instance& instance) const {
    return {cache.folder_of(instance),
            journal_header(instance, stated_conditions(instance.space(), instance.device()))};
  }

  static Result timed(const Settings& settings, double time_ms) {
    Result result;
    result.config = settings;
    result.time_ms = time_ms;
    result.samples_ms = {time_ms};
    result.timestamp = utc_timestamp();
    return result;
  }

  /// A whole run that found `winner`.
  void store(const Instance& instance, const Settings& winner, double time_ms = 1,
             const std::string& incumbent = "") const {
    JournalWriter journal = open_journal(instance);
    journal.append(timed(winner, time_ms));
    journal.append(
        Finals{{{winner, time_ms, 0, false, {time_ms}}}, incumbent, "", utc_timestamp()});
    const EntryFolder folder = cache.folder_of(instance);
    write_entry(folder, derive_entry(read_history(folder)).value());
  }

  [[nodiscard]] Selection choose(const Instance& instance) const {
    return select(cache, instance, stated_conditions(instance.space(), instance.device()));
  }
  [[nodiscard]] Instance of_size(int n) const { return load({{{"n", n}}}); }

  CacheLayout cache{project.cache()};
};

TEST_F(Cache, TheDefaultRunsWhereNothingIsTuned) {
  const Selection selection = choose(load());
  EXPECT_EQ(selection.source, Source::space_default);
  EXPECT_EQ(selection.config.key(), config(256).key());
  EXPECT_FALSE(fs::exists(project.cache()));
}

TEST_F(Cache, AnUntunedSizeTakesTheNearestOnALogarithmicScale) {
  store(of_size(1000), config(32));
  store(of_size(1'000'000), config(512));
  EXPECT_EQ(choose(of_size(1000)).source, Source::exact);
  const Selection between = choose(of_size(100'000));
  EXPECT_EQ(between.source, Source::nearest_problem);
  EXPECT_EQ(between.config.key(), config(512).key());
  EXPECT_THAT(between.reason, HasSubstr("n=1000000"));

  edit("<= 2048", "<= 2048\n  - block_size < 512 or n >= 1000000");
  EXPECT_EQ(choose(of_size(100'000)).config.key(), config(32).key());
}

TEST_F(Cache, AnotherDevicesWinnerIsBorrowedOnlyWhereItFits) {
  store(load(), config(1024));
  DeviceInfo other = imaginary_gpu();
  other.index = 3;
  EXPECT_EQ(choose({load_space(project.space()), other, {}}).source, Source::exact);
  other.sm_count = 114;
  EXPECT_EQ(choose({load_space(project.space()), other, {}}).source, Source::similar_device);
  other.max_threads_per_block = 512;
  EXPECT_EQ(choose({load_space(project.space()), other, {}}).source, Source::space_default);
}

TEST_F(Cache, ANewDriverKeepsTheWinnerAndMarksIt) {
  store(load(), config(64));
  DeviceInfo upgraded = imaginary_gpu();
  upgraded.driver_version = "2.0";
  const Selection selection = choose({load_space(project.space()), upgraded, {}});
  EXPECT_EQ(selection.source, Source::exact);
  EXPECT_TRUE(selection.retune);
  EXPECT_THAT(selection.reason, HasSubstr("driver changed from 1.0 to 2.0"));
}

TEST_F(Cache, MoreValuesAndReorderedKeysInvalidateNothing) {
  store(load(), config(64));
  edit("  per_thread: [1, 2, 4]\n", "");
  edit("  block_size:", "  per_thread: [1, 8, 4, 2]\n  block_size:");
  edit("ceil_div(n, block_size * per_thread)", "ceil_div( n,block_size*per_thread )  # spaced");
  const Selection selection = choose(load());
  EXPECT_EQ(selection.source, Source::exact);
  EXPECT_FALSE(selection.retune);
}

TEST_F(Cache, VersionsOfAKernelStandSideBySide) {
  store(load(), config(64));
  project.edit("scale.cu", "2 * in", "3 * in");
  EXPECT_TRUE(choose(load()).stale);
  store(load(), config(128));
  EXPECT_EQ(choose(load()).config.key(), config(128).key());
  project.edit("scale.cu", "3 * in", "2 * in");
  EXPECT_EQ(choose(load()).config.key(), config(64).key());
}

TEST_F(Cache, ARunThatNeverMetTheWinnerMustBeFasterToReplaceIt) {
  store(load(), config(64), 1.0);
  store(load(), config(96), 2.0);
  EXPECT_EQ(choose(load()).config.key(), config(64).key());
  open_journal(load()).append(
      Finals{{{config(128), 3, 0, false, {3}}, {config(64), 4, 0, false, {4}}},
             config(64).key(),
             "",
             utc_timestamp()});
  EXPECT_EQ(choose(load()).config.key(), config(128).key());
}

TEST_F(Cache, ARunOverFewerValuesDoesNotCostAWiderSpaceItsWinner) {
  store(load(), config(64, 4), 1.0);
  edit("[1, 2, 4]", "[1, 2]");
  store(load(), config(64, 2), 2.0, config(64, 4).key());
  EXPECT_EQ(choose(load()).config.key(), config(64, 2).key());
  edit("[1, 2]", "[1, 2, 4]");
  EXPECT_EQ(choose(load()).config.key(), config(64, 4).key());
}

TEST_F(Cache, ARestartVoidsTheResultsButKeepsTheWinnerUntilThereIsANewOne) {
  store(load(), config(64));
  JournalWriter journal = open_journal(load());
  journal.append_restart(utc_timestamp());
  journal.append(timed(config(32), 5));
  const KnownResults known_results = known_results_under(
      read_history(cache.folder_of(load())), stated_conditions(load().space(), imaginary_gpu()));
  EXPECT_TRUE(known_results.is_restarting());
  EXPECT_EQ(known_results.by_cost().size(), 1);
  EXPECT_EQ(choose(load()).config.key(), config(64).key());
}

TEST_F(Cache, AnEntryThatIsBehindItsJournalsIsDerivedAgain) {
  store(load(), config(64), 2.0);
  const fs::path entry = cache.folder_of(load()).entry_file();
  const std::string earlier = read_file(entry);
  store(load(), config(128), 1.0);
  replace_file(entry, earlier);
  EXPECT_EQ(choose(load()).config.key(), config(128).key());
  fs::remove_all(cache.folder_of(load()).journal_folder());
  EXPECT_EQ(choose(load()).config.key(), config(64).key());
}

TEST_F(Cache, AJournalCutAtAnyByteKeepsEveryWholeRecord) {
  JournalWriter journal = open_journal(load());
  journal.append(timed(config(32), 2));
  journal.append(timed(config(64), 1));
  const EntryFolder folder = cache.folder_of(load());
  const fs::path file = list_folder(folder.journal_folder()).at(0);
  const std::string whole = read_file(file);
  for (std::size_t size = whole.size(); size-- > 0;) {
    fs::resize_file(file, size);
    const History history = read_history(folder);
    const auto lines = std::ranges::count(whole.substr(0, size + 1), '\n');
    ASSERT_EQ(history.journals.empty() ? 0 : 1 + history.journals[0].results.size(), lines);
    ASSERT_TRUE(history.damage.empty());
  }
}

TEST_F(Cache, DamageAndNewerFormatsCostAWarningAndNoLaunch) {
  store(load(), config(64));
  const fs::path entry = cache.folder_of(load()).entry_file();
  fs::resize_file(entry, 100);
  EXPECT_EQ(choose(load()).config.key(), config(64).key());
  EXPECT_THAT(choose(load()).warnings, ::testing::ElementsAre(HasSubstr("damaged")));
  replace_file(entry, R"({"format": 2})");
  EXPECT_EQ(choose(load()).source, Source::space_default);
  EXPECT_THAT(choose(load()).warnings, ::testing::ElementsAre(HasSubstr("cache format 2")));
}

TEST_F(Cache, NoNameLeadsOutOfTheCache) {
  edit("name: scale", "name: ../../..");
  edit("  n: [", "  kind: [../../x y]\n  n: [");
  const EntryFolder folder = cache.folder_of(load());
  const fs::path inside = folder.path.lexically_normal().lexically_relative(project.cache());
  EXPECT_EQ(std::distance(inside.begin(), inside.end()), 4) << inside;
  EXPECT_EQ(folder.problem().value().key(), load().problem().key());
}

// These digests name folders and conditions in every stored cache.
TEST_F(Cache, FingerprintsAreTheSameInEveryRelease) {
  EXPECT_EQ(digest_of(kernel_fingerprint(load().space())), "38d40b2d82573b77");
  EXPECT_EQ(digest_of(stated_conditions(load().space(), imaginary_gpu())), "2ee86b28e9f73441");
}

TEST_F(Cache, TheResultsFileFollowsKernelTunersRules) {
  edit("[none, packed, padded]", "[none, true, 1.0e-5]");
  JournalWriter journal = open_journal(load());
  Settings spelled = config(32);
  spelled.items[2].value = true;
  journal.append(timed(spelled, 4));
  spelled.items[2].value = 1e-5;
  journal.append(failed(spelled, Status::wrong_result, "why"));
  journal.append(failed(config(64), Status::compile_error, "log \xFF"));
  journal.append(failed(config(96), Status::unfit, "large"));
  const std::string text =
      write_kernel_tuner(set_from_history(read_history(cache.folder_of(load()))));

  EXPECT_THAT(text, AllOf(::testing::EndsWith("}}\n}"), HasSubstr("\"time\":4.0,")));
  const Json file = Json::parse(text);
  EXPECT_EQ(std::prev(file.end()).key(), "cache");
  EXPECT_EQ(file["objective"], "time");
  EXPECT_EQ(file["problem_size"], Json::array({4096}));
  EXPECT_EQ(file["tune_params_keys"], Json::array({"block_size", "per_thread", "layout"}));
  EXPECT_EQ(file["cache"].at("32,1,True")["layout"], true);
  for (const auto& [key, error] : {std::pair("32,1,1e-05", "RuntimeFailedConfig"),
                                   std::pair("64,1,none", "CompilationFailedConfig"),
                                   std::pair("96,1,none", "InvalidConfig")}) {
    const Json& entry = file["cache"].at(key);
    EXPECT_EQ(entry["time"], error);
    EXPECT_EQ(entry["__error__"], error);
    for (const char* wall : {"compile_time", "verification_time", "benchmark_time"}) {
      EXPECT_TRUE(entry.at(wall).is_number());
    }
  }
}

}  // namespace
}  // namespace warptune::test
