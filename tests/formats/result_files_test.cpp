#include <nlohmann/json.hpp>

#include "tests/support/recorded.hpp"
#include "tuner/results/gzip.hpp"
#include "tuner/results/kernel_tuner.hpp"
#include "tuner/results/result_file.hpp"
#include "tuner/results/t4.hpp"
#include "tuner/results/wisdom.hpp"

namespace warptune::test {
namespace {

ResultSet parsed(const std::string& text) {
  return parse_result_file("file.json", text).at(0);
}

/// "32,1=2.0 64,1=compile_error".
std::string outcomes(const ResultSet& set) {
  std::vector<std::string> parts;
  for (const Record& record : set.records)
    parts.push_back(set.key_of(record.point) + "=" +
                    (record.score ? Value(*record.score).str() : name_of(record.status)));
  return join(parts, " ");
}

void expect_same_results(const ResultSet& copy, const ResultSet& original) {
  EXPECT_EQ(copy.device_name, original.device_name);
  EXPECT_EQ(copy.describe(), original.describe());
  EXPECT_EQ(copy.values, original.values);
  ASSERT_EQ(copy.records.size(), original.records.size());
  const auto members = [](const Record& r) {
    return std::tuple(r.point, r.status, r.score, r.samples_ms, r.compile_ms, r.verify_ms,
                      r.sampling_ms, r.timestamp, r.message);
  };
  const auto extras = [](const Record& r) {
    return r.extras.empty() ? nlohmann::json() : nlohmann::json::parse(r.extras);
  };
  for (std::size_t i = 0; i < copy.records.size(); ++i) {
    ASSERT_TRUE(members(copy.records[i]) == members(original.records[i])) << i;
    if (copy.records[i].extras != original.records[i].extras) {
      ASSERT_EQ(extras(copy.records[i]), extras(original.records[i]));
    }
  }
}

const std::string& varied_file() {
  static const std::string text = kernel_tuner_file(
      "GPU",
      {{32, 1, "2.5",
        R"(, "times": [2.0, 3.0], "compile_time": 10, "verification_time": 1.5, "benchmark_time": 6, "strategy_time": 0.25, "GB/s": 7.5, "power": [1, 2], "timestamp": "2024-01-02 03:04:05+00:00")"},
       {32, 2, "1"},
       {64, 1, R"("CompilationFailedConfig")"},
       {64, 2, "", R"(, "__error__": "InvalidConfig")"},
       {128, 1, R"("RuntimeFailedConfig")",
        R"(, "warptune_status": "out_of_bounds", "warptune_message": "past the end")"}});
  return text;
}

TEST(KernelTunerFile, EveryVintageOfFailureIsAFailure) {
  const ResultSet set =
      parsed(kernel_tuner_file("GPU", {{32, 1, "1e20"},
                                       {32, 2, R"("CompilationFailedConfig")"},
                                       {64, 1, "", R"(, "__error__": "RuntimeFailedConfig")"},
                                       {64, 2, "3.0", R"(, "GB/s": "InvalidConfig")"},
                                       {128, 1, "4", R"(, "times": [9.0])"}}));
  EXPECT_EQ(outcomes(set),
            "32,1=launch_error 32,2=compile_error 64,1=launch_error 64,2=unfit 128,1=4.0");
}

TEST(KernelTunerFile, ATimeThatCannotBeRightNeverWins) {
  const ResultSet set =
      parsed(kernel_tuner_file("NaN", {{32, 1, "NaN"},
                                       {32, 2, "-Infinity"},
                                       {64, 1, "0.0"},
                                       {64, 2, "null"},
                                       {128, 1, "-1.0"},
                                       {128, 2, "2.0", R"(, "GB/s": Infinity)"}}));
  EXPECT_EQ(set.device_name, "NaN");
  ASSERT_EQ(set.ranked().size(), 1);
  EXPECT_EQ(set.key_of(set.ranked()[0]->point), "128,2");
  EXPECT_TRUE(Json::accept(write_kernel_tuner(set)));
}

TEST(KernelTunerFile, CutAtAnyByteItKeepsEveryWholeEntry) {
  const std::string& whole = varied_file();
  const std::size_t first_entry = whole.find("\"cache\": {") + 10;
  for (std::size_t length = 0; length < first_entry; ++length)
    EXPECT_THAT(mistake_in([&] { parsed(whole.substr(0, length)); }), HasSubstr("file.json"))
        << length;
  for (std::size_t length = first_entry; length <= whole.size(); ++length) {
    const auto closed = std::count(whole.begin() + static_cast<std::ptrdiff_t>(first_entry),
                                   whole.begin() + static_cast<std::ptrdiff_t>(length), '}');
    EXPECT_EQ(parsed(whole.substr(0, length)).records.size(), std::min<std::size_t>(closed, 5))
        << length;
  }
  EXPECT_THAT(parsed(whole.substr(0, whole.size() - 20)).warnings.at(0),
              HasSubstr("file.json:13:"));
}

TEST(KernelTunerFile, GzipIsToldByContentAndMayBeCutShort) {
  const std::string packed = gzip(varied_file());
  EXPECT_EQ(outcomes(parsed(packed)), outcomes(parsed(varied_file())));
  EXPECT_EQ(parsed(packed.substr(0, packed.size() - 20)).records.size(), 4);
}

TEST(KernelTunerFile, AnOldFileWithoutTimesIsRankedByItsObjective) {
  const ResultSet set = parsed(
      R"({"device_name": "GPU", "kernel_name": "k", "tune_params_keys": ["a"], "objective": ["GFLOP/s"],
      "cache": {"1": {"a": 1, "GFLOP/s": 5.0}, "2": {"a": 2, "GFLOP/s": 9.0},)");
  EXPECT_EQ(set.key_of(set.ranked().at(0)->point), "2");
}

TEST(KernelTunerFile, AScoreThatGivesNoRatioIsWarnedOf) {
  const ResultSet set = parsed(R"({"tune_params_keys": ["a"], "objective": "loss",
      "cache": {"1": {"a": 1, "loss": -1.0}, "2": {"a": 2, "loss": 0.5}}})");
  EXPECT_THAT(set.warnings.back(), HasSubstr("the 1 whose 'loss' is not above 0"));
}

TEST(KernelTunerFile, ValuesComeFromTheEntryAndKeepTheirType) {
  const ResultSet set = parsed(R"json({"tune_params_keys": ["a"], "cache": {
      "1": {"a": 1, "time": 1.0}, "1.0": {"a": 1.0, "time": 2.0}, "True": {"a": true, "time": 3.0},
      "x,y": {"a": "x,y", "time": 4.0}, "1e-05": {"a": 1e-5, "time": 5.0},
      "(1, 2)": {"a": [1, 2], "time": 6.0}, "None": {"a": null, "time": 7.0}}})json");
  EXPECT_EQ(outcomes(set), "1=1.0 1.0=2.0 True=3.0 x,y=4.0 1e-05=5.0 (1, 2)=6.0 None=7.0");
}

