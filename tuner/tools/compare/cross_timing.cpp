#include "tuner/tools/compare/cross_timing.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/backends/discovery.hpp"
#include "core/space/problems.hpp"

namespace warptune {
namespace {

std::optional<DeviceInfo> device_here(const DeviceResults& column) {
  const auto backend = backend_named(column.identity.substr(0, column.identity.find('-')));
  if (!backend) return std::nullopt;
  for (const DeviceInfo& device : list_devices(*backend).devices) {
    if (device.identity() == column.identity) return device;
  }
  return std::nullopt;
}

std::shared_ptr<const Space> space_of(const AlignedSets& aligned, const ResultSet* own) {
  AlignedSets witnesses{own};
  witnesses.insert(witnesses.end(), aligned.begin(), aligned.end());
  for (const ResultSet* set : witnesses) {
    if (set == nullptr || !set->run_identity || !is_file(set->run_identity->space_file)) continue;
    auto space = load_space(set->run_identity->space_file);
    if (space->name == set->space) return space;
  }
  throw Error("its space file is not here. Name it with --space");
}

// A foreign file has sizes without names. They belong to the problem's whole numbers, in order.
Settings problem_of(const ResultSet& set, const Space& space, const DeviceInfo& device) {
  if (set.run_identity) return set.run_identity->problem;
  Settings problem = list_problems(space, device)[0];
  auto size = set.sizes.begin();
  for (Setting& dimension : problem.items) {
    if (dimension.value.kind() == Value::Kind::integer && size != set.sizes.end())
      dimension.value = *size++;
  }
  if (std::all_of(size, set.sizes.end(), [](const Value& rest) { return rest == Value(1); }))
    return problem;
  throw Error(fmt::format("{} has fewer sizes in its problem", space.document->name));
}

// New times may join the stored ones only under the same conditions. Under others, this short run
// would become the device's latest and hide the full one.
TuningJob job_for(const AlignedSets& aligned, const ResultSet* own, const DeviceInfo& device,
                  const std::shared_ptr<const Space>& named) {
  const ResultSet& leader = own != nullptr ? *own : leader_of(aligned);
  Space space = named ? *named : *space_of(aligned, own);
  if (leader.run_identity && leader.run_identity->conditions.contains("timing method")) {
    space.l2 = leader.run_identity->conditions.at("timing method").starts_with("cold")
                   ? L2State::cold
                   : L2State::warm;
  }
  require_backend(space, device);
  const Settings problem = problem_of(leader, space, device);
  TuningJob job(Instance(std::make_shared<const Space>(std::move(space)), device, problem));
  if (own == nullptr) return job;
  std::string changes =
      describe_changes(own->run_identity->kernel, kernel_fingerprint(job.instance.space()));
  if (changes.empty()) changes = describe_changes(own->run_identity->conditions, job.conditions);
  if (!changes.empty())
    throw Error(fmt::format("since it was tuned, {}. Tune it again first", changes));
  return job;
}

// In this space's order and spelling. Throws Error where the space has no such configuration.
Settings extra_finalist_from(const ResultSet& home, const Record& winner,
                             const Instance& instance) {
  const Settings theirs = home.config_at(winner.point);
  Settings config;
  for (std::size_t i = 0; i < instance.values().size(); ++i) {
    const std::string& name = instance.space().parameters[i].name;
    const Value::List& values = instance.values()[i];
    const Value* wanted = theirs.find(name);
    if (wanted == nullptr && values.size() > 1)
      throw Error(fmt::format("it has no value for {}", name));
    if (wanted == nullptr) wanted = values.data();
    const auto equal = std::ranges::find_if(values, [&](const Value& value) {
      return value.is_number() && wanted->is_number() && value.real() == wanted->real();
    });
    config.items.push_back({name, equal != values.end() && std::ranges::count(values, *wanted) == 0
                                      ? *equal
                                      : *wanted});
  }
  if (const auto why = instance.why_excluded(config)) throw Error(*why);
  return config;
}

void plan_cross_timing(const AlignedSets& aligned, std::size_t host, const DeviceResults& column,
                       const DeviceInfo& device, const std::vector<std::string>& labels,
                       const std::shared_ptr<const Space>& space, CrossTimingPlan& plan) {
  std::vector<std::pair<std::size_t, const Record*>> winners;
  for (std::size_t i = 0; i < aligned.size(); ++i) {
    if (i == host || aligned[i] == nullptr) continue;
    if (const auto ranked = aligned[i]->ranked(); !ranked.empty())
      winners.emplace_back(i, ranked[0]);
  }
  if (winners.empty()) return;
  CrossTiming timing{job_for(aligned, aligned[host], device, space), column.cache, {}};
  for (const auto& [home, winner] : winners) {
    try {
      timing.extra_finalists.push_back(
          extra_finalist_from(*aligned[home], *winner, timing.job.instance));
    } catch (const Error& error) {
      plan.obstacles.push_back(fmt::format("{}: the winner of {} cannot run on {}: {}",
                                           leader_of(aligned).describe(), labels[home],
                                           labels[host], error.what()));
    }
  }
  if (!timing.extra_finalists.empty()) plan.timings.push_back(std::move(timing));
}

}  // namespace

CrossTimingPlan plan_cross_timings(const std::vector<DeviceResults>& columns,
                                   const std::vector<std::string>& labels,
                                   const std::shared_ptr<const Space>& space) {
  const std::vector<AlignedSets> alignments = align_sets(columns);
  CrossTimingPlan plan;
  bool any_here = false;
  for (std::size_t host = 0; host < columns.size(); ++host) {
    const std::optional<DeviceInfo> device = device_here(columns[host]);
    if (!device) continue;
    any_here = true;
    for (const AlignedSets& aligned : alignments) {
      try {
        plan_cross_timing(aligned, host, columns[host], *device, labels, space, plan);
      } catch (const Error& error) {
        plan.obstacles.push_back(fmt::format("{} is not measured on {}: {}",
                                             leader_of(aligned).describe(), labels[host],
                                             error.what()));
      }
    }
  }
  if (!any_here)
    throw InputError(
        "--measure needs a device of this machine among the columns. Add one, such as cuda:0.");
  return plan;
}

}  // namespace warptune
