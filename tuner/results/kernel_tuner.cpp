#include "tuner/results/kernel_tuner.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <set>

#include "core/support/text.hpp"
#include "tuner/results/set_json.hpp"

namespace warptune {
namespace {

/// How versions before 0.4.2 mark a failure.
constexpr double time_of_old_failures = 1e20;

std::optional<Status> status_of_error(const Json& json) {
  if (!json.is_string()) return std::nullopt;
  const auto& name = json.get_ref<const std::string&>();
  if (name == "InvalidConfig") return Status::unfit;
  if (name == "CompilationFailedConfig") return Status::compile_error;
  if (name == "RuntimeFailedConfig" || name == "ErrorConfig") return Status::launch_error;
  return std::nullopt;
}

class CacheFileReader {
 public:
  CacheFileReader(const JsonText& text, const JsonParts& members)
      : text_(text),
        members_(members),
        entries_(text.split(members.find("cache"), '{', "'cache'")) {}

  ResultSet read() {
    set_.origin = text_.name();
    read_header();
    read_entries();
    if (!any_timed_ && !set_.stated_objective.empty()) {
      rank_by_stated_objective(set_);
      read_entries();
    }
    read_member("warptune", [&](const Json& own) { read_own_member(own, set_); });
    if (entries_.cut.text.data() != nullptr) {
      set_.warnings.push_back(
          fmt::format("{}: the file ends within this entry, which is left out; {} are whole",
                      text_.place_of(entries_.cut.text), entries_.whole.size()));
    }
    return std::move(set_);
  }

 private:
  void read_member(const char* name, const std::function<void(const Json&)>& read) const {
    const std::string_view view = members_.find(name);
    const Json json = text_.parse(view);
    if (!json.is_null()) read_at(text_, view, fmt::format("'{}'", name), [&] { read(json); });
  }

  void read_header() {
    read_member("device_name", [&](const Json& name) { name.get_to(set_.device_name); });
    read_member("kernel_name", [&](const Json& name) { name.get_to(set_.function); });
    read_member("problem_size", [&](const Json& size) { set_.sizes = settings_from(size); });
    read_member("objective", [&](const Json& objective) {
      if (objective.empty()) return;
      const Json& first = objective.is_array() ? objective.at(0) : objective;
      if (first != "time") first.get_to(set_.stated_objective);
    });
    if (members_.find("tune_params_keys").empty()) {
      text_.fail({}, "it has a 'cache', but no 'tune_params_keys' to name the parameters");
    }
    read_member("tune_params_keys", [&](const Json& names) {
      names.get_to(set_.names);
      parameters_ = {set_.names.begin(), set_.names.end()};
      if (parameters_.size() < set_.names.size()) throw BadMember("names a parameter twice");
    });
    read_member("tune_params", [&](const Json& lists) {
      for (const std::string& name : set_.names)
        set_.values.push_back(settings_from(lists.value(name, Json())));
    });
  }

  void read_entries() {
    set_.records.clear();
    SetBuilder builder(set_);
    for (const JsonParts::Part& part : entries_.whole) {
      read_at(text_, part.text, "this entry", [&] {
        Json entry = text_.parse(part.text);
        Record record;
        record.point = builder.admit(config_from(entry, set_));
        read_measurements(entry, record);
        builder.add(std::move(record), SetBuilder::Repeats::replace);
      });
    }
  }

  void read_measurements(Json& entry, Record& record) {
    Json extras = Json::object();
    std::optional<Status> own_status;
    for (auto& [name, value] : entry.get_ref<Json::object_t&>()) {
      if (parameters_.contains(name)) continue;
      if (const auto status = status_of_error(value)) {
        record.status = *status;
        record.error_name = value;
      } else if (name == set_.objective) {
        record.score = number_from(value);
        any_timed_ = any_timed_ || record.score;
      } else if (name == "__error__") {
        record.status = Status::launch_error;
        record.message = value.is_string() ? value.get<std::string>() : to_line(value);
      } else if (name == "warptune_status") {
        own_status = status_named(value.get<std::string>());
      } else if (!read_common_member(name, value, record)) {
        extras[name] = std::move(value);
      }
    }
    if (set_.objective == "time" && record.score >= time_of_old_failures) record.score.reset();
    record.foreign = !own_status;
    if (own_status && record.status != Status::ok) record.status = *own_status;
    if (!extras.empty()) record.extras = to_line(extras);
  }

