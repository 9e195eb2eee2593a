#include "core/space/instance.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_set>
#include <utility>

#include "core/expression/operators.hpp"
#include "core/space/argument_values.hpp"
#include "core/space/occupancy.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_problems = 100'000;
constexpr std::size_t most_values = 2 * longest_list + longest_list / 10;

[[noreturn]] void refuse_problem_count(const Variable& dimension) {
  dimension.where.fail(
      fmt::format("the space has over {} problems, which is the limit", most_problems),
      "Every combination is tuned; list fewer values.");
}

bool is_storable(const Value& value) {
  if (value.is_integer()) {
    return value.integer() >= lowest_of(ScalarType::int64) &&
           value.integer() <= highest_of(ScalarType::uint64);
  }
  return value.is_text() ? !contains(value.text(), "\n")
                         : value.is_number() && std::isfinite(value.real());
}

std::size_t count_in(const Value& result) {
  return result.is_list() ? result.list().size() : 1;
}

// Each of the variable's expressions gives a value or a list. `total` counts the values so far.
Value::List results_of(const Variable& variable, const Bindings& bindings, std::size_t& total) {
  Value::List results;
  for (const Expression& source : variable.values) {
    total += count_in(results.emplace_back(source.evaluate(bindings)));
    if (total > most_values) {
      source.fail(bindings,
                  fmt::format("the space lists over {} values, which is the limit", most_values),
                  "Take larger steps.");
    }
  }
  return results;
}

// Repeats are dropped, since lists that are joined or computed from the device often overlap.
Value::List distinct_values(const Variable& variable, const Value::List& results,
                            const Bindings& bindings) {
  Value::List values;
  std::unordered_set<std::string> seen;
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const Value& value : std::span(
             results[i].is_list() ? results[i].list().data() : &results[i], count_in(results[i]))) {
      if (!is_storable(value)) {
        variable.values[i].fail(
            bindings, fmt::format("{} cannot be a value", value.brief_repr()),
            "Values are 64-bit integers, finite floats, booleans or one line of text.");
      }
      if (seen.insert(value.str()).second) values.push_back(value);
    }
  }
  if (values.empty()) {
    variable.values[0].fail(bindings, fmt::format("'{}' has no values", variable.name),
                            "range() stops before its end.");
  }
  return values;
}

Value::List values_of(const Variable& dimension, const Bindings& bindings) {
  std::size_t total = 0;
  const Value::List results = results_of(dimension, bindings, total);
  if (total > most_problems) refuse_problem_count(dimension);
  return distinct_values(dimension, results, bindings);
}

std::uint32_t default_index(const Variable& variable, const Value::List& values,
                            const Bindings& bindings) {
  if (!variable.default_value) return 0;
  const Value wanted = variable.default_value->evaluate(bindings);
  auto found = std::ranges::find(values, wanted);
  if (found == values.end()) {
    found = std::ranges::find_if(
        values, [&](const Value& value) { return compare(Operator::equal, value, wanted); });
  }
  if (found == values.end()) {
    std::vector<std::string> listed;
    for (const Value& value : values) listed.push_back(value.str());
    variable.default_value->fail(bindings,
                                 fmt::format("the default {} is not among the values of '{}'",
                                             wanted.brief_str(), variable.name),
                                 suggest(wanted.brief_str(), listed));
  }
  return static_cast<std::uint32_t>(found - values.begin());
}

void check_problem_names(const Space& space, const Settings& given) {
  std::vector<std::string> names;
  for (const Variable& dimension : space.problem) names.push_back(dimension.name);
  for (const Setting& setting : given.items) {
    if (std::ranges::count(names, setting.name) > 0) continue;
    throw InputError(fmt::format(
        "the problem of '{}' has no '{}'. {}", space.name, setting.name,
        names.empty() ? "The space has no 'problem' section." : suggest(setting.name, names)));
  }
}

