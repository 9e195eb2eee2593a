// Runs on machines whose clocks disagree.

#include <fmt/core.h>

#include "cache/record_order.hpp"
#include "core/support/text.hpp"
#include "tests/faults/stored_runs.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

std::string in_year(int year, int second = 0) {
  return fmt::format("{}-01-01 00:00:{:02}.999999+00:00", year, second);
}

class Clocks : public ScaleSpace {
 protected:
  [[nodiscard]] EntryFolder folder() const {
    return CacheLayout(project.cache()).folder_of(load());
  }

  /// One run that crowns `winner`. The first release did not say what it had seen.
  void run(int year, const std::string& tolerance, int winner, int incumbent,
           bool says_what_it_saw) const {
    JournalHeader header = journal_header(load(), {{"verification", tolerance}});
    if (says_what_it_saw) header.after = read_history(folder()).last;
    header.started = in_year(year);
    JournalWriter journal(folder(), header);
    Result result = timed_result(config(winner), 1);
    result.timestamp = in_year(year, 1);
    journal.append(result);
    journal.append(Finals{{as_finalist(result)},
                          incumbent == 0 ? "" : config(incumbent).key(),
                          "",
                          in_year(year, 2)});
  }

  [[nodiscard]] std::string winner() const {
    return derive_entry(read_history(folder())).value().winner().config.key();
  }
};

TEST_F(Clocks, EachRunFollowsThoseThatItHadSeen) {
  int block_size = 0;
  for (const int year : {2030, 2999, 2020, 1970, 2025}) {
    block_size += 32;
    run(year, std::to_string(year), block_size, 0, true);
    EXPECT_EQ(winner(), config(block_size).key()) << year;
  }
}

TEST_F(Clocks, RunsThatKnewNothingOfEachOtherGoByTheirTimes) {
  run(2030, "a", 32, 0, false);
  run(2020, "b", 64, 0, false);
  EXPECT_EQ(winner(), config(32).key());
}

TEST_F(Clocks, ARunOfTheFirstReleaseFollowsTheWinnerThatItMet) {
  run(2030, "a", 32, 0, false);
  run(2020, "b", 64, 32, false);
  EXPECT_EQ(winner(), config(64).key());
  run(2021, "c", 96, 32, false);
  run(2022, "d", 128, 96, false);
  EXPECT_EQ(winner(), config(128).key());
}

TEST_F(Clocks, AClockThatIsSetBackWithinARunKeepsTheOrderOfItsLines) {
  JournalWriter journal(folder(), journal_header(load(), {}));
  journal.append(timed_result(config(32), 1));
  journal.append(timed_result(config(64), 2));
  Result later = failed(config(32), Status::wrong_result, "");
  later.timestamp = in_year(1999);
  journal.append(later);
  EXPECT_EQ(winner(), config(64).key());
}

TEST_F(Clocks, JournalsThatNameEachOtherStillOpen) {
  std::vector<Journal> journals(2);
  for (std::size_t i = 0; i < 2; ++i) {
    journals[i].name = std::to_string(i);
    journals[i].header.started = in_year(2020);
    journals[i].header.after = JournalPosition{std::to_string(1 - i), 9};
  }
  order_journals(journals);
  EXPECT_LT(journals[0].header.started, journals[1].header.started);
}

class AfterAFastClock : public DeviceTest {};

TEST_P(AfterAFastClock, ARejectionAndRetuningStillTakeEffect) {
  write_kernel("out[i] = in[i] * (variant == 0 ? 2.0f : 2.01f);");
  write_space("variant: [0, 1]", "verify: {rtol: 0.1}");
  tune();
  const fs::path folder = fs::path(query()["entry"].get<std::string>()).parent_path();
  for (const fs::path& file : list_folder(folder / "journal"))
    replace_file(file,
                 replace_all(read_file(file), "\"" + utc_timestamp().substr(0, 5), "\"2999-"));
  EXPECT_EQ(tune({"--retune"})["measured"], 2);
  EXPECT_EQ(tune()["measured"], 0);

  write_space("variant: [0, 1]", "verify: {rtol: 1.0e-6}");
  EXPECT_EQ(statuses_of(tune()), "0:ok 1:wrong_result");
  EXPECT_EQ(query()["config"]["variant"], 0);
  EXPECT_EQ(query()["retune"], false);
}

WARPTUNE_ON_ALL_DEVICES(AfterAFastClock);

}  // namespace
}  // namespace warptune::test
