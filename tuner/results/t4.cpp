#include "tuner/results/t4.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>

#include "core/support/text.hpp"
#include "tuner/results/set_json.hpp"
#include "tuner/results/time_units.hpp"

namespace warptune {
namespace {

// In the order of Status. Where a name stands twice, reading takes the first.
constexpr std::array<std::string_view, 8> invalidities{"correct",     "compile",     "runtime",
                                                       "correctness", "correctness", "runtime",
                                                       "timeout",     "constraints"};

/// T4's name and Kernel Tuner's, for the wall times that a Record keeps among its extras.
constexpr std::array<std::pair<const char*, const char*>, 2> overheads{
    {{"framework", "framework_time"}, {"search_algorithm", "strategy_time"}}};

Status status_of_invalidity(const std::string& name) {
  const auto* found = std::ranges::find(invalidities, name);
  if (found == invalidities.end())
    throw BadMember(fmt::format("has the unknown invalidity '{}'", name));
  return static_cast<Status>(found - invalidities.begin());
}

double sum_of(const std::vector<double>& numbers) {
  return std::reduce(numbers.begin(), numbers.end());
}

/// A measurement whose unit is one of time.
struct T4Duration {
  std::string name;
  double value;
  double unit_ms;
};

class T4Reader {
 public:
  T4Reader(const JsonText& text, const JsonParts& members)
      : text_(text),
        metadata_(members.find("metadata")),
        results_(text.split(members.find("results"), '[', "'results'")) {}

  ResultSet read() {
    set_.origin = text_.name();
    read_at(text_, metadata_, "'metadata'", [&] { read_metadata(); });
    if (!results_.whole.empty()) {
      const std::string_view first = results_.whole[0].text;
      read_at(text_, first, "this result", [&] { read_names(text_.parse(first)); });
    }
    read_results();
    if (objective_is_time_) set_.stated_objective.clear();
    if (!any_timed_ && !set_.stated_objective.empty()) {
      rank_by_stated_objective(set_);
      read_results();
    }
    read_at(text_, metadata_, "'metadata'", [&] { read_own_member(own_, set_); });
    if (!results_.closed) {
      set_.warnings.push_back(fmt::format("{} is cut short; {} results are whole", text_.name(),
                                          results_.whole.size()));
    }
    return std::move(set_);
  }

 private:
  void read_metadata() {
    const Json metadata = text_.parse(metadata_);
    if (metadata.is_null()) return;
    if (metadata.contains("timeunit")) unit_ms_ = require_time_unit(metadata.at("timeunit"));
    own_ = metadata.value("warptune", Json());
    if (own_.is_null()) return;
    check_format(own_, set_.origin);
    own_.at("device_name").get_to(set_.device_name);
    own_.at("kernel_name").get_to(set_.function);
    set_.sizes = settings_from(own_.at("problem_size"));
    for (const auto& [name, values] : own_.at("tune_params").get_ref<const Json::object_t&>()) {
      set_.names.push_back(name);
      set_.values.push_back(settings_from(values));
    }
  }

  void read_names(const Json& result) {
    if (result.contains("config") && result.contains("validity")) {
      throw BadMember("is in the BAT suite's own format, which is not T4");
    }
    const Json objectives = result.value("objectives", Json::array());
    if (!objectives.empty() && objectives.at(0) != "time") set_.stated_objective = objectives.at(0);
    if (!own_.is_null()) return;
    for (const auto& member : result.at("configuration").get_ref<const Json::object_t&>())
      set_.names.push_back(member.first);
  }

  void read_results() {
    set_.records.clear();
    SetBuilder builder(set_);
    for (const JsonParts::Part& part : results_.whole) {
      read_at(text_, part.text, "this result", [&] {
        const Json result = text_.parse(part.text);
        const Json& config = result.at("configuration");
        if (config.size() > set_.names.size())
          throw BadMember("has more parameters than the first");
        Record record = read_result(result);
        record.point = builder.admit(config_from(config, set_));
        // Kernel Tuner writes the search's trace, in which a second visit shows no costs.
        builder.add(std::move(record), SetBuilder::Repeats::ignore);
      });
    }
  }

  Record read_result(const Json& result) {
    Record record;
    record.status = status_of_invalidity(result.at("invalidity"));
    record.timestamp = result.value("timestamp", "");
    Json extras = Json::object();
    const std::vector<T4Duration> durations = read_measurements(result, record, extras);
    const Json times = result.value("times", Json::object());
    read_times(times, unit_of_times(times, durations), record, extras);
    if (!record.score && set_.objective == "time") take_time_from(durations, record);
    // Measurements are optional.
    if (!record.score && set_.objective == "time" && !record.samples_ms.empty()) {
      record.score = sum_of(record.samples_ms) / static_cast<double>(record.samples_ms.size());
    }
    any_timed_ = any_timed_ || record.score;
    if (const auto own = result.find("warptune"); own != result.end()) {
      record.status = status_named(own->value("status", "")).value_or(record.status);
      record.message = own->value("message", "");
      record.error_name = own->value("error", "");
      record.foreign = own->value("foreign", false);
      extras.update(own->value("measurements", Json::object()));
    }
    if (!extras.empty()) record.extras = to_line(extras);
    return record;
  }