// Any value will do, but 4096.0 and 4096 must not become two problems.
Value like_listed(const Setting& given, const Value::List& listed) {
  const Value& value = given.value;
  const bool numeric = std::ranges::all_of(listed, &Value::is_number);
  if (!is_storable(value) || (numeric && !value.is_number())) {
    throw InputError(fmt::format("the problem's '{}' cannot be {}. The space lists values like {}.",
                                 given.name, value.brief_repr(), listed[0].brief_repr()));
  }
  for (const Value& known : listed) {
    if (compare(Operator::equal, known, value)) return known;
  }
  if (numeric && listed[0].kind() == Value::Kind::real) return value.real();
  const auto whole = value.whole();
  return numeric && whole && is_storable(*whole) ? Value(*whole) : value;
}

Dim3 evaluate_axes(const std::vector<Expression>& axes, const Bindings& bindings) {
  Dim3 extent{1, 1, 1};
  for (std::size_t i = 0; i < axes.size(); ++i) extent.at(i) = axes[i].count(bindings);
  return extent;
}

}  // namespace

std::vector<Settings> list_problems(const Space& space, const DeviceInfo& device,
                                    const Settings& given) {
  check_problem_names(space, given);
  const Bindings bindings = device_field_values(device);
  std::vector<Settings> problems{Settings{}};
  for (const Variable& dimension : space.problem) {
    const Value::List listed = values_of(dimension, bindings);
    Value::List chosen;
    for (const Setting& setting : given.items) {
      if (setting.name != dimension.name) continue;
      const Value value = like_listed(setting, listed);
      if (std::ranges::count(chosen, value) == 0) chosen.push_back(value);
    }
    if (chosen.empty()) chosen = listed;
    if (problems.size() * chosen.size() > most_problems) refuse_problem_count(dimension);
    std::vector<Settings> extended;
    for (const Settings& problem : problems) {
      for (const Value& value : chosen) {
        extended.push_back(problem);
        extended.back().items.push_back({dimension.name, value});
      }
    }
    problems = std::move(extended);
  }
  return problems;
}

Instance::Instance(std::shared_ptr<const Space> space, DeviceInfo device, const Settings& problem)
    : space_(std::move(space)), device_(std::move(device)), base_(device_field_values(device_)) {
  check_problem_names(*space_, problem);
  base_.resize(space_->slot_count());
  for (const Variable& dimension : space_->problem) {
    const Value::List listed = values_of(dimension, base_);
    const Value* given = problem.find(dimension.name);
    base_[dimension.slot] = given != nullptr ? like_listed({dimension.name, *given}, listed)
                                             : listed[default_index(dimension, listed, base_)];
    problem_.items.push_back({dimension.name, base_[dimension.slot]});
  }
  // All are counted before any is sifted, so that too many are refused at once.
  std::size_t total = 0;
  std::vector<Value::List> results;
  for (const Variable& parameter : space_->parameters)
    results.push_back(results_of(parameter, base_, total));
  for (const Variable& parameter : space_->parameters) {
    values_.push_back(
        distinct_values(parameter, std::exchange(results[values_.size()], {}), base_));
    written_default_.push_back(default_index(parameter, values_.back(), base_));
  }
  space_ = specialise(space_, space_->variable_types.expressions.empty()
                                  ? base_
                                  : bind(config_at(written_default_)));
}

Instance Instance::on(const DeviceInfo& like) const {
  Instance moved = *this;
  moved.device_ = like;
  return moved;
}

std::shared_ptr<const Space> Instance::space_for(const Bindings& bindings) const {
  return specialise(space_, bindings);
}

Bindings Instance::bind(const Settings& config) const {
  Bindings bindings = base_;
  for (const Variable& parameter : space_->parameters) {
    const Value* value = config.find(parameter.name);
    if (value == nullptr) throw Error("the configuration lacks " + parameter.name);
    bindings[parameter.slot] = *value;
  }
  return bindings;
}

Settings Instance::config_at(const Point& point) const {
  Settings config;
  config.items.reserve(point.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    config.items.push_back({space_->parameters[i].name, values_[i][point[i]]});
  }
  return config;
}

