#include <sys/stat.h>
#include <warptune/launcher.hpp>

#include "cache/layout.hpp"
#include "core/backends/compilers.hpp"
#include "core/device/binary.hpp"
#include "core/program/translate.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class Launcher : public DeviceTest {
 protected:
  // Unverified, so that the output can tell which configuration ran.
  Launcher() {
    write_kernel("out[i] = in[i] + mark;");
    write_space("mark: [7]", "verify: {reference: none}");
  }

  void tune_then_change_the_default() const {
    tune();
    project.edit("space.yaml", "[7]", "[1, 7]");
  }

  [[nodiscard]] Kernel open() const {
    return {Device(device.selector()), project.space(), {project.cache()}};
  }

  static float launched_mark(Kernel& kernel, std::size_t n = 1000) {
    const Buffer<float> in(kernel.device(), std::vector<float>(n, 100));
    const Buffer<float> out(kernel.device(), n);
    kernel.launch({{"n", n}}, out, in, n);
    const std::vector<float> values = out.read();
    EXPECT_EQ(values, std::vector<float>(n, values[0]));
    return values[0] - 100;
  }

  [[nodiscard]] fs::path stored_binary() const {
    const auto files =
        list_folder(CacheLayout(project.cache()).folders(device.identity()).at(0).path);
    return *std::ranges::find(files, ".bin", &fs::path::extension);
  }
};

TEST_P(Launcher, RunsTheDefaultWhereNothingIsTunedAndWritesNothing) {
  Kernel kernel = open();
  EXPECT_EQ(launched_mark(kernel), 7);
  EXPECT_EQ(kernel.choice({{"n", 1000}}).match(), Match::default_config);
  EXPECT_FALSE(fs::exists(project.cache()));
}

TEST_P(Launcher, RunsTheWinnerForTheTunedSizeAndForOthers) {
  tune_then_change_the_default();
  Kernel kernel = open();
  EXPECT_EQ(launched_mark(kernel), 7);
  EXPECT_EQ(launched_mark(kernel, 5000), 7);
  EXPECT_EQ(kernel.choice({{"n", 1000}}).match(), Match::exact);
  const Choice nearest = kernel.choice({{"n", 5000}});
  EXPECT_EQ(nearest.match(), Match::nearest_problem);
  EXPECT_EQ(nearest.integer("mark"), 7);
  EXPECT_THAT(mistake_in([&] { static_cast<void>(nearest.integer("mrak")); }), HasSubstr("'mark'"));

  project.edit("kernel.cu", "in[i] + mark", "mark + in[i]");
  Kernel edited = open();
  EXPECT_EQ(launched_mark(edited), 1);
}

TEST_P(Launcher, ASizeThatReachesTheCodeOrADefaultGetsItsOwnWhicheverCameBefore) {
  Kernel fixed = open();
  project.edit("space.yaml", "[7]", "[n // 100]");
  Kernel by_default = open();
  project.edit("space.yaml", "[n // 100]", "[7]");
  project.edit("space.yaml", "verify:", "compile: {defines: {HUNDREDS: n // 100}}\nverify:");
  write_kernel("out[i] = in[i] + mark + HUNDREDS;");
  Kernel by_macro = open();
  for (const int hundreds : {10, 20, 10, 30}) {
    const auto n = 100 * static_cast<std::size_t>(hundreds);
    EXPECT_EQ(launched_mark(fixed, n), 7);
    EXPECT_EQ(launched_mark(by_default, n), hundreds);
    EXPECT_EQ(launched_mark(by_macro, n), 7 + hundreds);
  }
}

TEST_P(Launcher, LoadsTheStoredBinaryAndCompilesWhereItIsDamaged) {
  tune_then_change_the_default();
  const Instance instance(load_space(project.space()), device, {});
  const auto other = make_compiler(device)->compile(
      translate(instance, instance.space().kernels[0], {{{"mark", 42}}}));
  std::string packed = pack(other.binary.value());
  replace_file(stored_binary(), packed);
  Kernel stored = open();
  EXPECT_EQ(launched_mark(stored), 42);

  packed.back() ^= 1;
  replace_file(stored_binary(), packed);
  Kernel recompiled = open();
  EXPECT_EQ(launched_mark(recompiled), 7);
  EXPECT_THAT(warptune({"cache", "check"}).out, HasSubstr("fails its checksum"));
  tune();
  EXPECT_EQ(warptune({"cache", "check"}).status, 0);
}