TEST(KernelTunerFile, IsWrittenSoThatKernelTunerCanResumeIt) {
  ResultSet set = parsed(varied_file());
  const std::string text = write_kernel_tuner(set);
  EXPECT_TRUE(text.ends_with("}}\n}"));
  EXPECT_THAT(text, HasSubstr("\"time\":1.0,"));
  const Json entry = Json::parse(text).at("cache").at("128,1");
  EXPECT_EQ(entry.at("time"), "RuntimeFailedConfig");
  EXPECT_EQ(entry.at("__error__"), "RuntimeFailedConfig");
  EXPECT_EQ(entry.at("benchmark_time"), 0);
  set.records.clear();
  EXPECT_TRUE(write_kernel_tuner(set).ends_with("\"cache\": {"));
}

TEST(ResultFile, RoundTripsKeepEveryResult) {
  const ResultSet set = parsed(varied_file());
  expect_same_results(parsed(write_kernel_tuner(set)), set);
  expect_same_results(parsed(write_kernel_tuner(parsed(write_t4(set)))), set);
}

TEST(ResultFile, AnotherKindOfFileIsNamedForWhatItIs) {
  const auto mistake = [](const std::string& text) { return mistake_in([&] { parsed(text); }); };
  EXPECT_THAT(mistake(""), HasSubstr("empty"));
  EXPECT_THAT(mistake("version: 1\n"), HasSubstr("no result file"));
  EXPECT_THAT(mistake(R"({"ConfigurationSpace": {}})"), HasSubstr("T1 space"));
  EXPECT_THAT(mistake(R"({"Results": []})"), HasSubstr("KTT"));
  EXPECT_THAT(mistake(R"({"tune_params_keys": ["a"], "cache": {"1": {"time": 1.0}}})"),
              AllOf(HasSubstr("file.json:1:"), HasSubstr("'a'")));
  EXPECT_THAT(mistake("{\"cache\": " + std::string(100000, '[')), HasSubstr("64"));
}

