// The ways to say which shapes matter.

#include "core/space/problems.hpp"

#include <fmt/core.h>

#include "cache/fingerprint.hpp"
#include "core/space/fixed_config.hpp"
#include "core/space/problems_file.hpp"
#include "core/support/text.hpp"
#include "tests/support/project.hpp"

namespace warptune::test {
namespace {

class Problems : public ::testing::Test {
 protected:
  std::shared_ptr<const Space> space(const std::string& problem, const std::string& more = "") {
    project.write("k.cu", "template <int A = 0> __global__ void k(float* out) { int x = SIZE; }");
    project.write("space.yaml", fmt::format(R"yaml(kernel: {{source: k.cu, function: k}}
problem: {}
parameters: {{tile: [1, 4, 48]}}
launch: {{block: 32, grid: "ceil_div(m, tile)"}}
arguments: [{{name: out, type: float32, size: m, access: write}}]
{})yaml",
                                            problem, more));
    return load_space(project.space());
  }

  std::string listed(const std::string& problem, const std::string& more = "",
                     const Settings& given = {}) {
    std::vector<std::string> texts;
    for (const Settings& one : list_problems(*space(problem, more), imaginary_gpu(), given))
      texts.push_back(one.describe());
    return join(texts, "; ");
  }

  std::string read(const std::string& text, const std::string& more = "") {
    project.write("shapes", text);
    const auto loaded = space("{m: {range: [1, 99]}, type: [half, float]}", more);
    std::vector<std::string> texts;
    for (const auto& [problem, weight] : complete_problems(
             *loaded, imaginary_gpu(), read_problems_file(project.path("shapes"), *loaded)))
      texts.push_back(fmt::format("{} x{}", problem.describe(), weight));
    return join(texts, "; ");
  }

  Project project;
};

TEST_F(Problems, ARangeHoldsItsEndsAndTheMultiplesBetween) {
  const auto ranged = space("{m: {range: [3, 2**10 + 1], multiple_of: 4}, k: [3, 5]}");
  EXPECT_EQ(ranged->variants, 16);
  const Region region = region_of(*ranged, imaginary_gpu());
  EXPECT_EQ(region.describe(), "m from 4 to 1024 in multiples of 4, k=3|5");
  for (const Shape& shape : {Shape{4, 3}, Shape{1024, 5}, Shape{500, 3}})
    EXPECT_TRUE(region.ranges_contain(shape));
  for (const Shape& shape :
       {Shape{0, 3}, Shape{1028, 5}, Shape{502, 3}, Shape{8, 4}, Shape{"8", 3}})
    EXPECT_FALSE(region.ranges_contain(shape)) << Value(shape).repr();
}

TEST_F(Problems, AMistakeInARangeNamesItsLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"{range: [64, 8]}", "is reversed"},
      {"{range: [9, 15], multiple_of: 8}", "is empty"},
      {"{range: []}", "needs two numbers"},
      {"{range: [1, 9, 2]}", "needs two numbers"},
      {"{range: 64}", "needs two numbers"},
      {"{range: [1.5, 9]}", "cannot have 1.5"},
      {"{range: [-4, 9]}", "cannot have -4"},
      {"{range: [1, 2**60]}", "cannot have"},
      {"{range: [1, 9], multiple_of: 0}", "cannot have 0"},
      {"{multiple_of: 4}", "lacks 'range'"},
      {"{range: [1, 9], values: [2]}", "unknown key 'values'"},
      {"{range: [1, 9], define: always}", "unknown key 'define'"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(mistake_in([&] { space("{m: " + mistake.first + "}"); }),
                AllOf(HasSubstr("space.yaml:2:"), HasSubstr(mistake.second)));
  }
  EXPECT_THAT(mistake_in([&] { space("{m: {range: [1, 9]}}", "compile: {defines: {SIZE: m}}"); }),
              HasSubstr("compiled for each"));
  for (const char* count : {"0", "2.5", "65"})
    EXPECT_THAT(mistake_in([&] { space("{m: [1]}", std::string("variants: ") + count); }),
                HasSubstr("from 1 to 64"));
}

TEST_F(Problems, AListOfShapesIsNoCrossProduct) {
  EXPECT_EQ(listed("[{m: 8, n: 64}, {n: 16, m: 2**5}, {m: 8, n: 64}]"), "m=8 n=64; m=32 n=16");
  EXPECT_EQ(listed("[{m: 8, n: 64}, {m: 32, n: 16}]", "", {{{"n", 1}, {"n", 2}}}),
            "m=8 n=1; m=8 n=2; m=32 n=1; m=32 n=2");
  EXPECT_FALSE(space("[{m: 8}]")->variants);
  EXPECT_THAT(mistake_in([&] { space("[{m: 8, n: 1}, {m: 9}]"); }), HasSubstr("lacks 'n'"));
  EXPECT_THAT(mistake_in([&] { space("[{m: 8}, {m: 9, n: 1}]"); }), HasSubstr("unknown key 'n'"));
  EXPECT_THAT(mistake_in([&] { space("[8, 9]"); }), HasSubstr("must be a map"));
  EXPECT_THAT(mistake_in([&] { space("[]"); }), HasSubstr("is empty"));
}