TEST_P(Launcher, ChecksTheArgumentsAgainstTheSpace) {
  Kernel kernel = open();
  const Buffer<float> floats(kernel.device(), 1000);
  const Buffer<int> integers(kernel.device(), 1000);
  const Buffer<float> foreign(Device(device.selector()), 1000);
  const Problem problem{{"n", 1000}};
  const auto refusal = [&](const Problem& given, const auto&... arguments) {
    return mistake_in([&] { kernel.launch(given, arguments...); });
  };
  EXPECT_THAT(refusal(problem, floats, floats), HasSubstr("takes 3 arguments (out, in, n), not 2"));
  EXPECT_THAT(refusal(problem, floats, integers, 1), HasSubstr("holds float32"));
  EXPECT_THAT(refusal(problem, floats, foreign, 1), HasSubstr("another Device"));
  EXPECT_THAT(refusal(problem, floats, 1, 1), HasSubstr("takes a Buffer"));
  EXPECT_THAT(refusal(problem, floats, floats, floats), HasSubstr("takes a number"));
  EXPECT_THAT(refusal(problem, floats, floats, 1L << 40), HasSubstr("does not fit int32"));
  EXPECT_THAT(refusal({{"n", 1001}}, floats, floats, 1), HasSubstr("needs 4004 bytes"));
  EXPECT_THAT(refusal({}, floats, floats, 1), HasSubstr("lacks 'n'"));
  EXPECT_THAT(refusal({{"m", 1}}, floats, floats, 1), HasSubstr("has no 'm'"));
}

TEST_P(Launcher, AnEmptyProblemLaunchesNothing) {
  Kernel kernel = open();
  const Buffer<float> untouched(kernel.device(), std::vector<float>{5});
  kernel.launch({{"n", 0}}, untouched, untouched, 1);
  EXPECT_EQ(untouched.read()[0], 5);
  EXPECT_EQ(query({"--problem", "n=0", "--strict"})["reason"], kernel.choice({{"n", 0}}).reason());
}

TEST_P(Launcher, ATileThatItsHaloFillsDoesNotMakeAProblemEmpty) {
  write_space("mark: [7], tile: [16, 8, 32]", "constraints: [tile > 4 * n]");
  project.edit("space.yaml", "ceil_div(n, 64)", "ceil_div(n, tile - 4 * n)");
  Kernel kernel = open();
  EXPECT_EQ(launched_mark(kernel, 6), 7);
  EXPECT_EQ(kernel.choice({{"n", 6}}).integer("tile"), 32);
  for (const std::size_t n : {8, 20})
    EXPECT_THAT(mistake_in([&] { launched_mark(kernel, n); }), HasSubstr("no configuration can"));

  project.edit("space.yaml", "tile > 4 * n", "tile > 0");
  kernel = open();
  EXPECT_EQ(launched_mark(kernel, 6), 7);
}

TEST_P(Launcher, AnArgumentThatFollowsAParameterComesFromTheConfiguration) {
  struct Terms {
    float own;
    int tuned;
  };
  project.write("kernel.cu", R"(#include <warptune/portable.h>
typedef struct { float own; int tuned; } Terms;
WT_KERNEL k(WT_GLOBAL float* out, WT_GLOBAL float* in, int n, Terms terms, float scalar) {
  out[0] = terms.own + terms.tuned + scalar;
})");
  project.edit("space.yaml", "value: n}", R"(value: n}
  - name: terms
    type: struct
    fields: [{name: own, type: float32, value: 0}, {name: tuned, type: int32, value: 10 * mark}]
  - {name: scalar, type: float32, value: mark})");
  const Kernel kernel = open();
  const Buffer<float> out(kernel.device(), 1000);
  kernel.launch({{"n", 1000}}, out, out, 1000, Terms{500, 1}, 1);
  EXPECT_EQ(out.read()[0], 577);
}

TEST_P(Launcher, AnEnumIsANumberAndTheAddressOfAHandleIsNoBuffer) {
  enum class Count : std::uint8_t { three = 3 };
  write_kernel("out[i] = n;");
  project.edit("kernel.cu", "int n", "float n");
  project.edit("space.yaml", "type: int32", "type: float32");
  const Kernel kernel = open();
  const Buffer<float> out(kernel.device(), 3);
  kernel.launch({{"n", Count::three}}, out, out, Count::three);
  EXPECT_EQ(out.read(), std::vector<float>(3, 3));
  void* handle = out.handle();
  EXPECT_THAT(mistake_in([&] {
                kernel.launch({{"n", 3}}, &handle, out, 3);
              }),
              HasSubstr("argument 'out'"));
}

TEST_P(Launcher, ReadingABufferWaitsForEveryStream) {
  write_kernel("out[i] += 1;");
  const Kernel kernel = open();
  const std::size_t n = 1'000'000;
  const Buffer<float> out(kernel.device(), std::vector<float>(n, 0));
  const Stream stream(kernel.device());
  for (int i = 0; i < 200; ++i) kernel.launch_on(stream, {{"n", n}}, out, out, n);
  EXPECT_EQ(out.read().back(), 200);
}

TEST_P(Launcher, ANamedPipeInTheCacheHoldsNoLaunchUp) {
  tune_then_change_the_default();
  const fs::path binary = stored_binary();
  fs::remove(binary);
  ASSERT_EQ(::mkfifo(binary.c_str(), 0600), 0);
  Kernel kernel = open();
  EXPECT_EQ(launched_mark(kernel), 7);
}

WARPTUNE_ON_ALL_DEVICES(Launcher);

}  // namespace
}  // namespace warptune::test
