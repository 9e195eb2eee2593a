#include "tuner/results/dispatcher_code.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cache/dispatch.hpp"
#include "core/space/former_constraints.hpp"
#include "core/space/occupancy.hpp"
#include "core/space/problems.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/results/cpp_expression.hpp"

namespace warptune {
namespace {

class DispatcherCode {
 public:
  DispatcherCode(const Dispatcher& dispatcher, const std::shared_ptr<const Space>& space,
                 const CppStruct& problem, std::size_t first)
      : dispatcher_(dispatcher),
        region_(dispatcher.region),
        space_(*space),
        problem_(problem),
        first_(first),
        any_(space, dispatcher.run_identity.device, {}),
        former_(former_constraints(space_, dispatcher.constraints)) {
    const fs::path version = dispatcher.file.parent_path().parent_path();
    std::vector<std::string> damage;
    CacheReader reader(CacheLayout(version.parent_path().parent_path().parent_path()), space_.name,
                       damage);
    for (const Dispatcher::Variant& variant : dispatcher.variants) {
      is_sound_.push_back(
          !where_wrong(reader, {dispatcher.file.parent_path()}, any_, region_, variant.config));
    }
  }

  [[nodiscard]] std::string definition(const std::string& name) const {
    std::string body = listed_shapes();
    if (region_.has_ranges())
      body += fmt::format("  if (!({})) return -1;\n{}", within_ranges(), walk());
    return fmt::format(
        "\n// {}, on {}.\n{}constexpr int {}(const Problem& problem) {{\n{}  return -1;\n}}\n",
        replace_all(region_.describe(), "\\", "/"), dispatcher_.run_identity.device.identity(),
        region_.has_ranges() ? fit_function(name + "_fits") : "", name,
        replace_all(body, "@fits", name + "_fits"));
  }

 private:
  [[nodiscard]] std::string member(std::size_t dimension) const {
    return "problem." + problem_.member(region_.dimensions[dimension].name).identifier;
  }

  [[nodiscard]] std::string equals(std::size_t dimension, const Value& value) const {
    const CppStruct::Member& own = problem_.member(region_.dimensions[dimension].name);
    return fmt::format(
        fmt::runtime(own.type == CppStruct::Type::text ? "detail::mismatch({}, {}) == 1"
                                                       : "{} == {}"),
        member(dimension), own.literal(value));
  }

  [[nodiscard]] std::string listed_shapes() const {
    std::vector<FixedConfig> configs;
    for (const Dispatcher::Variant& variant : dispatcher_.variants)
      configs.emplace_back(space_, any_, variant.config);
    std::string text;
    std::vector<double> coordinates;
    for (const Shape& shape : region_.listed) {
      Shape in_space_order;
      for (const Variable& dimension : space_.problem)
        in_space_order.push_back(*region_.problem_of(shape).find(dimension.name));
      coordinates_of(region_, shape, coordinates);
      const Ranking& ranking = dispatcher_.tree.ranking_for(coordinates);
      const auto chosen = std::ranges::find_if(ranking, [&](std::size_t i) {
        return is_sound_[i] && configs[i].fits(in_space_order) &&
               first_broken(former_, configs[i].bindings()) == nullptr;
      });
      if (chosen == ranking.end()) continue;
      std::vector<std::string> tests;
      for (std::size_t i = 0; i < shape.size(); ++i) tests.push_back(equals(i, shape[i]));
      text += fmt::format("  if ({}) return {};\n", join(tests, " && "), first_ + *chosen);
    }
    return text;
  }

  // As in the launcher, a range that the space has narrowed since counts as it is now.
  [[nodiscard]] std::string within_ranges() const {
    std::vector<std::string> tests;
    for (std::size_t i = 0; i < region_.dimensions.size(); ++i) {
      const auto& [name, range, values] = region_.dimensions[i];
      if (!range) {
        std::vector<std::string> alternatives;
        for (const Value& value : values) alternatives.push_back(equals(i, value));
        tests.push_back("(" + join(alternatives, " || ") + ")");
        continue;
      }
      const Variable& now = *std::ranges::find(space_.problem, name, &Variable::name);
      if (!now.range) return "false";
      for (const auto& [low, high, step] : {*range, evaluate_range(now, any_.base())}) {
        std::string test = fmt::format("{0} >= {1} && {0} <= {2}", member(i), low, high);
        if (step > 1) test += fmt::format(" && {} % {} == 0", member(i), step);
        add_once(tests, test);
      }
    }
    return join(tests, " &&\n        ");
  }

  [[nodiscard]] std::string coordinate(std::size_t dimension) const {
    const Value::List& values = region_.dimensions[dimension].values;
    if (std::ranges::all_of(values, &Value::is_number))
      return fmt::format("static_cast<double>({})", member(dimension));
    std::string text;
    for (std::size_t i = 0; i < values.size(); ++i)
      text += fmt::format("{} ? {}.0 : ", equals(dimension, values[i]), i);
    return fmt::format("({}{}.0)", text, values.size());
  }

  [[nodiscard]] std::string spell(const Feature& feature) const {
    std::vector<std::string> parts;
    for (const std::size_t dimension : feature.dimensions) parts.push_back(coordinate(dimension));
    if (feature.kind == Feature::Kind::product) return join(parts, " * ");
    if (feature.kind == Feature::Kind::alignment)
      return fmt::format("detail::alignment({})", parts[0]);
    return fmt::format("{} / detail::greatest({}, 1.0)", parts[0], parts[1]);
  }

