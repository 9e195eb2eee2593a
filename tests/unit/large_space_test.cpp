// Spaces that are far too large to walk.

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "core/space/enumerate.hpp"
#include "core/support/text.hpp"
#include "tests/support/scale_space.hpp"

namespace warptune::test {
namespace {

class LargeSpace : public ScaleSpace {
 protected:
  /// `count` parameters with the values 0 to 3 stand between `first` and `last`. SUM is their sum.
  [[nodiscard]] Instance space_of(int count, const std::string& constraint,
                                  const std::string& first = "[64]",
                                  const std::string& last = "[1]") const {
    std::string parameters;
    std::string sum = "0";
    for (int i = 0; i < count; ++i) {
      parameters += fmt::format("p{}: [0, 1, 2, 3], ", i);
      sum += fmt::format(" + p{}", i);
    }
    return project.instance(
        fmt::format("kernel: {{source: scale.cu, function: scale}}\nproblem: {{n: [100]}}\n"
                    "parameters: {{first: {}, {}last: {}}}\nconstraints: [{}]\n"
                    "launch: {{block: first, grid: 1}}\nverify: {{reference: none}}\n",
                    first, parameters, last, replace_all(constraint, "SUM", sum)));
  }

  [[nodiscard]] Json described(const std::string& option = "--json") const {
    std::vector<std::string> words{"warptune", "space", project.space(), "--json"};
    if (option != "--json") words.push_back(option);
    const Exit exit = project.run(words);
    EXPECT_EQ(exit.status, 0) << exit.err;
    return Json::parse(exit.out);
  }
};

TEST_F(LargeSpace, TheDefaultsStandInChangesOnlyWhatItMust) {
  const Settings excluded =
      default_config(space_of(30, "first * last >= 2 * n", "[64, 128]", "[1, 2]"));
  EXPECT_THAT(excluded.describe(), AllOf(HasSubstr("first=128 p0=0"), HasSubstr("p29=0 last=2")));
  const Settings unfit = default_config(space_of(30, "n > 0", "[2048, 4096, 512]"));
  EXPECT_THAT(unfit.describe(), AllOf(HasSubstr("first=512 p0=0"), HasSubstr("p29=0 last=1")));
}

TEST_F(LargeSpace, AStandInIsFoundWhereAllParametersAreTied) {
  const Instance instance = space_of(30, "SUM + first // 4096 >= n - 12", "[2048, 64]");
  const Settings config = default_config(instance);
  EXPECT_EQ(instance.why_excluded(config), std::nullopt);
  EXPECT_EQ(instance.why_unfit(config), std::nullopt);
}

TEST_F(LargeSpace, NoneIsClaimedOnlyWhereThatIsKnown) {
  EXPECT_THAT(mistake_in([&] { default_config(space_of(30, "last > n")); }),
              HasSubstr("no configuration can run n=100"));
  EXPECT_THAT(mistake_in([&] { default_config(space_of(30, "SUM > n")); }),
              HasSubstr("too large to search whole"));
}

TEST_F(LargeSpace, WhatCannotBeCountedIsEstimated) {
  // The sum of 21 values is symmetric about 31.5.
  const ConfigurationCount half = count_configurations(space_of(21, "SUM <= 31"), 0.5);
  EXPECT_EQ(half.exact, std::nullopt);
  EXPECT_NEAR(half.estimate / std::pow(4, 21), 0.5, 0.03);
  EXPECT_EQ(described().at("exact"), false);
  EXPECT_NEAR(described("--count").at("count").get<double>() / std::pow(4, 21), 0.5, 0.03);

  EXPECT_EQ(count_configurations(space_of(9, "SUM <= 13"), 100).exact, 1 << 17);
  EXPECT_EQ(described("--exact").at("count"), 1 << 17);
  static_cast<void>(space_of(40, "n > 0"));
  EXPECT_EQ(described().at("count"), std::pow(4, 40));
}

}  // namespace
}  // namespace warptune::test
