#include "core/space/metrics.hpp"

#include <atomic>
#include <cmath>
#include <thread>

#include "cache/fingerprint.hpp"
#include "core/support/clock.hpp"
#include "tests/support/scale_space.hpp"
#include "tuner/measure/power_meter.hpp"

namespace warptune::test {
namespace {

class MetricFormulas : public ScaleSpace {
 protected:
  [[nodiscard]] Instance with(const std::string& keys) const {
    return project.instance(plain_ + "\n" + keys, {{{"n", 1000}}});
  }
  [[nodiscard]] std::string conditions_with(const std::string& keys) const {
    return digest_of(stated_conditions(with(keys).space(), imaginary_gpu()));
  }

 private:
  std::string plain_ = read_file(project.space());
};

TEST_F(MetricFormulas, SeeTheReadingTheVariablesAndEachOther) {
  const Instance instance = with(
      "metrics: {bytes: 8 * n * per_thread, GB/s: bytes / time_ms / 1e6, GB/J: bytes / energy_j / "
      "1e9, odd: 1 / (per_thread - 2), each: device.sm_count}");
  EXPECT_EQ(
      evaluate_metrics(instance, config(32, 2), {0.5, {}}),
      (MetricValues{{"bytes", 16000}, {"GB/s", 0.032}, {"GB/J", {}}, {"odd", {}}, {"each", 132}}));
  const MetricValues powered = evaluate_metrics(instance, config(32, 1), {0.5, 500});
  EXPECT_EQ(powered[0], MetricValues::value_type("energy_j", 0.25));
  EXPECT_DOUBLE_EQ(powered[4].second.value(), 3.2e-5);
}

TEST_F(MetricFormulas, TheTimeToBeatIsKnownForARateAlone) {
  const auto time_to_beat = [&](const std::string& formula) {
    return time_at_cost(with("objective: {maximise: m}\nmetrics: {m: " + formula + "}"),
                        config(32, 4), 0.5);
  };
  EXPECT_EQ(time_to_beat("per_thread / time_ms"), 2);
  EXPECT_EQ(time_to_beat("per_thread / (1 + time_ms)"), std::nullopt);
  EXPECT_EQ(time_to_beat("1 / energy_j"), std::nullopt);
}

TEST_F(MetricFormulas, OnlyTheObjectiveAndThePowerChangeWhatIsMeasured) {
  const std::string plain = conditions_with("");
  EXPECT_EQ(conditions_with("metrics: {a: 1 / time_ms}\nobjective: {minimize: time_ms}"), plain);
  EXPECT_NE(conditions_with("metrics: {a: energy_j}"), plain);
  const std::string by_b = "\nobjective: {maximise: b}";
  const std::string ranked = conditions_with("metrics: {a: 2, b: a / time_ms}" + by_b);
  EXPECT_NE(ranked, plain);
  EXPECT_EQ(conditions_with("metrics: {c: 1, a: 2, b: a/time_ms}" + by_b), ranked);
  EXPECT_NE(conditions_with("metrics: {a: per_thread, b: a / time_ms}" + by_b), ranked);
}

TEST_F(MetricFormulas, ANameThatNoFormulaCanSpellIsNotSuggested) {
  EXPECT_THAT(mistake_in([&] { check_metrics(with("metrics: {GB/s: 1, twice: GBs * 2}")); }),
              AllOf(HasSubstr("unknown name 'GBs'"), ::testing::Not(HasSubstr("'GB/s'"))));
}

TEST_F(MetricFormulas, MistakesAreNamed) {
  for (const auto& [keys, cause] : std::map<std::string, std::string>{
           {"metrics: {a: n / time_m}", "Did you mean 'time_ms'?"},
           {"metrics: {a: b, b: 1}", "'b'"},
           {"metrics: {a: layout}", "must be a finite number"},
           {"metrics: {per_thread: 1}", "cannot be called 'per_thread'"},
           {"metrics: {time: 1}", "cannot be called 'time'"},
           {"metrics: {GB/s: 1}\nobjective: {maximise: GBs}", "Did you mean 'GB/s'?"},
           {"objective: energy_j", "{minimise: energy_j}"},
           {"objective: {lowest: energy_j}", "minimise"},
           {"metrics: {a: -time_ms}\nobjective: {maximise: a}", "no number above 0"}}) {
    const std::string& text = keys;
    EXPECT_THAT(mistake_in([&] {
                  check_metrics(with(text));
                  objective_cost(with(text), config(32), {1, {}});
                }),
                AllOf(HasSubstr(cause), HasSubstr("space.yaml:")));
  }
}

// It draws 60 W while idle and 300 W from the first work on, and tells that every tenth of a
// second.
TEST(PowerMeter, ReadsThePowerOfTheWorkFromACounterThatMovesInSteps) {
  const Stopwatch clock;
  const PowerMeter meter([&] {
    const double told = std::floor((clock.seconds() + 0.07) * 10) / 10 - 0.07;
    return 1e6 + (told < 0 ? 60 : 300) * told;
  });
  // A busy machine can be late for a step, so the closest of a few readings counts.
  double error = HUGE_VAL;
  for (int tries = 0; tries < 5 && error > 6; ++tries)
    error = std::abs(meter.watts_during([] { std::this_thread::yield(); }) - 300);
  EXPECT_LE(error, 6);
}

TEST(PowerMeter, AFailureOfTheCounterOrOfTheWorkIsPassedOn) {
  using ::testing::ThrowsMessage;
  EXPECT_THAT([] { return PowerMeter([] { return std::nullopt; }).watts_during([] {}); },
              ThrowsMessage<Error>(HasSubstr("failed to read")));
  EXPECT_THAT(
      [] { return PowerMeter([] { return 1; }).watts_during([] { throw Error("fault"); }); },
      ThrowsMessage<Error>(HasSubstr("fault")));
}

}  // namespace
}  // namespace warptune::test
