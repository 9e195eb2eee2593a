// Which configuration runs. The output of the marked space's kernel shows it.

#include "tests/support/marked_space.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;

class Choosing : public MarkedSpace {
 protected:
  [[nodiscard]] DeviceInfo renamed() const {
    DeviceInfo other = device;
    other.name = "Another Name";
    return other;
  }
  [[nodiscard]] DeviceInfo with_more_multiprocessors() const {
    DeviceInfo other = device;
    other.sm_count += 18;
    other.max_threads_per_block = other.max_block[0] = 65536;
    return other;
  }
  [[nodiscard]] Choice look_up(int n = 1000) const {
    return Lookup(Device(device.selector()), project.space(), options).choice({{"n", n}});
  }
};

// Scenario 24.
TEST_P(Choosing, OneKernelGivesSmallAndLargeProblemsTheirOwnWinners) {
  store(100, 2);
  store(100'000, 7);
  Kernel kernel = open();
  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(mark_run_by(kernel, 100), 2);
    EXPECT_EQ(mark_run_by(kernel, 100'000), 7);
    EXPECT_EQ(mark_run_by(kernel, 3000), 2);
    EXPECT_EQ(mark_run_by(kernel, 3300), 7);
  }
}

TEST_P(Choosing, ShapesOfOneVolumeAreNotAlikeAndTextMustBeEqual) {
  project.edit("space.yaml", "{n: [1000]}",
               "{n: [1], m: [1], scale: [0.5], layout: [rows, columns]}");
  const auto store_shape = [&](int n, int m, const char* layout, int mark) {
    const Settings problem{{{"n", n}, {"m", m}, {"scale", 1e20}, {"layout", layout}}};
    store_winner(project.cache(), {load_space(project.space()), device, problem}, marked(mark));
  };
  store_shape(4096, 16, "rows", 2);
  store_shape(256, 256, "rows", 3);
  store_shape(4096, 16, "columns", 4);
  Lookup lookup(Device(device.selector()), project.space(), options);
  const auto mark_for = [&](int n, int m, const std::string& layout) {
    return lookup.choice({{"layout", layout}, {"m", m}, {"n", n}, {"scale", 1e20}}).integer("mark");
  };
  EXPECT_EQ(mark_for(4096, 16, "rows"), 2);
  EXPECT_EQ(mark_for(256, 256, "rows"), 3);
  EXPECT_EQ(mark_for(2048, 32, "rows"), 2);
  EXPECT_EQ(mark_for(16, 4096, "rows"), 3);
  EXPECT_EQ(mark_for(256, 256, "columns"), 4);
  EXPECT_EQ(mark_for(256, 256, std::string(300, 'x')), 1);
}

// Scenario 25.
TEST_P(Choosing, ANearestEntryThatBreaksAConstraintIsPassedOver) {
  project.edit("space.yaml", "[mark > 0]", "[n % mark == 0]");
  store(1000, 4);
  store(9000, 3);
  Kernel kernel = open();
  EXPECT_EQ(mark_run_by(kernel, 1004), 4);
  EXPECT_EQ(mark_run_by(kernel, 1005), 3);
  EXPECT_EQ(mark_run_by(kernel, 1001), 1);
  EXPECT_THAT(kernel.choice({{"n", 1005}}).reason(),
              HasSubstr("breaks the constraint 'n % mark == 0'"));
  EXPECT_EQ(kernel.choice({{"n", 1001}}).match(), Match::default_config);
}

// Scenario 26.
TEST_P(Choosing, ASimilarDeviceIsALabelledMatchWithinThisOnesLimits) {
  store_winner(project.cache(), on(with_more_multiprocessors(), 1000), marked(2, 65536));
  EXPECT_EQ(look_up().match(), Match::default_config);
  EXPECT_THAT(look_up().reason(), HasSubstr("65536 threads exceeds"));

  store_winner(project.cache(), on(with_more_multiprocessors(), 1000), marked(3));
  EXPECT_EQ(mark_of_a_new_kernel(), 3);
  EXPECT_THAT(look_up().reason(), HasSubstr("the multiprocessor count is"));

  store_winner(project.cache(), on(renamed(), 1000), marked(4));
  EXPECT_EQ(mark_of_a_new_kernel(), 4);
  EXPECT_EQ(look_up().match(), Match::similar_device);
  EXPECT_THAT(look_up().reason(), HasSubstr("the model is 'Another Name' there"));
}

TEST_P(Choosing, AnOverrideMakesAnotherDevicesEntriesExactWithinThisOnesLimits) {
  store(1000, 2);
  store_winner(project.cache(), on(renamed(), 1000), marked(4));
  store_winner(project.cache(), on(with_more_multiprocessors(), 1000), marked(3, 65536));
  options.strict = true;
  const ScopedVariable variable("WARPTUNE_AS_DEVICE", renamed().identity());
  EXPECT_EQ(mark_of_a_new_kernel(), 4);
  EXPECT_THAT(look_up().reason(), HasSubstr("stands in for this device"));
  EXPECT_EQ(query()["config"]["mark"], 4);

  options.as_device = with_more_multiprocessors().identity();
  EXPECT_THAT([&] { return look_up(); },
              ThrowsMessage<NotTuned>(HasSubstr("exceeds the device's")));
  options.as_device = "cuda:0";
  EXPECT_THAT(mistake_in([&] { return look_up(); }), HasSubstr("takes a device's identity"));
}

TEST_P(Choosing, ABorrowedWinnerThatDoesNotCompileHereCostsOneWarning) {
  project.edit("kernel.cu", "WT_KERNEL", "#if mark == 4\n#error not here\n#endif\nWT_KERNEL");
  store_winner(project.cache(), on(renamed(), 1000), marked(4));
  Kernel kernel = open();
  EXPECT_EQ(kernel.choice({{"n", 1000}}).integer("mark"), 1);
  EXPECT_EQ(mark_run_by(kernel, 1000), 1);
  EXPECT_EQ(mark_run_by(kernel, 2000), 1);
  EXPECT_THAT(messages.of(Severity::warning), ElementsAre(HasSubstr("not here")));
}

TEST_P(Choosing, ABinaryThatTheDeviceRefusesIsCompiledAfresh) {
  store_winner(project.cache(), of_size(1000), marked(6),
               Binary{std::string(4096, '\0'), "k", "", {}, {}});
  EXPECT_EQ(mark_of_a_new_kernel(), 6);
  EXPECT_THAT(messages.of(Severity::warning), ElementsAre(HasSubstr("compiling in place of")));
}

TEST_P(Choosing, AProblemValueThatIsAMacroGetsItsOwnBinary) {
  project.edit("space.yaml", "{n: [1000]}", "{n: [1000], extra: {values: [0], define: auto}}");
  project.edit("kernel.cu", "+ mark", "+ extra");
  Kernel kernel = open();
  const Buffer<float> data(kernel.device(), std::vector<float>{0});
  for (const int extra : {10, 200}) kernel.launch({{"n", 1}, {"extra", extra}}, data, data, 1);
  EXPECT_EQ(data.read()[0], 210);
}

TEST_P(Choosing, AGridThatIsAMacroGivesEachSizeItsOwnBinary) {
  project.edit("space.yaml", "function: k,", "function: k, convention: kernel_tuner,");
  project.edit("kernel.cu", "+ mark", "+ grid_size_x");
  Kernel kernel = open();
  EXPECT_EQ(mark_run_by(kernel, 64), 1);
  EXPECT_EQ(mark_run_by(kernel, 640), 10);
}

// Scenario 27.
TEST_P(Choosing, QueryNamesTheEntryAndThePartOfTheKeyThatDiffered) {
  const EntryFolder folder = store_winner(project.cache(), on(renamed(), 1000), marked(4));
  const Json answer = query({"--problem", "n=5000"});
  EXPECT_EQ(answer["match"], "similar_device");
  EXPECT_EQ(answer["entry"], folder.entry_file().string());
  EXPECT_THAT(answer["differences"].get<std::vector<std::string>>(),
              ElementsAre(HasSubstr("the model is"), "n is 1000 there and 5000 here"));
  EXPECT_EQ(answer["reason"], look_up(5000).reason());
  EXPECT_THAT(
      warptune({"query", "--problem", "n=5000"}).out,
      AllOf(HasSubstr(folder.entry_file().string()), HasSubstr("n is 1000 there and 5000 here")));
}

// Scenario 30.
TEST_P(Choosing, InStrictModeAnythingButAnExactMatchIsAnError) {
  const ScopedVariable strict("WARPTUNE_STRICT", "1");
  const auto refuses = [&](const char* match) {
    EXPECT_THAT([&] { return mark_of_a_new_kernel(); }, ThrowsMessage<NotTuned>(HasSubstr(match)));
    EXPECT_EQ(warptune({"query"}).status, 1);
  };
  refuses("'default'");
  store_winner(project.cache(), on(renamed(), 1000), marked(4));
  refuses("'similar_device'");
  store(2000, 3);
  refuses("'nearest_problem'");
  options.strict = false;
  EXPECT_EQ(mark_of_a_new_kernel(), 3);
  options.strict.reset();
  store(1000, 2);
  EXPECT_EQ(mark_of_a_new_kernel(), 2);
  EXPECT_EQ(warptune({"query"}).status, 0);
  const ScopedVariable forced("WARPTUNE_CONFIG", "mark=2");
  refuses("'forced'");
}

TEST_P(Choosing, AForcedConfigurationRunsWhateverIsTuned) {
  store_winner(project.cache(), of_size(1000), marked(2, 128));
  const ScopedVariable variable("WARPTUNE_CONFIG", "other:tile=3; marked: mark=8");
  EXPECT_EQ(mark_of_a_new_kernel(), 8);
  EXPECT_EQ(look_up().match(), Match::forced);
  EXPECT_EQ(look_up().describe(), "mark=8 threads=64");
  EXPECT_EQ(query()["match"], "forced");

  const auto forcing = [&](const char* config) {
    options.config = config;
    return look_up().describe();
  };
  EXPECT_EQ(forcing("threads=128,mark=9"), "mark=9 threads=128");
  EXPECT_EQ(forcing("default"), "mark=1 threads=64");
  EXPECT_EQ(forcing("other:tile=3"), "mark=2 threads=128");
  EXPECT_THAT(mistake_in([&] { forcing("mrak=9"); }), HasSubstr("Did you mean 'mark'?"));
  EXPECT_THAT(mistake_in([&] { forcing("mark"); }), HasSubstr("NAME=VALUE"));
  EXPECT_THAT(mistake_in([&] { forcing("mark=10"); }), HasSubstr("not among the space's values"));
  EXPECT_THAT(mistake_in([&] { forcing("threads=65536"); }), HasSubstr("exceeds"));
}

TEST_P(Choosing, CachesAreSearchedInOrderAndABetterMatchBeatsAnEarlierCache) {
  project.write("a file", "where a cache should be");
  const ScopedVariable site("WARPTUNE_CACHE_PATH",
                            project.path("a file").string() + "::" + project.path("site").string());
  options.shipped_caches = {project.path("shipped")};
  store(1001, 9);
  store_winner(project.path("shipped"), of_size(1000), marked(2));
  EXPECT_EQ(mark_of_a_new_kernel(), 2);
  store_winner(project.path("site"), of_size(1000), marked(3));
  EXPECT_EQ(mark_of_a_new_kernel(), 3);
  EXPECT_EQ(query()["config"]["mark"], 3);
  EXPECT_EQ(look_up(900).integer("mark"), 3);
  const EntryFolder own = store(1000, 4);
  EXPECT_EQ(mark_of_a_new_kernel(), 4);
  EXPECT_THAT(messages.of(Severity::warning), IsEmpty());

  replace_file(own.entry_file(), "{\"format\": 1, \"space");
  Kernel kernel = open();
  EXPECT_EQ(mark_run_by(kernel, 1000), 3);
  EXPECT_EQ(mark_run_by(kernel, 999), 3);
  EXPECT_THAT(messages.of(Severity::warning), ElementsAre(HasSubstr("is damaged")));
}

TEST_P(Choosing, ALookupGivesTheLaunchAndCompilesNothing) {
  project.edit("kernel.cu", "WT_KERNEL", "#error never compiled\nWT_KERNEL");
  store_winner(project.cache(), of_size(1000), marked(2, 128));
  const Choice choice = look_up(2000);
  EXPECT_THAT(choice.grid(), ElementsAre(16, 1, 1));
  EXPECT_THAT(choice.block(), ElementsAre(128, 1, 1));
  EXPECT_EQ(choice.integer("n"), 2000);
  EXPECT_THAT(messages.of(Severity::info), ElementsAre(HasSubstr("mark=2 threads=128")));
}

TEST_P(Choosing, NumbersAreConvertedToTheSpacesTypes) {
  project.edit("kernel.cu", "int n)", "int n, float f, short s, unsigned char u)");
  project.edit("kernel.cu", "in[i] + mark", "f + s + u");
  project.edit("space.yaml", "verify:",
               "  - {name: f, type: float32, value: 0}\n  - {name: s, type: int16, value: 0}\n"
               "  - {name: u, type: uint8, value: 0}\nverify:");
  Kernel kernel = open();
  const Buffer<float> data(kernel.device(), 1);
  const auto sum = [&](auto f, auto s, auto u) {
    kernel.launch({{"n", 1}}, data, data, 1, f, s, u);
    return data.read()[0];
  };
  EXPECT_EQ(sum(0.5, -32768L, 255), -32512.5);
  EXPECT_EQ(sum(3, 4.0, true), 8);
  EXPECT_THAT(mistake_in([&] { sum(1e39, 0, 0); }), HasSubstr("does not fit float32"));
  EXPECT_THAT(mistake_in([&] { sum(0, -32769, 0); }), HasSubstr("does not fit int16"));
  EXPECT_THAT(mistake_in([&] { sum(0, 0.5, 0); }), HasSubstr("does not fit int16"));
  EXPECT_THAT(mistake_in([&] { sum(0, 0, -1); }), HasSubstr("does not fit uint8"));
}

WARPTUNE_ON_ALL_DEVICES(Choosing);

}  // namespace
}  // namespace warptune::test
