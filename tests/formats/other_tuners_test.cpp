// Results that are easy to misread: their units, names, origins and noise.

#include <nlohmann/json.hpp>

#include <span>

#include "tests/faults/stored_runs.hpp"
#include "tests/support/recorded.hpp"
#include "tuner/results/kernel_tuner.hpp"
#include "tuner/results/result_file.hpp"

namespace warptune::test {
namespace {

class OtherTuners : public ScaleSpace {
 protected:
  /// An argument that names a file of the project becomes its path.
  [[nodiscard]] Exit attempt(std::vector<std::string> words) const {
    for (std::string& word : std::span(words).subspan(1)) {
      if (fs::exists(project.path(word))) word = project.path(word);
    }
    words.insert(words.begin(), "warptune");
    return project.run(words);
  }
  std::string output_of(const std::vector<std::string>& words) const {  // NOLINT
    const Exit exit = attempt(words);
    EXPECT_EQ(exit.status, 0) << exit.err;
    return exit.out;
  }
  [[nodiscard]] Json diff_of(std::vector<std::string> words) const {
    words.insert(words.begin(), {"diff", "--json"});
    return Json::parse(output_of(words));
  }

  static ResultSet t4_with(const std::string& members) {
    return parse_result_file(
               "f", R"({"results": [{"configuration": {"b": 1}, "invalidity": "correct", )" +
                        members + "}]}")
        .at(0);
  }
};

TEST_F(OtherTuners, AT4UnitHoldsWhateverTheMeasurementIsNamed) {
  for (const std::string unit : {"Microseconds", "us", "\u00b5s", "usec"}) {
    const std::string measured =
        R"("measurements": [{"name": "Total", "value": 50, "unit": ")" + unit + R"("}])";
    for (const std::string more : {"", R"(, "objectives": ["Total"])",
                                   R"(, "objectives": ["Total"], "times": {"runtimes": [50]})",
                                   R"(, "objectives": ["Joules"], "times": {"runtimes": [50]})"}) {
      const ResultSet set = t4_with(measured + more);
      EXPECT_EQ(set.objective, "time");
      EXPECT_EQ(set.stated_objective, contains(more, "Joules") ? "Joules" : "");
      EXPECT_DOUBLE_EQ(set.records.at(0).score.value_or(0), 0.05) << unit << more;
    }
  }
  const ResultSet set = t4_with(R"("times": {"runtimes": [2000]}, "measurements": [
      {"name": "time", "value": 2, "unit": "s"}, {"name": "copy", "value": 3, "unit": "s"}])");
  EXPECT_EQ(set.records.at(0).samples_ms, std::vector{2000.0});
  EXPECT_EQ(Json::parse(set.records.at(0).extras)["copy"], 3000);
}

constexpr std::string_view ktt_file = R"({
"Metadata": {"ComputeApi": "CUDA", "Device": "A GPU", "KttVersion": "2.2.0", "TimeUnit": "Microseconds"},
"Results": [
{"ComputationResults": [{"CompilationOverhead": 9000.0, "Duration": 240.0, "KernelFunction": "blur_kernel"}],
 "Configuration": [{"Name": "block", "Value": 32, "ValueType": "UnsignedInt"}, {"Name": "layout", "Value": "rows", "ValueType": "String"}],
 "KernelName": "Blur", "Status": "Ok", "TotalDuration": 250.0},
{"ComputationResults": [], "KernelName": "Blur", "Status": "ValidationFailed", "TotalDuration": 1.0,
 "Configuration": [{"Name": "layout", "Value": "rows", "ValueType": "String"}, {"Name": "block", "Value": 64, "ValueType": "UnsignedInt"}]},
{"ComputationResults": [], "KernelName": "Sum", "Status": "Ok", "TotalDuration": 500.0,
 "Configuration": [{"IsDouble": true, "Name": "share", "Value": 0.5}]}
]})";

