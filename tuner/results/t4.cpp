#include "tuner/results/t4.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <numeric>

#include "core/support/text.hpp"
#include "tuner/results/set_json.hpp"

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

double milliseconds_in(const std::string& unit) {
  const std::string name = lowercase(unit);
  if (name == "milliseconds" || name == "miliseconds" || name == "ms") return 1;
  if (name == "seconds" || name == "s") return 1e3;
  if (name == "microseconds" || name == "us") return 1e-3;
  if (name == "nanoseconds" || name == "ns") return 1e-6;
  throw BadMember(fmt::format("has the unknown time unit '{}'", unit));
}

double sum_of(const std::vector<double>& numbers) {
  return std::reduce(numbers.begin(), numbers.end());
}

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
    unit_ms_ = milliseconds_in(metadata.value("timeunit", "ms"));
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
    for (const Json& measurement : result.value("measurements", Json::array())) {
      const std::string name = measurement.at("name");
      const Json& value = measurement.at("value");
      if (name == set_.objective) {
        record.score = number_from(value);
        const std::string unit = measurement.value("unit", "");
        if (record.score && name == "time")
          *record.score *= unit.empty() ? unit_ms_ : milliseconds_in(unit);
      } else if (name != "__error__" && std::ranges::count(set_.names, name) == 0) {
        extras[name] = value;
      }
    }
    read_times(result.value("times", Json::object()), record, extras);
    // Measurements are optional.
    if (!record.score && set_.objective == "time" && !record.samples_ms.empty()) {
      record.score = sum_of(record.samples_ms) / static_cast<double>(record.samples_ms.size());
    }
    any_timed_ = any_timed_ || record.score;
    if (const auto own = result.find("warptune"); own != result.end()) {
      record.status = status_named(own->value("status", "")).value_or(record.status);
      record.message = own->value("message", "");
      record.error_name = own->value("error", "");
      extras.update(own->value("measurements", Json::object()));
    }
    if (!extras.empty()) record.extras = to_line(extras);
    return record;
  }

  void read_times(const Json& times, Record& record, Json& extras) const {
    const auto time = [&](const char* name) { return number_from(times.value(name, Json())); };
    record.samples_ms = numbers_from(times.value("runtimes", Json()));
    for (double& sample : record.samples_ms) sample *= unit_ms_;
    record.compile_ms =
        unit_ms_ * time("compilation").value_or(time("compilation_time").value_or(0));
    record.verify_ms = unit_ms_ * time("validation").value_or(0);
    record.sampling_ms =
        time("benchmark") ? unit_ms_ * *time("benchmark") : sum_of(record.samples_ms);
    for (const auto& [name, in_cache] : overheads) {
      if (time(name)) extras[in_cache] = unit_ms_ * *time(name);
    }
  }

  const JsonText& text_;
  std::string_view metadata_;
  JsonParts results_;
  ResultSet set_;
  Json own_;
  double unit_ms_ = 1;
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