TEST_F(Problems, AConstraintWithoutParametersFiltersThem) {
  const std::string filter = "constraints: [m * n >= 6, m % tile == 0]";
  EXPECT_EQ(listed("{m: [1, 2], n: [3, 9]}", filter), "m=1 n=9; m=2 n=3; m=2 n=9");
  EXPECT_EQ(Instance(load_space(project.space()), imaginary_gpu(), {}).problem().describe(),
            "m=1 n=9");
  EXPECT_EQ(listed("{m: {range: [1, 4096]}}", "constraints: [300 < m < 600]"), "m=512");
}

TEST_F(Problems, NoneOfTheseKeysRetiresAStoredWinner) {
  const Fingerprint plain = kernel_fingerprint(*space("{m: [8]}"));
  EXPECT_EQ(kernel_fingerprint(*space("{m: {range: [1, 9]}}", "variants: 3")), plain);
  EXPECT_EQ(kernel_fingerprint(*space("[{m: 8}]")), plain);
}

TEST_F(Problems, AFileIsReadAsSpreadsheetsAndScriptsWriteIt) {
  const std::string both = "m=8 type=half x1; m=16 type=float x1";
  EXPECT_EQ(read("m,type\n8,half\n16,float"), both);
  EXPECT_EQ(
      read("\xEF\xBB\xBF\"type\"; \"m\"\r\n# a remark\r\n\"half\"; 8.0\r\n;\r\nfloat;1.6e1\r\n"),
      both);
  EXPECT_EQ(read(",m,type\n0,8,half\n1,16,float\n"), both);
  EXPECT_EQ(read(R"([{"m": 8, "type": "half"}, {"type": "float", "m": 16}])"), both);
  EXPECT_EQ(read("m\tweight\n8\t2\n9\t1\n8\t0.5\n", "constraints: [m % 2 == 0]"),
            "m=8 type=half x2.5; m=8 type=float x2.5");
}

TEST_F(Problems, AMistakeInAFileNamesItsPlace) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"8,half\n", "shapes:1: the first line must name the columns"},
      {"m,type\n8\n", "shapes:2: this line has 1 field(s)"},
      {"m,type\n8,half\n,half", "shapes:3: 'm' has no value"},
      {"m\n8.5", "shapes:2: 'm' must be a whole number"},
      {"m\nlarge", "shapes:2: 'm' must be a whole number"},
      {"m\n4.000", "may be 4 or 4000"},
      {"m,m\n8,9", "named twice"},
      {"m,typ\n8,half", "shapes:1: the problem of 'space' has no 'typ'. Did you mean 'type'"},
      {"type\nhalf", "'m' is missing"},
      {"m,weight\n8,0", "a weight must be a number above 0"},
      {"m,type\n", "lists no shape"},
      {"[{\"m\": 8}, {\"m\": [1]}]", "shape 2: a shape must be an object"},
      {"[{\"m\": 8}", "not valid JSON"},
      {"{\"m\": 8}", "must hold a list"}};
  for (const auto& mistake : mistakes)
    EXPECT_THAT(mistake_in([&] { read(mistake.first); }), HasSubstr(mistake.second));
}

TEST_F(Problems, AFixedConfigAnswersAsAnInstanceDoes) {
  space("{m: {range: [1, 99]}}", "constraints: ['m % tile == 0 or 9 // (m - 7) > 1']");
  project.edit("space.yaml", "[1, 4, 48]", "[1, 4, 'min(m, 48)']");
  project.edit("space.yaml", "block: 32", "block: 16 * m");
  const auto loaded = load_space(project.space());
  const Instance any(loaded, imaginary_gpu(), {});
  int fitting = 0;
  for (const int tile : {1, 4, 5, 48}) {
    const Settings config{{{"tile", tile}}};
    FixedConfig fixed(*loaded, any, config);
    for (int m = 0; m < 99; ++m) {
      const Instance instance(loaded, imaginary_gpu(), {{{"m", m}}});
      const bool fits = !instance.why_excluded(config) && !instance.why_unfit(config);
      ASSERT_EQ(fixed.fits(Shape{m}), fits) << "tile=" << tile << " m=" << m;
      fitting += fits ? 1 : 0;
    }
  }
  EXPECT_EQ(fitting, 64 + 16 + 3 + 1 + 1);
}

}  // namespace
}  // namespace warptune::test