std::optional<std::string> Instance::why_excluded(const Settings& config) const {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const std::string& name = space_->parameters[i].name;
    const Value* value = config.find(name);
    if (value == nullptr) return fmt::format("it has no value for {}", name);
    if (std::ranges::find(values_[i], *value) == values_[i].end()) {
      return fmt::format("{}={} is not among the space's values", name, value->str());
    }
  }
  const Bindings bindings = bind(config);
  std::optional<std::string> failure;
  for (const Expression& constraint : space_->constraints) {
    try {
      if (!constraint.holds(bindings)) {
        return fmt::format("it breaks the constraint '{}'", constraint.text());
      }
    } catch (const InputError&) {
      failure = fmt::format("the constraint '{}' cannot be evaluated for it", constraint.text());
    }
  }
  return failure;
}

std::vector<const KernelSpec*> Instance::kernels_of(const Settings& config) const {
  const Bindings bindings = bind(config);
  std::vector<const KernelSpec*> used;
  for (const KernelSpec& kernel : space_->kernels) {
    if (kernel.when.holds(bindings)) used.push_back(&kernel);
  }
  return used;
}

std::optional<std::string> Instance::why_unfit(const Settings& config) const {
  const Bindings bindings = bind(config);
  for (const KernelSpec& kernel : space_->kernels) {
    if (!kernel.when.holds(bindings)) continue;
    const auto why = warptune::why_unfit(evaluate_launch(kernel.launch, bindings), device_);
    if (why) return space_->driver ? fmt::format("for {}, {}", kernel.name, *why) : why;
  }
  return why_tensor_maps_unfit(*space_, bindings, device_);
}

void refuse_cuda_feature(const Space& space) {
  if (!space.cuda_feature) return;
  space.cuda_feature->where.fail(
      fmt::format("{} needs CUDA, and the kernel is to run on OpenCL", space.cuda_feature->what),
      "Use a CUDA kernel and device, or describe this in another way.");
}

void require_backend(const Space& space, const DeviceInfo& device) {
  if (std::ranges::count(space.backends, device.backend) > 0) {
    if (!device.traits().has_addresses) refuse_cuda_feature(space);
    return;
  }
  throw InputError(fmt::format(
      "{}: the kernel is written for {}, so it cannot run on {}. Choose another device, or port "
      "it and list both in kernel.backends.",
      space.document->name, name_of(space.backends[0]), device.selector()));
}

bool has_no_work(const Instance& instance) {
  const Bindings bindings = instance.bind(instance.config_at(instance.written_default()));
  const std::vector<Expression>& grid = instance.space().kernels[0].launch.grid;
  try {
    return can_evaluate(grid, bindings) && volume(evaluate_axes(grid, bindings)) == 0;
  } catch (const InputError&) {
    return false;  // A constraint may rule this default out.
  }
}

LaunchShape evaluate_launch(const LaunchSpec& launch, const Bindings& bindings) {
  LaunchShape shape;
  shape.block = evaluate_axes(launch.block, bindings);
  shape.cluster = evaluate_axes(launch.cluster, bindings);
  const bool knows_grid = !launch.grid.empty() && can_evaluate(launch.grid, bindings);
  shape.grid = knows_grid ? evaluate_axes(launch.grid, bindings) : shape.cluster;
  shape.states_shared_bytes = launch.shared_bytes.has_value();
  if (launch.shared_bytes) shape.shared_bytes = launch.shared_bytes->count(bindings);
  for (const Expression& bytes : launch.local_bytes)
    shape.local_bytes.at(shape.local_count++) = static_cast<std::uint32_t>(bytes.count(bindings));
  shape.cooperative = launch.cooperative.holds(bindings);
  const auto& carveout = launch.shared_carveout;
  if (carveout && carveout->evaluate(bindings).whole() != -1) {
    shape.shared_carveout = carveout->count(bindings);
    if (*shape.shared_carveout > 100) {
      carveout->fail(bindings, fmt::format("{} is not a percentage", *shape.shared_carveout),
                     "Give 0 to 100, or -1 to leave it to the driver.");
    }
  }
  return shape;
}

}  // namespace warptune
