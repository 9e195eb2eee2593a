#include "tuner/results/cached_sets.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "cache/blame.hpp"
#include "cache/known_results.hpp"
#include "core/space/metrics.hpp"
#include "core/support/text.hpp"
#include "tuner/results/imports.hpp"
#include "tuner/results/result_file.hpp"

namespace warptune {
namespace {

ResultSet set_for(const RunIdentity& run_identity) {
  ResultSet set;
  set.run_identity = run_identity;
  set.space = run_identity.space;
  set.function = run_identity.function;
  set.device_name = run_identity.device.name;
  set.stated_objective = objective_in(run_identity.conditions);
  for (const auto& [name, value] : run_identity.problem.items) {
    if (value.kind() == Value::Kind::integer) set.sizes.push_back(value);
  }
  if (set.sizes.empty()) set.sizes = {1};
  return set;
}

// A journal's name starts with the time at which its run began.
std::string last_run_of(const Coverage& journals) {
  return journals.empty() ? std::string() : journals.rbegin()->first;
}

void add_figures(Json& extras, const std::string& prefix, const Resources& resources) {
  const Json figures = resources;
  for (const auto& [name, figure] : figures.get_ref<const Json::object_t&>())
    extras[prefix + name] = figure;
}

// Every reader of a results file takes its lowest time for the winner. So a candidate that lost
// the finals with a time as low, by a tie or by luck, is entered just above the winner's.
void rank_behind(double winner_ms, Record& record, Json& extras) {
  if (!record.score || *record.score > winner_ms) return;
  extras["warptune_time"] = *record.score;
  record.score = winner_ms * (1 + 1e-6);
}

// A journal may come from anywhere, and its results stand without their metrics.
Metrics metrics_of(const JournalHeader& header) {
  try {
    return {header.metrics, header.run_identity.problem, header.default_config};
  } catch (const std::runtime_error&) {
    return {{}, {}, {}};
  }
}

Record record_of(const Result& result, Point point, const std::optional<Finals>& finals,
                 const RunIdentity& run_identity, const Metrics& metrics) {
  Record record;
  record.point = std::move(point);
  record.status = result.status;
  if (result.ok()) record.score = result.time_ms;
  record.samples_ms = result.samples_ms;
  record.compile_ms = result.compile_ms;
  record.verify_ms = result.verify_ms;
  record.sampling_ms = result.sampling_ms;
  record.timestamp = result.timestamp;
  record.message = result.message;
  if (result.overrun && result.overrun->while_compiling)
    record.error_name = "CompilationFailedConfig";
  Json extras = Json::object();
  if (result.blame != Blame::kernel) extras["warptune_blame"] = name_of(result.blame);
  if (result.disturbance != Disturbance::none)
    extras["warptune_disturbed"] = name_of(result.disturbance);
  add_figures(extras, "warptune_", result.resources);
  for (const auto& [kernel, used] : result.kernel_resources)
    add_figures(extras, fmt::format("warptune_{}_", kernel), used);
  if (result.objective_cost) {
    extras["warptune_cost"] = *result.objective_cost;
  } else if (finals && std::ranges::count(finals->overtaken, result.config.key()) > 0) {
    rank_behind(finals->ranking[0].time_ms, record, extras);
  }
  if (record.score) {
    for (const auto& [name, value] :
         metrics.evaluate(run_identity.device, run_identity.problem, result.config,
                          {*record.score, result.watts})) {
      if (value) extras[name] = *value;
    }
  }
  if (!extras.empty()) record.extras = to_line(extras);
  return record;
}

std::optional<ResultSet> read_guarded(const fs::path& file, std::vector<std::string>& damage) {
  try {
    return std::move(read_result_file(file)[0]);
  } catch (const InputError& error) {
    damage.emplace_back(error.what());
    return std::nullopt;
  }
}

}  // namespace

ResultSet set_from_history(const History& history) {
  const JournalHeader& header = history.journals.back().header;
  ResultSet set = set_for(header.run_identity);
  set.last_run = header.started;
  std::erase_if(set.last_run, std::not_fn(is_digit));
  for (const auto& [name, listed] : header.parameters.items) {
    set.names.push_back(name);
    set.values.push_back(listed.list());
  }
  SetBuilder builder(set);
  KnownResults known_results = known_results_under(history, header.run_identity.conditions);
  const Metrics metrics = metrics_of(header);
  for (const auto& [key, result] : known_results.results) {
    auto point = builder.find(result.config);
    if (!point || known_results.is_void(result)) continue;
    builder.add(
        record_of(result, std::move(*point), known_results.finals, header.run_identity, metrics),
        SetBuilder::Repeats::replace);
  }
  set.default_point = builder.find(header.default_config);
  if (known_results.finals) {
    std::vector<Finalist>& ranking = known_results.finals->ranking;
    keep_nearby_failures(history, header.run_identity, ranking);
    set.winner = builder.find(ranking[0].config);
    set.nearby_failure = ranking[0].checks.nearby_failure;
  }
  std::ranges::sort(set.records, {}, &Record::point);
  return set;
}

ResultSet set_from_entry(const Entry& entry, const std::string& origin) {
  ResultSet set = set_for(entry.run_identity);
  set.origin = origin;
  set.last_run = last_run_of(entry.journals);
  set.winners_only = true;
  for (const Setting& setting : entry.default_config.items) set.names.push_back(setting.name);
  SetBuilder builder(set);
  const auto admit = [&](const Settings& config) {
    Value::List values;
    for (const std::string& name : set.names) {
      const Value* value = config.find(name);
      if (value == nullptr)
        throw Error(fmt::format("a configuration in {} lacks '{}'", origin, name));
      values.push_back(*value);
    }
    return builder.admit(values);
  };
  const double winner_ms = entry.winner().time_ms;
  for (const Finalist& finalist : entry.ranking) {
    Record record;
    record.point = admit(finalist.config);
    record.score = finalist.time_ms;
    // An entry keeps no samples, but it does keep what the finals made of them.
    const double gap = finalist.tied ? std::abs(std::log(finalist.time_ms / winner_ms)) : 0;
    if (!entry.provisional) record.noise = std::max(finalist.spread, gap);
    Json extras;
    if (&finalist != &entry.winner() && !finalist.objective_cost)
      rank_behind(winner_ms, record, extras);
    if (!extras.is_null()) record.extras = to_line(extras);
    builder.add(std::move(record), SetBuilder::Repeats::ignore);
  }
  set.winner = admit(entry.winner().config);
  set.nearby_failure = entry.winner().checks.nearby_failure;
  set.default_point = admit(entry.default_config);
  if (entry.default_time_ms) {
    Record record;
    record.point = *set.default_point;
    record.score = entry.default_time_ms;
    builder.add(std::move(record), SetBuilder::Repeats::ignore);
  }
  return set;
}

std::optional<ResultSet> read_cached_set(const EntryFolder& folder,
                                         std::vector<std::string>& damage) {
  const History history = read_history(folder);
  damage.insert(damage.end(), history.damage.begin(), history.damage.end());
  std::optional<ResultSet> set;
  if (!history.journals.empty()) {
    set = set_from_history(history);
  } else {
    const auto entry = load_entry(folder, damage);
    if (is_file(folder.results_file())) set = read_guarded(folder.results_file(), damage);
    if (set && entry) {
      set->last_run = last_run_of(entry->journals);
      set->nearby_failure = entry->winner().checks.nearby_failure;
    }
    if (!set && entry) set = set_from_entry(*entry, folder.entry_file().string());
  }
  if (set) set->origin = folder.path.string();
  return set;
}

std::vector<std::string> devices_with_results(const CacheLayout& cache) {
  std::vector<std::string> devices = cache.devices();
  for (const fs::path& folder : list_folder(cache.root())) {
    const std::string name = folder.filename().string();
    if (name.starts_with(imported_prefix) && !is_file(folder)) devices.push_back(name);
  }
  return devices;
}

std::vector<ResultSet> read_cached_sets(const CacheLayout& cache, const std::string& device,
                                        std::vector<std::string>& damage,
                                        const std::string& space) {
  std::vector<ResultSet> sets;
  const auto keep = [&](std::optional<ResultSet> set) {
    if (set) sets.push_back(std::move(*set));
  };
  if (device.starts_with(imported_prefix)) {
    for (const fs::path& kernel : list_folder(cache.root() / device)) {
      for (const fs::path& file : list_folder(kernel)) {
        if (file.extension() == ".json") keep(read_guarded(file, damage));
      }
    }
    for (ResultSet& set : sets) set.imported = true;
    return sets;
  }
  for (const EntryFolder& folder :
       space.empty() ? cache.folders(device) : cache.folders(device, space)) {
    keep(read_cached_set(folder, damage));
  }
  return sets;
}

}  // namespace warptune