TEST(T4File, ValidityComesFromInvalidityAndTimesFromTheUnit) {
  const ResultSet set = parsed(R"({"metadata": {"timeunit": "seconds"}, "results": [
    {"configuration": {"a": 1}, "invalidity": "correct", "correctness": 1, "times": {"compilation_time": 2},
     "measurements": [{"name": "GB/s", "value": 3, "unit": ""}, {"name": "time", "value": 0.5, "unit": ""}]},
    {"configuration": {"a": 2}, "invalidity": "compile", "correctness": 1, "times": {"runtimes": [0.1]},
     "measurements": [{"name": "__error__", "value": "", "unit": ""}]},
    {"configuration": {"a": 3}, "invalidity": "correct", "correctness": 1, "times": {"runtimes": [1, 3]}},
    {"configuration": {"a": 1}, "invalidity": "correct", "correctness": 1, "times": {"compilation": 0, "runtimes": [9]}}]})");
  EXPECT_EQ(outcomes(set), "1=500.0 2=compile_error 3=2000.0");
  EXPECT_EQ(set.records[0].compile_ms, 2000);
}

TEST(WisdomFile, GivesASetForEachDeviceAndSizeAndSkipsBadLines) {
  const std::vector<ResultSet> sets = parse_result_file(
      "scale.wisdom",
      R"({"version": "1.0", "objective": "time", "tunable_parameters": ["bx", "tile"], "key": "scale"}
# a comment
{"config": [128, 2], "problem_size": [4096, 1, 1], "time": 0.42, "environment": {"device_name": "A"}}
{"config": [64], "problem_size": [4096], "time": 0.1, "environment": {"device_name": "A"}}

{"config": [64, 1], "problem_size": [4096], "time": 0.5, "environment": {"device_name": "A"}}
{"config": [32, 1], "problem_size": [64, 64, 1], "time": 0.7, "environment": {"device_name": "B"}}
{"config": [32, 1], "problem_si)");
  ASSERT_EQ(sets.size(), 2);
  EXPECT_EQ(outcomes(sets[0]), "128,2=0.42 64,1=0.5");
  EXPECT_EQ(sets[1].describe(), "scale for size_x=64 size_y=64");
  EXPECT_THAT(sets[0].warnings,
              ::testing::ElementsAre(HasSubstr("scale.wisdom:4:"), HasSubstr("scale.wisdom:8:")));

  const std::string written = write_wisdom(sets);
  EXPECT_THAT(written, HasSubstr("\"problem_size\":[4096,1,1]"));
  const std::vector<ResultSet> again = parse_result_file("again", written);
  ASSERT_EQ(again.size(), 2);
  for (std::size_t i = 0; i < 2; ++i) expect_same_results(again[i], sets[i]);
}

TEST(WisdomFile, KernelTunersStoredResultsAreReadToo) {
  const ResultSet set = parsed(
      R"({"version_number": "1.0", "kernel_name": "k", "objective": "time", "tunable_parameters": ["a"],
    "data": [{"device_name": "A", "problem_size": "64x32", "tunable_parameters": {"a": 4}, "time": 1.5}]})");
  EXPECT_EQ(set.describe() + " " + outcomes(set), "k for size_x=64 size_y=32 4=1.5");
}

TEST_F(HubData, EveryResultFileLoadsAndSurvivesBothFormats) {
  const std::vector<fs::path> files = list_folder(data / "recorded");
  ASSERT_EQ(files.size(), 10);
  for (const fs::path& file : files) {
    SCOPED_TRACE(file);
    const ResultSet set = read_result_file(file).at(0);
    EXPECT_GT(set.ranked().size(), 3000);
    EXPECT_THAT(set.warnings, ::testing::IsEmpty());
    expect_same_results(parsed(write_kernel_tuner(parsed(write_t4(set)))), set);
  }
}

TEST_F(HubData, TheT4FileHoldsWhatItsCacheFileDoes) {
  EXPECT_TRUE(outcomes(read_result_file(data / "t4/convolution-A100.json.gz").at(0)) ==
              outcomes(read_result_file(data / "recorded/convolution-A100.json.gz").at(0)));
}

}  // namespace
}  // namespace warptune::test