  static bool read_common_member(const std::string& name, const Json& value, Record& record) {
    if (name == "times") {
      record.samples_ms = numbers_from(value);
    } else if (name == "compile_time") {
      record.compile_ms = number_from(value).value_or(0);
    } else if (name == "verification_time") {
      record.verify_ms = number_from(value).value_or(0);
    } else if (name == "benchmark_time") {
      record.sampling_ms = number_from(value).value_or(0);
    } else if (name == "timestamp" && value.is_string()) {
      record.timestamp = value;
    } else if (name == "warptune_message" && value.is_string()) {
      record.message = value;
    } else {
      return false;
    }
    return true;
  }

  const JsonText& text_;
  const JsonParts& members_;
  JsonParts entries_;
  ResultSet set_;
  std::set<std::string> parameters_;
  bool any_timed_ = false;
};

Json cache_file_header(const ResultSet& set, const Coverage& journals) {
  Json own = own_member(set);
  if (!journals.empty()) own["journals"] = journals;
  return {{"device_name", set.device_name},
          {"kernel_name", set.function},
          {"problem_size", set.sizes},
          {"tune_params_keys", set.names},
          {"tune_params", value_lists_json(set)},
          {"objective", set.stated_objective.empty() ? set.objective : set.stated_objective},
          {"warptune", own}};
}

Json cache_file_entry(const ResultSet& set, const Record& record) {
  Json entry = config_json(set, record.point);
  entry[set.objective] = record.score ? Json(*record.score) : Json(error_name_of(record));
  if (!record.samples_ms.empty()) entry["times"] = record.samples_ms;
  entry["compile_time"] = record.compile_ms;
  entry["verification_time"] = record.verify_ms;
  entry["benchmark_time"] = record.sampling_ms;
  if (!record.timestamp.empty()) entry["timestamp"] = record.timestamp;
  // Kernel Tuner has no name for a wrong result or a timeout, so the true status goes beside it.
  // In warptune's own file, it also tells its entries from those that Kernel Tuner appends.
  if (set.run_identity ? !record.foreign : record.status > Status::launch_error)
    entry["warptune_status"] = name_of(record.status);
  if (!record.message.empty()) entry["warptune_message"] = record.message;
  if (!record.extras.empty()) entry.update(Json::parse(record.extras));
  if (!record.score) {
    // Version 1.4 looks for the one, and those before it for the objective's.
    entry["__error__"] = error_name_of(record);
    if (!set.stated_objective.empty()) entry[set.stated_objective] = error_name_of(record);
  }
  return entry;
}

// Kernel Tuner's keys cannot tell ("a,b", "c") from ("a", "b,c"), nor 1 from "1". It would take one
// result for both, so such results get keys that it never looks up.
std::vector<std::string> distinct_keys(const ResultSet& set) {
  std::vector<std::string> keys;
  std::unordered_map<std::string, std::size_t> uses;
  for (const Record& record : set.records) ++uses[keys.emplace_back(set.key_of(record.point))];
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (uses[keys[i]] == 1) continue;
    keys[i] = set.config_at(set.records[i].point).key();
    while (!uses.emplace(keys[i], 1).second) keys[i] += '\'';
  }
  return keys;
}

}  // namespace

ResultSet read_kernel_tuner(const JsonText& text, const JsonParts& members) {
  return CacheFileReader(text, members).read();
}

// Kernel Tuner resumes a file by its last characters, not by parsing it. So `cache` comes last,
// the file ends in brace, newline, brace, and an empty cache stays open.
std::string write_kernel_tuner(const ResultSet& set, const Coverage& journals) {
  const Json members = cache_file_header(set, journals);
  std::string text = "{\n";
  for (const auto& [name, value] : members.get_ref<const Json::object_t&>()) {
    text += fmt::format("\"{}\": {},\n", name, to_line(value));
  }
  text += "\"cache\": {";
  const std::vector<std::string> keys = distinct_keys(set);
  for (std::size_t i = 0; i < keys.size(); ++i)
    text +=
        fmt::format("\n{}: {},", to_line(keys[i]), to_line(cache_file_entry(set, set.records[i])));
  if (set.records.empty()) return text;
  text.back() = '}';
  return text + "\n}";
}

}  // namespace warptune
