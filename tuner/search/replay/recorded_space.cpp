#include "tuner/search/replay/recorded_space.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/backends/discovery.hpp"
#include "tuner/search/model/observation.hpp"

namespace warptune {
namespace {

const Record* optimum_of(const ResultSet& set) {
  const auto best = std::ranges::min_element(set.records, {}, [&](const Record& record) {
    return set.cost_of(record).value_or(failure_cost);
  });
  if (best != set.records.end() && set.cost_of(*best)) return &*best;
  throw InputError(fmt::format("{} has no valid result among its {} entries, so nothing to replay",
                               set.origin, set.records.size()));
}

Instance instance_of_indices(const ResultSet& set) {
  auto space = std::make_shared<Space>();
  space->name = set.title();
  for (std::size_t i = 0; i < set.names.size(); ++i) {
    Variable& parameter = space->parameters.emplace_back();
    parameter.name = set.names[i];
    parameter.slot = space->first_parameter_slot() + i;
    Value::List indices;
    for (std::size_t k = 0; k < set.values[i].size(); ++k) indices.emplace_back(k);
    parameter.values.emplace_back(Value(std::move(indices)));
  }
  return {std::move(space), stand_in_device(Backend::cuda), {}};
}

}  // namespace

RecordedSpace::RecordedSpace(ResultSet set)
    : set_(std::move(set)), optimum_(optimum_of(set_)), instance_(instance_of_indices(set_)) {
  std::vector<Axis> axes;
  for (std::size_t i = 0; i < set_.names.size(); ++i)
    axes.emplace_back(set_.names[i], set_.values[i]);
  std::vector<Point> points;
  for (const Record& record : set_.records) {
    points.push_back(record.point);
    records_.emplace(record.point, &record);
  }
  domain_ = std::make_shared<const Domain>(instance_, std::move(axes), std::move(points));
}

const Record& RecordedSpace::record_of(const Settings& config) const {
  return *records_.at(domain_->point_of(config).value());
}

double RecordedSpace::quality_of(const Record& record) const {
  return set_.cost_of(*optimum_).value() / set_.cost_of(record).value_or(failure_cost);
}

}  // namespace warptune