TEST_F(OtherTuners, KttsOwnFileGivesASetForEachKernel) {
  const std::vector<ResultSet> sets = parse_result_file("f", std::string(ktt_file));
  ASSERT_EQ(sets.size(), 2);
  const ResultSet& blur = sets[0];
  EXPECT_EQ(blur.title() + "/" + blur.function + "/" + blur.device_name, "Blur/blur_kernel/A GPU");
  ASSERT_EQ(blur.records.size(), 2);
  EXPECT_EQ(blur.records[0].score, 0.25);
  EXPECT_EQ(blur.records[0].compile_ms, 9);
  EXPECT_EQ(blur.records[1].status, Status::wrong_result);
  EXPECT_EQ(blur.config_at(blur.records[1].point).describe(), "block=64 layout=rows");
  EXPECT_EQ(sets[1].config_at(sets[1].ranked().at(0)->point).describe(), "share=0.5");

  project.write("ktt.json", ktt_file);
  output_of({"import", "ktt.json", "--problem", "n=8"});
  EXPECT_THAT(output_of({"cache", "list"}), AllOf(HasSubstr("250.0 us"), HasSubstr("500.0 us")));
  EXPECT_THAT(attempt({"import", "ktt.json", "--space", "k"}).err, HasSubstr("several kernels"));
}

TEST_F(OtherTuners, AFaultInKttsFileIsNamed) {
  const std::string whole(ktt_file);
  const auto mistake = [](const std::string& text) {
    return mistake_in([&] { parse_result_file("f", text); });
  };
  EXPECT_THAT(mistake(replace_all(whole, "Microseconds", "Ticks")), HasSubstr("'Ticks'"));
  EXPECT_THAT(mistake(replace_all(whole, "ValidationFailed", "Odd")), HasSubstr("f:7:"));
  EXPECT_THAT(mistake("<?xml version=\"1.0\"?>\n<TuningData>"), HasSubstr("KTT's XML"));
  const auto cut = parse_result_file("f", whole.substr(0, whole.size() - 30));
  EXPECT_THAT(cut.at(0).warnings.at(0), HasSubstr("2 results are whole"));
}

TEST_F(OtherTuners, DevicesWhoseNamesDifferInPunctuationStayApart) {
  project.write("minus.json", kernel_tuner_file("gfx90a:xnack-", {{32, 1, "1.0"}}));
  project.write("plus.json", kernel_tuner_file("gfx90a:xnack+", {{64, 1, "2.0"}}));
  const auto expect_two_devices = [&](const std::string& cache) {
    EXPECT_EQ(diff_of({cache})["devices"].size(), 2);
    const Json found = diff_of({"--cache", cache, "gfx90a:xnack-", "gfx90a:xnack+"});
    EXPECT_EQ(found["comparisons"][0]["best"][1]["speed"], 0.5);
    const fs::path folder = project.path(cache + " exported/");
    output_of({"export", cache, "-o", folder});
    EXPECT_EQ(list_folder(folder).size(), 2);
  };
  output_of({"import", "minus.json", "plus.json"});
  EXPECT_THAT(output_of({"import", "plus.json", "minus.json"}), Not(HasSubstr("imported 1")));
  EXPECT_EQ(list_folder(project.cache()).size(), 2);
  expect_two_devices("cache");

  // In one folder, as the first release stored them.
  for (const std::string name : {"minus", "plus"})
    output_of({"import", name + ".json", "--cache", project.path(name)});
  output_of({"cache", "merge", "plus", "--cache", "minus"});
  ASSERT_EQ(list_folder(project.path("minus")).size(), 1);
  expect_two_devices("minus");
}

TEST_F(OtherTuners, AnEntryThatAnotherTunerAppendedIsNeverCalledVerified) {
  const EntryFolder folder = store_run(project.cache(), load(), {{config(64), 2}});
  const auto append = [&](double time, bool imitates) {
    Json file = Json::parse(read_file(folder.results_file()));
    Json entry = file["cache"].at("64,1,none");
    entry.update({{"block_size", 32}, {"time", time}});
    if (!imitates) entry.erase("warptune_status");
    file["cache"]["32,1,none"] = entry;
    project.write("resumed.json", to_line(file));
  };
  const auto is_winner_verified = [&](const std::string& file) {
    const bool verified = diff_of({file, "cache"})["comparisons"][0]["best"][0]["verified"];
    EXPECT_NE(contains(output_of({"export", file, "--format", "header"}), "not verified"),
              verified);
    return verified;
  };
  append(3, false);
  EXPECT_TRUE(is_winner_verified("resumed.json"));
  EXPECT_THAT(output_of({"diff", "resumed.json", "cache"}), HasSubstr("Another tuner added 1 "));
  append(1, true);
  EXPECT_FALSE(is_winner_verified("resumed.json"));
  append(1, false);
  EXPECT_FALSE(is_winner_verified("resumed.json"));
  EXPECT_THAT(attempt({"export", "resumed.json", "--format", "wisdom"}).err,
              HasSubstr("not verified"));
  for (const std::string converted : {"again.json", "again.t4.json"}) {
    output_of({"export", "resumed.json", "-o", project.path(converted)});
    EXPECT_FALSE(is_winner_verified(converted));
  }

  fs::remove_all(folder.journal_folder());
  replace_file(folder.results_file(), read_file(project.path("resumed.json")));
  output_of({"cache", "merge", "cache", "--cache", project.path("merged")});
  EXPECT_EQ(journalled_results(project.path("merged")).size(), 1);
}