  std::vector<T4Duration> read_measurements(const Json& result, Record& record,
                                            Json& extras) const {
    std::vector<T4Duration> durations;
    for (const Json& measurement : result.value("measurements", Json::array())) {
      const std::string name = measurement.at("name");
      Json value = measurement.at("value");
      const Json stated = measurement.value("unit", Json());
      const std::string unit = stated.is_null() ? "" : stated.get<std::string>();
      if (const auto number = number_from(value)) {
        auto unit_ms = milliseconds_in(unit);
        if (name == "time") unit_ms = unit.empty() ? unit_ms_.value_or(1) : require_time_unit(unit);
        if (unit_ms) {
          durations.push_back({name, *number, *unit_ms});
          value = *number * *unit_ms;
        }
      }
      if (name == set_.objective) {
        record.score = number_from(value);
      } else if (name != "__error__" && std::ranges::count(set_.names, name) == 0) {
        extras[name] = value;
      }
    }
    return durations;
  }

  // `times` has no unit of its own. Where the metadata states none, a measurement that sums up the
  // runtimes shows it.
  [[nodiscard]] double unit_of_times(const Json& times,
                                     const std::vector<T4Duration>& durations) const {
    if (unit_ms_) return *unit_ms_;
    const std::vector<double> runtimes = numbers_from(times.value("runtimes", Json()));
    if (runtimes.empty()) return 1;
    const auto range = std::ranges::minmax(runtimes);
    const auto summary = std::ranges::find_if(durations, [&](const T4Duration& duration) {
      return duration.value >= range.min / 2 && duration.value <= 2 * range.max;
    });
    return summary != durations.end() ? summary->unit_ms : 1;
  }

  // For a result without a measurement named "time".
  void take_time_from(const std::vector<T4Duration>& durations, Record& record) {
    auto time = std::ranges::find(durations, set_.stated_objective, &T4Duration::name);
    if (time != durations.end()) {
      objective_is_time_ = true;
    } else if (set_.stated_objective.empty() && record.samples_ms.empty() &&
               durations.size() == 1) {
      time = durations.begin();
    } else {
      return;
    }
    record.score = time->value * time->unit_ms;
  }

  static void read_times(const Json& times, double unit_ms, Record& record, Json& extras) {
    const auto time = [&](const char* name) { return number_from(times.value(name, Json())); };
    record.samples_ms = numbers_from(times.value("runtimes", Json()));
    for (double& sample : record.samples_ms) sample *= unit_ms;
    record.compile_ms =
        unit_ms * time("compilation").value_or(time("compilation_time").value_or(0));
    record.verify_ms = unit_ms * time("validation").value_or(0);
    record.sampling_ms =
        time("benchmark") ? unit_ms * *time("benchmark") : sum_of(record.samples_ms);
    for (const auto& [name, in_cache] : overheads) {
      if (time(name)) extras[in_cache] = unit_ms * *time(name);
    }
  }

  const JsonText& text_;
  std::string_view metadata_;
  JsonParts results_;
  ResultSet set_;
  Json own_;
  std::optional<double> unit_ms_;
  /// The objective is a time under another name.
  bool objective_is_time_ = false;
  bool any_timed_ = false;
};

Json t4_measurement(const std::string& name, const Json& value) {
  return {{"name", name}, {"value", value}, {"unit", name == "time" ? "ms" : ""}};
}

Json t4_result(const ResultSet& set, const Record& record) {
  Json times{{"compilation", record.compile_ms},
             {"compilation_time", record.compile_ms},
             {"benchmark", record.sampling_ms},
             {"validation", record.verify_ms},
             {"runtimes", record.samples_ms}};
  Json extras = record.extras.empty() ? Json::object() : Json::parse(record.extras);
  for (const auto& [name, in_cache] : overheads) {
    if (!extras.value(in_cache, Json()).is_number()) continue;
    times[name] = extras[in_cache];
    extras.erase(in_cache);
  }
  Json measurements = Json::array({t4_measurement(
      set.objective, record.score ? Json(*record.score) : Json(error_name_of(record)))});
  Json own = Json::object();
  for (const auto& [name, value] : extras.get_ref<const Json::object_t&>()) {
    if (value.is_number() || value.is_string() || value.is_array()) {
      measurements.push_back(t4_measurement(name, value));
    } else {
      own["measurements"][name] = value;
    }
  }
  const std::string invalidity(invalidities.at(static_cast<std::size_t>(record.status)));
  if (status_of_invalidity(invalidity) != record.status) own["status"] = name_of(record.status);
  if (!record.message.empty()) own["message"] = record.message;
  if (set.run_identity && record.foreign) own["foreign"] = true;
  Record plain;
  plain.status = record.status;
  if (error_name_of(record) != error_name_of(plain)) own["error"] = record.error_name;

  Json result{
      {"timestamp", record.timestamp},
      {"configuration", config_json(set, record.point)},
      {"times", times},
      {"invalidity", invalidity},
      {"correctness", record.score ? 1 : 0},
      {"measurements", measurements},
      {"objectives", {set.stated_objective.empty() ? set.objective : set.stated_objective}}};
  if (!own.empty()) result["warptune"] = own;
  return result;
}

}  // namespace

ResultSet read_t4(const JsonText& text, const JsonParts& members) {
  return T4Reader(text, members).read();
}

std::string write_t4(const ResultSet& set) {
  Json own = own_member(set);
  own["device_name"] = set.device_name;
  own["kernel_name"] = set.function;
  own["problem_size"] = set.sizes;
  own["tune_params"] = value_lists_json(set);
  std::string text =
      fmt::format("{{\n\"schema_version\": \"1.0.0\",\n\"metadata\": {},\n\"results\": [",
                  to_line({{"timeunit", "milliseconds"}, {"warptune", own}}));
  for (const Record& record : set.records) {
    text += &record == set.records.data() ? "\n" : ",\n";
    text += to_line(t4_result(set, record));
  }
  return text + "\n]\n}\n";
}

}  // namespace warptune
