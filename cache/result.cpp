#include "cache/result.hpp"

#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include <algorithm>

#include "cache/blame.hpp"

namespace warptune {
namespace {

constexpr std::array status_names{"ok",           "compile_error", "launch_error",
                                  "wrong_result", "out_of_bounds", "crashed",
                                  "timeout",      "unfit"};

template <typename Measured>
void write_optional_figures(Json& json, const Measured& measured) {
  if (measured.watts) json["watts"] = *measured.watts;
  if (measured.objective_cost) json["cost"] = *measured.objective_cost;
  if (measured.disturbance != Disturbance::none) json["disturbed"] = name_of(measured.disturbance);
}

template <typename Measured>
void read_optional_figures(const Json& json, Measured& measured) {
  if (json.contains("watts")) measured.watts = json.at("watts").get<double>();
  if (json.contains("cost")) measured.objective_cost = json.at("cost").get<double>();
  if (json.contains("disturbed")) measured.disturbance = disturbance_from(json.at("disturbed"));
  if (measured.objective_cost.value_or(1) <= 0) throw Error("a cost is not above zero");
}

}  // namespace

std::string name_of(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

std::optional<Status> status_named(std::string_view name) {
  const auto* found = std::ranges::find(status_names, name);
  if (found == status_names.end()) return std::nullopt;
  return static_cast<Status>(found - status_names.begin());
}

Result failed(Settings config, Status status, std::string message) {
  Result result;
  result.config = std::move(config);
  result.status = status;
  result.message = std::move(message);
  return result;
}

Finalist as_finalist(const Result& result) {
  return {result.config,         result.time_ms,    0, false, {}, result.watts,
          result.objective_cost, result.disturbance};
}

const Finalist* Finals::find(const std::string& key) const {
  const auto found = std::ranges::find(
      ranking, key, [](const Finalist& finalist) { return finalist.config.key(); });
  return found == ranking.end() ? nullptr : &*found;
}

void to_json(Json& json, const Result& result) {
  json = {{"config", result.config}, {"status", name_of(result.status)}};
  if (result.ok()) {
    json["time_ms"] = result.time_ms;
    json["samples_ms"] = result.samples_ms;
    write_optional_figures(json, result);
  }
  if (!result.work.empty()) json["work"] = result.work;
  if (!result.message.empty()) json["message"] = result.message;
  if (result.overrun) {
    json["limit"] = {{"name", result.overrun->while_compiling ? "compile_seconds" : "run_seconds"},
                     {"seconds", result.overrun->limit_seconds}};
  }
  if (!result.ok()) write_blame(json, result.blame);
  if (result.copied) json["copied"] = true;
  json["resources"] = result.resources;
  if (!result.kernel_resources.empty()) json["kernel_resources"] = result.kernel_resources;
  json["binaries"] = result.binaries;
  json["compile_ms"] = result.compile_ms;
  json["verify_ms"] = result.verify_ms;
  json["sampling_ms"] = result.sampling_ms;
  json["timestamp"] = result.timestamp;
}

void from_json(const Json& json, Result& result) {
  json.at("config").get_to(result.config);
  const auto status = status_named(json.at("status").get<std::string>());
  if (!status) throw Error("unknown status " + json.at("status").dump());
  result.status = *status;
  if (result.ok()) {
    json.at("time_ms").get_to(result.time_ms);
    json.at("samples_ms").get_to(result.samples_ms);
    read_optional_figures(json, result);
  }
  result.work = json.value("work", "");
  result.message = json.value("message", "");
  if (!result.ok()) result.blame = read_blame(json, result);
  result.copied = json.value("copied", false);
  if (json.contains("limit")) {
    const Json& limit = json.at("limit");
    result.overrun = Overrun{limit.at("name") == "compile_seconds", limit.at("seconds")};
  }
  json.at("resources").get_to(result.resources);
  if (json.contains("kernel_resources"))
    json.at("kernel_resources").get_to(result.kernel_resources);
  json.at("binaries").get_to(result.binaries);
  json.at("compile_ms").get_to(result.compile_ms);
  json.at("verify_ms").get_to(result.verify_ms);
  json.at("sampling_ms").get_to(result.sampling_ms);
  json.at("timestamp").get_to(result.timestamp);
}

void to_json(Json& json, const Finalist& finalist) {
  json = {{"config", finalist.config},
          {"time_ms", finalist.time_ms},
          {"spread", finalist.spread},
          {"tied", finalist.tied}};
  if (!finalist.samples_ms.empty()) json["samples_ms"] = finalist.samples_ms;
  write_optional_figures(json, finalist);
  if (!finalist.checks.is_empty()) json["checks"] = finalist.checks;
}

void from_json(const Json& json, Finalist& finalist) {
  json.at("config").get_to(finalist.config);
  json.at("time_ms").get_to(finalist.time_ms);
  if (finalist.time_ms <= 0) throw Error("a time is not above zero");
  json.at("spread").get_to(finalist.spread);
  json.at("tied").get_to(finalist.tied);
  if (json.contains("samples_ms")) json.at("samples_ms").get_to(finalist.samples_ms);
  read_optional_figures(json, finalist);
  if (json.contains("checks")) json.at("checks").get_to(finalist.checks);
}

void to_json(Json& json, const Finals& finals) {
  json = {{"ranking", finals.ranking},
          {"incumbent", finals.incumbent},
          {"field", finals.candidates},
          {"overtaken", finals.overtaken},
          {"timestamp", finals.timestamp}};
}

void from_json(const Json& json, Finals& finals) {
  json.at("ranking").get_to(finals.ranking);
  if (finals.ranking.empty()) throw Error("the finals have no winner");
  json.at("incumbent").get_to(finals.incumbent);
  json.at("field").get_to(finals.candidates);
  if (json.contains("overtaken")) json.at("overtaken").get_to(finals.overtaken);
  json.at("timestamp").get_to(finals.timestamp);
}

}  // namespace warptune