TEST_F(OtherTuners, WarmUpSamplesDoNotTurnALossIntoNoise) {
  const auto state_of_loss = [&](double loss, std::size_t steady) {
    const auto timed = [&](int block, double time) {
      std::vector<double> samples{4 * time, 2.7 * time, 2 * time};
      samples.resize(3 + steady, time);
      const double mean =
          time * (8.7 + static_cast<double>(steady)) / static_cast<double>(samples.size());
      return Timed{block, 1, fmt::format("{}", mean), ", \"times\": " + to_line(samples)};
    };
    project.write("a.json", kernel_tuner_file("A", {timed(32, 1), timed(64, 1 + loss)}));
    project.write("b.json", kernel_tuner_file("B", {timed(32, 1 + loss), timed(64, 1)}));
    return diff_of({"a.json", "b.json"})["comparisons"][0]["transfer_states"][0][1];
  };
  EXPECT_EQ(state_of_loss(0.3, 29), "ok");
  EXPECT_EQ(state_of_loss(0.03, 4), "ok");
  EXPECT_EQ(state_of_loss(0.003, 29), "within_noise");
}

TEST_F(OtherTuners, ValuesThatSpellAlikeGetDistinctKeys) {
  const ResultSet set = parse_result_file("f", R"({"tune_params_keys": ["a", "b"], "cache": {
      "1": {"a": "x,y", "b": "z", "time": 1}, "2": {"a": "x", "b": "y,z", "time": 2},
      "3": {"a": 1, "b": "z", "time": 3}, "4": {"a": "1", "b": "z", "time": 4},
      "5": {"a": "p,q", "b": "z", "time": 5}}})")
                            .at(0);
  const Json cache = Json::parse(write_kernel_tuner(set)).at("cache");
  EXPECT_EQ(cache.size(), 5);
  EXPECT_FALSE(cache.contains("x,y,z"));
  EXPECT_EQ(cache.at("p,q,z").at("time"), 5);
}

TEST_F(OtherTuners, ManySizesAreAlignedWithTheirOwnCounterparts) {
  for (int n = 1; n <= 12; ++n) {
    store_run(project.cache(), load({{{"n", n}}}), {{config(64), 1.0 * n}});
    const std::string size = fmt::format("[{}, 1]", 15 - n);
    project.write(fmt::format("files/{}.json", n),
                  fmt::format(R"({{"device_name": "B", "kernel_name": "scale", "problem_size": {},
            "tune_params_keys": ["block_size", "per_thread", "layout"], "cache": {{"": {{
            "block_size": 64, "per_thread": 1, "layout": "none", "time": {}}}}}}})",
                              size, 2 * (15 - n)));
  }
  const Json comparisons = diff_of({"cache", "files"})["comparisons"];
  ASSERT_EQ(comparisons.size(), 14);
  for (std::size_t i = 0; i < 12; ++i)
    EXPECT_EQ(comparisons[i]["best"][1]["speed"], i < 2 ? Json() : Json(0.5)) << i;
}

TEST_F(OtherTuners, EveryCommandThatLosesItsOutputFails) {
  project.write("a.json", kernel_tuner_file("A", {{32, 1, "1.0"}}));
  project.write("b.json", kernel_tuner_file("B", {{32, 1, "1.0"}}));
  for (const std::string words :
       {"diff a.json b.json", "diff a.json b.json --json", "export a.json", "import a.json",
        "report a.json", "cache list", "--help", "diff --help", "--version"}) {
    const Exit exit =
        project.run({"/bin/sh", "-c", R"(cd "$1" && exec "$0" )" + words + " >/dev/full",
                     program("warptune"), project.path(".")});
    EXPECT_EQ(exit.status, 1) << words;
    EXPECT_THAT(exit.err, HasSubstr("cannot write")) << words;
  }
}

}  // namespace
}  // namespace warptune::test
