// From timings to variants and a tree, on a made-up kernel whose best choice is known.

#include <nlohmann/json.hpp>

#include <cmath>

#include "tests/support/project.hpp"
#include "tuner/dispatch/assessment.hpp"
#include "tuner/dispatch/survey_plan.hpp"
#include "tuner/dispatch/verification.hpp"

namespace warptune::test {
namespace {

/// It is best with a tile near the root of n, and with vectors where they are allowed.
class MadeUpKernel final : public ShapeEvaluator {
 public:
  static double time_of(double n, const Settings& config) {
    return (1 + 0.2 * std::abs(std::log2(config.find("tile")->real() / std::sqrt(n)))) *
           (config.find("vector")->real() > 1 ? 0.7 : 1);
  }

  std::optional<std::string> open(const Instance& instance) override {
    n_ = instance.problem().find("n")->real();
    return std::nullopt;
  }
  Result time(const Settings& config, std::optional<double> /*best_ms*/) override {
    if (is_wrong && is_wrong(n_, config))
      return failed(config, Status::wrong_result, "it is wrong");
    Result result;
    result.config = config;
    result.time_ms = time_of(n_, config);
    return result;
  }

  std::function<bool(double, const Settings&)> is_wrong;

 private:
  double n_ = 0;
};

class Dispatching : public ::testing::Test {
 protected:
  void begin(const std::string& problem, const std::string& constraints = "[n % vector == 0]",
             std::span<const WeightedProblem> listed = {}) {
    project.write("k.cu", "__global__ void k(float* out) {}");
    any = project.instance("kernel: {source: k.cu, function: k}\nproblem: " + problem +
                           "\nconstraints: " + constraints + R"yaml(
parameters: {tile: "[2**k for k in range(10)]", vector: [1, 3]}
launch: {block: 32, grid: "ceil_div(n, 2**20)"}
arguments: [{name: out, type: float32, size: n, access: write}])yaml");
    survey.emplace(*any, region_of(any->space(), any->device(), {}, listed), kernel);
    std::vector<double> weights;
    for (const WeightedProblem& one : listed) weights.push_back(one.weight);
    plan = plan_survey(*survey, weights, effort, left_out);
    explore(*survey, plan.explored, effort, HUGE_VAL);
  }

  Fit fit(std::size_t count) {
    const auto variants = choose_variants(*survey, plan, count, effort, HUGE_VAL);
    map_variants(*survey, plan, variants, effort, HUGE_VAL);
    return fit_tree(*survey, plan, variants);
  }

  const Settings& choice(const Fit& fit, int n) {
    return survey->candidates()[fit.variants[fit.choose(*survey, {n}).value()]].config;
  }

