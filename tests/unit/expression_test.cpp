#include "core/expression/expression.hpp"

#include <cmath>

#include "core/device/scalar_type.hpp"
#include "core/space/settings.hpp"
#include "tests/support/project.hpp"

namespace warptune::test {
namespace {

std::string evaluate(const std::string& text) {
  const Scope scope{{"x", 0, {}}, {"layout", 1, {}}};
  return Expression(text, scope).evaluate(Bindings{12, "padded"}).repr();
}

// Each right-hand side is what Python's repr() gives.
TEST(Expression, HasPythonsMeaning) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 + 2 * 3", "7"},
      {"8 / 2", "4.0"},
      {"-7 // 2", "-4"},
      {"7 // -2", "-4"},
      {"-7 % 3", "2"},
      {"7 % -3", "-2"},
      {"7.5 % -2", "-0.5"},
      {"-7.5 // 2", "-4.0"},
      {"32 % ((16 * 16) / 64) == 0", "True"},
      {"2 ** 3 ** 2", "512"},
      {"-2 ** 2", "-4"},
      {"2 ** -1", "0.5"},
      {"2 ** 64 - 1", "18446744073709551615"},
      {"2**53 + 1 == 2.0**53", "False"},
      {"1 << 4 | 3 & 2 ^ 8", "26"},
      {"-9 >> 1", "-5"},
      {"~x", "-13"},
      {"True + True", "2"},
      {"True & False", "False"},
      {"1 < x <= 12 != 13", "True"},
      {"3 > 2 > 2", "False"},
      {"0 or x", "12"},
      {"x and 0.0", "0.0"},
      {"x == 12 or 1 // 0", "True"},
      {"1 or 0 and 0", "1"},
      {"not x == 13", "True"},
      {"1 if layout == 'none' else 2 if layout == \"padded\" else 3", "2"},
      {"layout == 4", "False"},
      {"x in (4, 12.0)", "True"},
      {"layout not in ['none', 'packed']", "True"},
      {"[x, 1] < [x, 2]", "True"},
      {"[1, 2] + list(range(32, 96 + 1, 32))", "[1, 2, 32, 64, 96]"},
      {"list(range(5, 0, -2))", "[5, 3, 1]"},
      {"[2**i for i in range(6) if i % 2]", "[2, 8, 32]"},
      {"[[x * j for j in range(x)] for x in range(3)]", "[[], [0], [0, 2]]"},
      {"sum(i for i in range(x))", "66"},
      {"[4, 5, 6][-1]", "6"},
      {"min(x, 3.5) + max([1, 7])", "10.5"},
      {"[int(-2.7), round(2.5), round(3.5), abs(-3), len(layout)]", "[-2, 2, 4, 3, 6]"},
      {"[65_536, 0x10, 1e6, .5, 1e-5, 1e16, 0.0001]",
       "[65536, 16, 1000000.0, 0.5, 1e-05, 1e+16, 0.0001]"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(evaluate(text), expected) << text;
}

TEST(Expression, CeilDivRoundsUp) {
  EXPECT_EQ(evaluate("[ceil_div(x, 5), ceil_div(x, 4), ceil_div(0, 4), ceil_div(1e3, 3)]"),
            "[3, 3, 0, 334]");
}

TEST(Expression, NamesTheCauseOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"layuot == 1", "unknown name 'layuot'. Did you mean 'layout'?"},
      {"ceildiv(x, 2)", "Did you mean 'ceil_div'?"},
      {"ceil_div(x)", "at least 2"},
      {"x > 1 && x < 4", "Write 'and'"},
      {"x = 4", "Write '=='"},
      {"(x + 1", "Expected ')'"},
      {"x x", "unexpected 'x'"},
      {"", "ends too soon"},
      {"48KB", "'48KB' is not a number"},
      {"'open", "never ends"},
      {"1 // (x - 12)", "division by zero (with x=12)"},
      {"layout < 3", "cannot compare 'padded' with 3"},
      {"x / 2 << 1", "need integers"},
      {"2 ** 200", "does not fit"},
      {"[1][3]", "no index 3"},
      {"range(10**9)", "at most 1000000"},
      {"[range(10**6) for i in range(10**6)]", "list items"},
      {std::string(500, '(') + "1" + std::string(500, ')'), "nests"},
  };
  for (const auto& item : cases) {
    EXPECT_THAT(mistake_in([&] { evaluate(item.first); }), HasSubstr(item.second));
  }
}

TEST(Expression, CanonicalTextIgnoresSpacingAndQuotes) {
  const auto canonical = [](const char* text) { return Expression(text, Scope()).canonical(); };
  EXPECT_EQ(canonical("1_024*2 if 'a' else 0"), canonical("1024 * 2  if \"a\" else 0"));
  EXPECT_NE(canonical("1024 * 2"), canonical("1024.0 * 2"));
}

TEST(SettingValue, KeepsItsType) {
  const std::vector<std::pair<std::string, Value>> cases{
      {"32", 32},     {"-1", -1},     {"65_536", 65536}, {"1e6", 1000000}, {"1.0", 1.0},
      {"1e-3", 1e-3}, {"true", true}, {"none", "none"},  {"1.0f", "1.0f"}, {"inf", "inf"}};
  for (const auto& [text, value] : cases) EXPECT_EQ(parse_setting_value(text), value) << text;
}

std::uint16_t bits16(double number, ScalarType type) {
  std::uint16_t bits = 0;
  encode(number, type, &bits);
  return bits;
}

TEST(ScalarType, ShortFloatsRoundToNearestEven) {
  EXPECT_EQ(bits16(1, ScalarType::float16), 0x3C00);
  EXPECT_EQ(bits16(-65504, ScalarType::float16), 0xFBFF);
  EXPECT_EQ(bits16(0x1p-24, ScalarType::float16), 0x0001);
  EXPECT_EQ(bits16(2049, ScalarType::float16), 0x6800);
  EXPECT_EQ(bits16(2051, ScalarType::float16), 0x6802);
  EXPECT_EQ(bits16(3.140625, ScalarType::bfloat16), 0x4049);
  EXPECT_THROW(bits16(65520, ScalarType::float16), ValueError);
}

TEST(ScalarType, EveryShortFloatSurvivesARoundTrip) {
  for (const ScalarType type : {ScalarType::float16, ScalarType::bfloat16}) {
    for (std::uint32_t bits = 0; bits <= 0xFFFF; ++bits) {
      const double number = decode(&bits, type).real();
      if (std::isnan(number)) continue;
      ASSERT_EQ(bits16(number, type), bits) << name_of(type);
    }
  }
}

TEST(ScalarType, IntegersMustFit) {
  std::uint64_t bits = 0;
  encode(-128, ScalarType::int8, &bits);
  EXPECT_EQ(decode(&bits, ScalarType::int8), Value(-128));
  encode(UINT64_MAX, ScalarType::uint64, &bits);
  EXPECT_EQ(decode(&bits, ScalarType::uint64), Value(UINT64_MAX));
  EXPECT_THROW(encode(128, ScalarType::int8, &bits), ValueError);
  EXPECT_THROW(encode(-1, ScalarType::uint32, &bits), ValueError);
  EXPECT_THROW(encode(1.5, ScalarType::int32, &bits), ValueError);
}

}  // namespace
}  // namespace warptune::test
