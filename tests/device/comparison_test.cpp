// The support kernel screens dense buffers with vector loads, and judges others element by element.
// Both ways must find the same.

#include <fmt/core.h>

#include <cstring>
#include <random>

#include "core/backends/compilers.hpp"
#include "core/backends/discovery.hpp"
#include "tests/support/device_test.hpp"
#include "tuner/measure/device_checks.hpp"

namespace warptune::test {
namespace {

class Comparison : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped()) return;
    context = open_device(device);
    queue = context->make_queue();
    Compilers compilers(device);
    const auto compiled =
        compilers.get(CudaCompiler::nvrtc).compile(support_kernel_request(device.backend));
    ASSERT_TRUE(compiled.binary) << compiled.log;
    checks.emplace(*context, *queue, context->load(*compiled.binary));
  }

  [[nodiscard]] std::unique_ptr<DeviceMemory> on_device(const std::string& bytes) const {
    auto memory = context->allocate(bytes.size());
    upload(*queue, {memory->handle()}, bytes);
    return memory;
  }

  /// An offset of one element keeps the screen out.
  Findings compare(const std::string& got, const std::string& expected, ScalarType type,
                   const Tolerance& tolerance, const ComparisonRules& rules, std::uint64_t offset) {
    const std::string before(offset * size_of(type), '\0');
    const auto a = on_device(before + got);
    const auto b = on_device(before + expected);
    const Elements elements{.shape = {1, 1, got.size() / size_of(type)}, .offset = offset};
    checks->compare(a->handle(), elements, b->handle(), elements, type, tolerance, rules);
    return checks->finish().at(0);
  }

  std::shared_ptr<DeviceContext> context;
  std::unique_ptr<DeviceQueue> queue;
  std::optional<DeviceChecks> checks;
};

std::string text_of(const Findings& found) {
  return fmt::format(
      "{} soft, {} hard, first at {}, written {}, {} unwritten, {} infinite, {} NaN, worst {} and "
      "{}",
      found.soft_faults, found.hard_faults, found.first_fault, found.any_written, found.unwritten,
      found.infinite, found.not_a_number, found.worst_error(), found.worst_relative_error());
}

std::string repeated(const Value& number, ScalarType type, std::size_t count) {
  std::string bytes(count * size_of(type), '\0');
  for (std::size_t i = 0; i < count; ++i) encode(number, type, &bytes[i * size_of(type)]);
  return bytes;
}

// Of one part: each poison, the infinities and NaNs of each format, and numbers beside 3.
std::vector<std::string> odd_parts(ScalarType type) {
  const ScalarType part = part_of(type);
  const std::size_t size = size_of(part);
  std::vector<std::string> parts;
  for (const Poison poison : {Poison::usual, Poison::high, Poison::low})
    parts.emplace_back(size, static_cast<char>(poison_byte(type, poison)));
  for (const std::uint64_t top : {0x7FF0, 0x7F80, 0xFF80, 0x7FC0, 0x7C00, 0x7E00, 0x7F00, 0x8000}) {
    const std::uint64_t bits = top << 48 >> (64 - 8 * size);
    std::memcpy(parts.emplace_back(size, '\0').data(), &bits, size);
  }
  for (const double near : {3.0, 3.0001, 3.029, 3.031, 4.0}) {
    parts.push_back(is_floating(type) ? repeated(Value(near), part, 1)
                                      : repeated(Value(Integer(near)), part, 1));
  }
  return parts;
}

TEST_P(Comparison, TheScreenChangesNoFinding) {
  constexpr std::size_t count = 70'001;
  std::mt19937 random(1);
  for (int number = 1; number <= static_cast<int>(ScalarType::complex128); ++number) {
    const auto type = static_cast<ScalarType>(number);
    const std::vector<std::string> parts = odd_parts(type);
    const std::size_t size = parts[0].size();
    std::string expected = repeated(Value(Integer(3)), type, count);
    std::string got = expected;
    // They lie far apart, so that most are the only odd element of their thread.
    for (const std::string& in_got : parts) {
      for (const std::string& in_expected : parts) {
        const std::size_t at = random() % (got.size() / size) * size;
        got.replace(at, size, in_got);
        expected.replace(at, size, in_expected);
      }
    }
    for (const ComparisonRules rules : {ComparisonRules{Poison::usual, size >= 4, true, false},
                                        ComparisonRules{Poison::high, false, true, false},
                                        ComparisonRules{Poison::high, true, true, false},
                                        ComparisonRules{Poison::usual, false, false, true}}) {
      const std::string unwritten(got.size(), static_cast<char>(poison_byte(type, rules.poison)));
      for (const Tolerance tolerance : {Tolerance{}, Tolerance{0.01, 0}, Tolerance{1e38, 1e300}}) {
        for (const std::string& output : {got, expected, unwritten}) {
          EXPECT_EQ(text_of(compare(output, expected, type, tolerance, rules, 0)),
                    text_of(compare(output, expected, type, tolerance, rules, 1)))
              << name_of(type) << " with rtol " << tolerance.rtol;
        }
      }
    }
  }
}

TEST_P(Comparison, OneWrongElementIsFoundWhereverItLies) {
  constexpr std::size_t count = 3 * 4096 + 5;
  const std::string expected = repeated(Value(3.0), ScalarType::float32, count);
  const auto original = on_device(expected + "pad.");
  for (std::size_t at = 0; at < count; at += at < count - 300 ? 131 : 1) {
    std::string got = expected;
    encode(Value(3.031), ScalarType::float32, &got[4 * at]);
    const Findings found = compare(got, expected, ScalarType::float32, {0.01, 0}, {}, 0);
    ASSERT_EQ(found.soft_faults, 1U) << at;
    ASSERT_EQ(found.first_fault, at);
    const auto changed = on_device(got + "pad.");
    for (const std::size_t bytes : {got.size(), got.size() + 4}) {
      checks->compare_bytes(changed->handle(), original->handle(), bytes);
      ASSERT_EQ(checks->finish().at(0).soft_faults, 1U) << at;
    }
  }
}

WARPTUNE_ON_ALL_DEVICES(Comparison);

}  // namespace
}  // namespace warptune::test
