#include "core/space/instance.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <utility>

#include "core/space/argument_values.hpp"
#include "core/space/listed_values.hpp"
#include "core/space/occupancy.hpp"
#include "core/space/problems.hpp"

namespace warptune {
namespace {

bool parameters_follow_problem(const Space& space) {
  return std::ranges::any_of(space.parameters, [&](const Variable& parameter) {
    return values_follow_problem(space, parameter) ||
           (parameter.default_value && follows_problem(space, *parameter.default_value));
  });
}

}  // namespace

Instance::Instance(std::shared_ptr<const Space> space, DeviceInfo device, const Settings& problem,
                   const Instance* sibling)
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
  if (problem.items.size() < problem_.items.size() && !meets_filters(*space_, base_)) {
    const Settings first = list_problems(*space_, device_, problem)[0];
    Bindings other = base_;
    for (const Variable& dimension : space_->problem)
      other[dimension.slot] = *first.find(dimension.name);
    if (meets_filters(*space_, other)) {
      problem_ = first;
      base_ = std::move(other);
    }
  }
  if (sibling != nullptr && !parameters_follow_problem(*space_)) {
    values_ = sibling->values_;
    written_default_ = sibling->written_default_;
  } else {
    list_values();
  }
  space_ = specialise(space_, space_->variable_types.expressions.empty()
                                  ? base_
                                  : bind(config_at(written_default_)));
}

void Instance::list_values() {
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

Dim3 evaluate_axes(const std::vector<Expression>& axes, const Bindings& bindings) {
  Dim3 extent{1, 1, 1};
  for (std::size_t i = 0; i < axes.size(); ++i) extent.at(i) = axes[i].count(bindings);
  return extent;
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
