#include <nlohmann/json.hpp>

#include "tuner/results/set_json.hpp"
#include "tuner/tools/report/diff.hpp"

namespace warptune {
namespace {

Json or_null(const std::optional<double>& number) {
  return number ? Json(*number) : Json();
}

Json time_or_null(const Record* record, const ResultSet* set) {
  return record != nullptr && set->objective == "time" ? or_null(record->score) : Json();
}

std::string state_of(const RelativeSpeed& relative_speed) {
  if (relative_speed.record == nullptr) return "not_measured";
  if (!relative_speed.share) return name_of(relative_speed.record->status);
  return relative_speed.within_noise ? "within_noise" : "ok";
}

Json side_json(const Side& side) {
  const ResultSet* set = side.set;
  Json json{{"config", side.best != nullptr ? config_json(*set, side.best->point) : Json()},
            {"time_ms", time_or_null(side.best, set)},
            {"default_time_ms", time_or_null(side.by_default.record, set)},
            {"speed", or_null(side.speed)},
            {"speed_within_noise", side.speed ? Json(side.speed_within_noise) : Json()},
            {"valid", side.valid},
            {"verified", side.best != nullptr ? set->has_verified(*side.best)
                                              : set != nullptr && set->is_verified()},
            {"origin", set != nullptr ? Json(set->origin) : Json()}};
  if (side.best != nullptr && set->objective != "time")
    json["score"] = {{set->objective, *side.best->score}};
  return json;
}

Json parameter_json(const ParameterChange& parameter, const std::vector<Side>& sides) {
  Json importance = Json::array();
  Json best_values = Json::array();
  for (const Side& side : sides) {
    const Effect* effect = side.effect_of(parameter.name);
    importance.push_back(effect != nullptr ? or_null(effect->importance) : Json());
    best_values.push_back(effect != nullptr ? Json(side.best_values_of(parameter.name)) : Json());
  }
  return {{"name", parameter.name},
          {"winners_differ", parameter.winners_differ},
          {"best_values_moved", parameter.best_values_moved},
          {"importance", importance},
          {"best_values", best_values}};
}

Json shares_json(const std::vector<RelativeSpeed>& relative_speeds) {
  Json shares = Json::array();
  for (const RelativeSpeed& relative_speed : relative_speeds)
    shares.push_back(or_null(relative_speed.share));
  return shares;
}

Json comparison_json(const Comparison& comparison) {
  Json json{{"space", comparison.leader->title()}, {"problem", comparison.leader->problem()}};
  for (const Side& side : comparison.sides) json["best"].push_back(side_json(side));
  for (const std::vector<RelativeSpeed>& row : comparison.transfer) {
    json["transfer"].push_back(shares_json(row));
    Json& states = json["transfer_states"].emplace_back();
    for (const RelativeSpeed& relative_speed : row) states.push_back(state_of(relative_speed));
  }
  json["portable"] = nullptr;
  if (const auto& portable = comparison.portable) {
    json["portable"] = {{"config", portable->config},
                        {"shares", shares_json(portable->relative_speeds)},
                        {"mean_share", portable->mean_share},
                        {"candidates", portable->candidates}};
  }
  json["parameters"] = Json::array();
  for (const ParameterChange& parameter : comparison.parameters)
    json["parameters"].push_back(parameter_json(parameter, comparison.sides));
  json["notes"] = comparison.notes;
  return json;
}

}  // namespace

Json diff_json(const Diff& diff) {
  Json json;
  for (const DeviceResults& column : diff.columns) {
    json["devices"].push_back(column.name);
    const auto own = std::ranges::find_if(
        column.sets, [](const ResultSet& set) { return set.run_identity.has_value(); });
    json["columns"].push_back(
        {{"argument", column.argument},
         {"device", own != column.sets.end() ? Json(own->run_identity->device) : Json()}});
  }
  json["comparisons"] = Json::array();
  for (const Comparison& comparison : diff.comparisons)
    json["comparisons"].push_back(comparison_json(comparison));
  json["dispatchers"] = Json::array();
  for (const DispatcherComparison& comparison : diff.dispatchers)
    json["dispatchers"].push_back(dispatcher_comparison_json(comparison));
  return json;
}

}  // namespace warptune