  [[nodiscard]] std::string walk() const {
    const DecisionTree& tree = dispatcher_.tree;
    std::string features = "0";
    for (const Feature& feature : tree.features) features += ",\n      " + spell(feature);
    return fmt::format(R"(  const double features[] = {{{}}};
  int at = 0;
  while (@fits_nodes[at].feature != 0)
    at = features[@fits_nodes[at].feature] > @fits_nodes[at].threshold ? @fits_nodes[at].target : at + 1;
  for (const int variant : @fits_rankings[@fits_nodes[at].target]) {{
    if (@fits(variant, problem)) return {} + variant;
  }}
)",
                       features, first_);
  }

  /// What the launcher asks of a variant, as far as it follows the problem.
  [[nodiscard]] std::string conditions_of(const Settings& config) const {
    const Bindings bindings = any_.bind(config);
    const DeviceInfo& device = any_.device();
    const auto code = [&](const Expression& expression) {
      return cpp_expression(expression, space_, bindings, problem_);
    };
    std::vector<std::string> tests;
    std::vector<Expression> constraints = space_.constraints;
    std::ranges::copy(former_, std::back_inserter(constraints));
    for (const Expression& constraint : constraints) {
      if (follows_problem(space_, constraint)) {
        tests.push_back(code(constraint) + " != 0");
      } else if (!constraint.holds(bindings)) {
        return "false";
      }
    }
    for (std::size_t i = 0; i < space_.parameters.size(); ++i) {
      const Variable& parameter = space_.parameters[i];
      if (values_follow_problem(space_, parameter)) {
        parameter.where.fail(
            fmt::format("the values of '{}' follow the problem, which a header cannot check",
                        parameter.name),
            "List them all, and add a constraint.");
      }
      if (std::ranges::count(any_.values()[i], bindings[parameter.slot]) == 0) return "false";
    }
    const auto bound = [&](const Expression& expression, std::uint64_t least, std::uint64_t most) {
      if (follows_problem(space_, expression) && !uses_occupancy(expression))
        tests.push_back(fmt::format("detail::is_within({}, {}, {})", code(expression), least,
                                    std::min<std::uint64_t>(most, INT64_MAX)));
    };
    for (const KernelSpec* kernel : any_.kernels_of(config)) {
      const LaunchSpec& launch = kernel->launch;
      for (std::size_t axis = 0; axis < launch.grid.size(); ++axis)
        bound(launch.grid[axis], 1, device.max_grid[axis]);
      for (std::size_t axis = 0; axis < launch.block.size(); ++axis)
        bound(launch.block[axis], 1, device.max_block[axis]);
      if (launch.shared_bytes) bound(*launch.shared_bytes, 0, device.max_shared_bytes);
      std::vector<std::string> threads;
      for (const Expression& axis : launch.block) threads.push_back(code(axis));
      if (std::ranges::any_of(
              launch.block, [&](const Expression& axis) { return follows_problem(space_, axis); }))
        tests.push_back(
            fmt::format("{} <= {}", join(threads, " * "), device.max_threads_per_block));
      for (std::size_t axis = 0; axis < std::min(launch.cluster.size(), launch.grid.size());
           ++axis) {
        if (!uses_occupancy(launch.grid[axis]))
          tests.push_back(fmt::format("{} % detail::divisor({}, ok) == 0", code(launch.grid[axis]),
                                      code(launch.cluster[axis])));
      }
    }
    tests.emplace_back("ok");
    return join(tests, " &&\n             ");
  }

  [[nodiscard]] std::string fit_function(const std::string& name) const {
    const DecisionTree& tree = dispatcher_.tree;
    std::string nodes;
    for (const DecisionTree::Node& node : tree.nodes) {
      nodes += fmt::format("    {{{}, {}, {}}},\n",
                           node.feature == DecisionTree::leaf ? 0 : node.feature + 1, node.target,
                           Value(node.threshold).repr());
    }
    std::string rankings;
    for (const Ranking& ranking : tree.rankings) {
      std::vector<std::string> numbers;
      for (const int variant : ranking) numbers.push_back(std::to_string(variant));
      rankings += fmt::format("    {{{}}},\n", join(numbers, ", "));
    }
    std::string cases;
    for (std::size_t i = 0; i < dispatcher_.variants.size(); ++i)
      cases += fmt::format("    case {}:\n      return {};\n", i,
                           is_sound_[i] ? conditions_of(dispatcher_.variants[i].config) : "false");
    return fmt::format(R"(inline constexpr detail::Node {0}_nodes[] = {{
{1}}};
inline constexpr unsigned char {0}_rankings[][{2}] = {{
{3}}};
constexpr bool {0}(int variant, [[maybe_unused]] const Problem& problem) {{
  [[maybe_unused]] bool ok = true;
  switch (variant) {{
{4}    default:
      return false;
  }}
}}
)",
                       name, nodes, dispatcher_.variants.size(), rankings, cases);
  }

  const Dispatcher& dispatcher_;
  const Region& region_;
  const Space& space_;
  const CppStruct& problem_;
  std::size_t first_;
  Instance any_;
  std::vector<Expression> former_;
  std::vector<bool> is_sound_;
};

}  // namespace

std::string dispatcher_function(const std::string& name, const Dispatcher& dispatcher,
                                const std::shared_ptr<const Space>& space, const CppStruct& problem,
                                std::size_t first) {
  return DispatcherCode(dispatcher, space, problem, first).definition(name);
}

}  // namespace warptune
