#include "tuner/results/set_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <utility>

#include "core/support/text.hpp"

namespace warptune {
namespace {

// In warptune's own results the word is a text like any other.
Json with_nones_restored(Json values, const ResultSet& set) {
  for (Json& value : values) {
    if (!set.run_identity && value == "None") value = nullptr;
  }
  return values;
}

}  // namespace

void read_at(const JsonText& text, std::string_view view, std::string_view what,
             const std::function<void()>& read) {
  try {
    read();
  } catch (const BadMember& error) {
    text.fail(view, fmt::format("{} {}", what, error.what()));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    text.fail(view, fmt::format("{} is malformed: {}", what, cause.substr(cause.find("] ") + 2)));
  }
}

Value setting_from(const Json& json) {
  if (json.is_null()) return "None";
  if (json.is_array()) return settings_from(json);
  if (json.is_object()) throw BadMember("has an object where a parameter's value belongs");
  return json.get<Value>();
}

Value::List settings_from(const Json& json) {
  if (json.is_null()) return {};
  if (!json.is_array()) return {setting_from(json)};
  Value::List values;
  for (const Json& item : json) values.push_back(setting_from(item));
  return values;
}

Value::List config_from(const Json& object, const ResultSet& set) {
  if (!object.is_object()) throw BadMember("is no JSON object");
  Value::List config;
  config.reserve(set.names.size());
  for (const std::string& name : set.names) {
    const auto value = object.find(name);
    if (value == object.end()) throw BadMember(fmt::format("lacks the parameter '{}'", name));
    config.push_back(setting_from(*value));
  }
  return config;
}

Json config_json(const ResultSet& set, const Point& point) {
  return with_nones_restored(set.config_at(point), set);
}

Json value_lists_json(const ResultSet& set) {
  Json lists = Json::object();
  for (std::size_t i = 0; i < set.names.size(); ++i)
    lists[set.names[i]] = with_nones_restored(set.values[i], set);
  return lists;
}

std::optional<double> number_from(const Json& json) {
  if (json.is_number()) return json.get<double>();
  const auto quoted =
      json.is_string() ? parse_number(trim(json.get_ref<const std::string&>())) : std::nullopt;
  return quoted ? std::optional(quoted->real()) : std::nullopt;
}

std::vector<double> numbers_from(const Json& json) {
  std::vector<double> numbers;
  if (!json.is_array()) return numbers;
  numbers.reserve(json.size());
  for (const Json& item : json) {
    if (const auto number = number_from(item)) numbers.push_back(*number);
  }
  return numbers;
}

void rank_by_stated_objective(ResultSet& set) {
  set.objective = std::exchange(set.stated_objective, {});
  const std::string name = lowercase(set.objective);
  constexpr std::array rates{"score", "fitness", "throughput", "bandwidth", "speedup",
                             "flops", "/s",      "/w",         "/j"};
  set.maximise =
      std::ranges::any_of(rates, [&](const char* ending) { return name.ends_with(ending); });
  set.warnings.push_back(fmt::format("{} has no times, so it is ranked by '{}', {} first",
                                     set.origin, set.objective,
                                     set.maximise ? "highest" : "lowest"));
}

Json own_member(const ResultSet& set) {
  Json own = set.run_identity ? Json(*set.run_identity)
                              : Json{{"format", cache_format}, {"space", set.space}};
  if (set.default_point) own["default"] = set.config_at(*set.default_point);
  if (set.winner) own["winner"] = set.config_at(*set.winner);
  own["results"] = set.records.size();
  if (set.imported) own["imported"] = true;
  if (set.winners_only) own["winners_only"] = true;
  if (set.objective != "time") own["maximise"] = set.maximise;
  return own;
}

void read_own_member(const Json& own, ResultSet& set) {
  if (own.is_null()) return;
  check_format(own, set.origin);
  if (own.contains("device")) set.run_identity = read_run_identity(own, set.origin);
  set.space = own.value("space", "");
  set.imported = own.value("imported", false);
  set.winners_only = own.value("winners_only", false);
  set.maximise = own.value("maximise", set.maximise);
  const SetBuilder builder(set);
  if (own.contains("default")) set.default_point = builder.find(own.at("default"));
  // Kernel Tuner may have resumed the file, and found a better one.
  const std::size_t written = count_from(own.value("results", Json(set.records.size())));
  if (own.contains("winner") && written == set.records.size())
    set.winner = builder.find(own.at("winner"));
  // Where more entries look like warptune's than it wrote, their place must tell.
  if (std::cmp_greater(std::ranges::count(set.records, false, &Record::foreign), written)) {
    for (std::size_t i = written; i < set.records.size(); ++i) set.records[i].foreign = true;
  }
}

std::string error_name_of(const Record& record) {
  if (!record.error_name.empty()) return record.error_name;
  if (record.status == Status::unfit) return "InvalidConfig";
  return record.status == Status::compile_error ? "CompilationFailedConfig" : "RuntimeFailedConfig";
}

}  // namespace warptune