  Project project;
  MadeUpKernel kernel;
  SurveyEffort effort;
  std::optional<Instance> any;
  std::optional<Survey> survey;
  SurveyPlan plan;
  LeftOut left_out;
};

TEST_F(Dispatching, ComesNearTheBestAtShapesThatItNeverTimed) {
  begin("{n: {range: [1, 2**18]}}");
  const Fit many = fit(20);
  for (int n = 1; n < 1 << 18; n += n / 7 + 1) {
    const double tile = std::exp2(std::round(std::log2(n) / 2));
    const double best =
        MadeUpKernel::time_of(n, {{{"tile", tile}, {"vector", n % 3 == 0 ? 3 : 1}}});
    EXPECT_GT(best / MadeUpKernel::time_of(n, choice(many, n)), 0.85) << n;
    EXPECT_EQ(choice(many, n).find("vector")->integer(), n % 3 == 0 ? 3 : 1) << n;
  }
  const std::size_t fitted_to = survey->shapes().size();
  const Assessment assessment = assess(*survey, plan, many, effort);
  EXPECT_TRUE(assessment.held_out);
  EXPECT_EQ(survey->shapes().size(), fitted_to + assessment.shapes);
  EXPECT_GT(assessment.shares.mean, 0.98);
  ASSERT_EQ(assessment.fewer.size(), 5);
  EXPECT_LT(assessment.fewer[0].second.mean, 0.75);
  EXPECT_LT(assessment.fewer[0].second.mean, assessment.fewer[2].second.mean);
}

TEST_F(Dispatching, ALoneVariantIsOneThatFitsEverywhere) {
  begin("{n: {range: [1, 2**18]}}", "[n % vector == 0, tile == 1 or n != 2**18]");
  const Fit one = fit(1);
  ASSERT_EQ(one.variants.size(), 1);
  EXPECT_EQ(choice(one, 300).describe(), "tile=1 vector=1");
}

TEST_F(Dispatching, TooFewVariantsForAllShapesIsAnError) {
  begin("{n: {range: [1, 5000]}}", "['(vector == 1) == (n < 99)']");
  EXPECT_THAT([&] { fit(1); }, ::testing::ThrowsMessage<Error>(HasSubstr("Raise 'variants'")));
  EXPECT_EQ(fit(2).variants.size(), 2);
}

TEST_F(Dispatching, AFaultAtTheVeryEndOfARangeIsFound) {
  kernel.is_wrong = [](double n, const Settings& config) {
    return n == 100'003 && config.find("tile")->real() > 1;
  };
  begin("{n: {range: [50000, 100003]}}");
  const Fit first = fit(2);
  EXPECT_FALSE(verify_choices(*survey, first, edges_served(*survey, plan, first)));
  const Fit second = fit(2);
  EXPECT_NE(first.variants, second.variants);
}

TEST_F(Dispatching, TheShapesThatAreUsedMostGetTheVariants) {
  std::vector<WeightedProblem> listed;
  for (const int n : {4, 16, 64, 256, 1024, 65536})
    listed.push_back({{{{"n", n}}}, n == 65536 ? 1000.0 : 1.0});
  begin("{n: [1]}", "[n % vector == 0]", listed);
  EXPECT_EQ(choice(fit(1), 4).describe(), "tile=256 vector=1");
  const Fit all = fit(16);
  EXPECT_EQ(all.variants.size(), 6);
  for (const int n : {4, 16, 64, 256, 1024, 65536})
    EXPECT_EQ(choice(all, n).find("tile")->real(), std::sqrt(n));
  EXPECT_FALSE(assess(*survey, plan, all, effort).held_out);
}

TEST_F(Dispatching, EachSizeCountsAsMuchAsItsDoubleInASmallRangeToo) {
  begin("{n: {range: [1, 4096]}}");
  double small = 0;
  for (const WeightedShape& one : plan.sample) small += one.shape[0].real() <= 64 ? one.weight : 0;
  EXPECT_NEAR(small, 0.5, 0.05);
}

TEST_F(Dispatching, ShapesWithoutRoomAreLeftOut) {
  begin("{n: {range: [1000, 2**50]}}");
  EXPECT_GT(left_out.count, 0);
  EXPECT_THAT(left_out.cause, HasSubstr("the device"));
  const double room = static_cast<double>(any->device().memory_bytes) / 8;
  EXPECT_NEAR(left_out.most_elements.value_or(0) / room, 0.95, 0.05);
  for (const WeightedShape& one : plan.sample) ASSERT_LE(one.shape[0].real(), room);
}

TEST_F(Dispatching, ATreeSurvivesItsFileAndADamagedOneIsRefused) {
  begin("{n: {range: [1, 2**18]}}");
  const Fit fitted = fit(6);
  const Json stored = Json::parse(Json(fitted.tree).dump());
  const DecisionTree read = read_decision_tree(stored, 1, 6);
  for (int n = 1; n < 1 << 18; n += n / 50 + 1) {
    const std::vector<double> shape{static_cast<double>(n)};
    ASSERT_EQ(read.ranking_for(shape), fitted.tree.ranking_for(shape));
  }
  for (const char* damaged :
       {R"({"features": [], "rankings": [[]], "nodes": []})",
        R"({"features": [], "rankings": [[]], "nodes": [-1, 1]})",
        R"({"features": [], "rankings": [[6]], "nodes": [-1, 0]})",
        R"({"features": [], "rankings": [[1, 1]], "nodes": [-1, 0]})",
        R"({"features": [], "rankings": [[]], "nodes": [-1, 0, -1, 0]})",
        R"({"features": [["product", 0]], "rankings": [[]], "nodes": [0, 5, -1, 0]})",
        R"({"features": [["product", 1]], "rankings": [[]], "nodes": [-1, 0]})",
        R"({"features": [["ratio", 0]], "rankings": [[]], "nodes": [-1, 0]})"}) {
    EXPECT_THROW(read_decision_tree(Json::parse(damaged), 1, 6), Error) << damaged;
  }
}

}  // namespace
}  // namespace warptune::test
