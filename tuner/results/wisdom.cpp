#include "tuner/results/wisdom.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <deque>
#include <set>

#include "core/support/text.hpp"
#include "tuner/results/set_json.hpp"

namespace warptune {
namespace {

/// Sorts records into one set for each device and problem size.
class WinnerSets {
 public:
  explicit WinnerSets(ResultSet pattern) : pattern_(std::move(pattern)) {
    pattern_.winners_only = true;
  }

  [[nodiscard]] const ResultSet& pattern() const { return pattern_; }

  void add(const std::string& device, const Value::List& sizes, const Value::List& config,
           Record record) {
    const std::string key = Value(Value::List{device, sizes}).repr();
    auto builder = builders_.find(key);
    if (builder == builders_.end()) {
      ResultSet& set = sets_.emplace_back(pattern_);
      set.device_name = device;
      set.sizes = sizes;
      builder = builders_.emplace(key, SetBuilder(set)).first;
    }
    record.point = builder->second.admit(config);
    builder->second.add(std::move(record), SetBuilder::Repeats::ignore);
  }

  std::vector<ResultSet> finish(const std::vector<std::string>& warnings) {
    if (sets_.empty()) {
      throw InputError(fmt::format("{} holds no result{}", pattern_.origin,
                                   warnings.empty() ? "" : ". " + warnings[0]));
    }
    sets_[0].warnings = warnings;
    return {std::make_move_iterator(sets_.begin()), std::make_move_iterator(sets_.end())};
  }

 private:
  ResultSet pattern_;
  std::deque<ResultSet> sets_;
  std::map<std::string, SetBuilder> builders_;
};

ResultSet winners_pattern(const JsonText& text, const JsonParts& header, const char* name_key) {
  ResultSet pattern;
  pattern.origin = text.name();
  read_at(text, text.all(), "the header", [&] {
    text.parse(header.find(name_key)).get_to(pattern.function);
    text.parse(header.find("tunable_parameters")).get_to(pattern.names);
    if (std::set(pattern.names.begin(), pattern.names.end()).size() < pattern.names.size())
      throw BadMember("names a parameter twice");
    const Json objective = text.parse(header.find("objective"));
    if (!objective.is_null()) objective.get_to(pattern.objective);
    pattern.maximise = text.parse(header.find("objective_higher_is_better")) == true;
  });
  return pattern;
}

void read_wisdom_line(const Json& line, WinnerSets& sets) {
  const Value::List config = settings_from(line.at("config"));
  if (config.size() != sets.pattern().names.size()) {
    throw BadMember(
        fmt::format("has {} values for {} parameters", config.size(), sets.pattern().names.size()));
  }
  Value::List sizes = settings_from(line.at("problem_size"));
  while (sizes.size() > 1 && sizes.back() == Value(1)) sizes.pop_back();
  const Json& environment = line.at("environment");
  Record record;
  record.score = line.at(sets.pattern().objective).get<double>();
  record.timestamp = environment.value("date", "");
  record.extras = to_line({{"environment", environment}});
  sets.add(environment.at("device_name"), sizes, config, std::move(record));
}

Value::List three_axes(const ResultSet& set) {
  Value::List sizes = set.sizes;
  const auto is_count = [](const Value& size) { return size.is_integer() && size.integer() >= 0; };
  if (sizes.size() > 3 || !std::ranges::all_of(sizes, is_count)) {
    throw InputError(fmt::format("wisdom takes a problem of up to three whole numbers, unlike {}",
                                 set.describe()));
  }
  sizes.resize(3, 1);
  return sizes;
}

Json wisdom_line(const ResultSet& set, const Record& record,
                 const std::vector<std::string>& names) {
  const Json config = config_json(set, record.point);
  Json values = Json::array();
  for (const std::string& name : names) values.push_back(config.at(name));
  Json environment;
  if (!record.extras.empty()) environment = Json::parse(record.extras)["environment"];
  if (!environment.is_object()) environment = Json::object();
  environment["device_name"] = set.device_name;
  if (!record.timestamp.empty()) environment["date"] = record.timestamp;
  if (set.run_identity && set.run_identity->device.compute_capability != 0) {
    environment["compute_capability"] = set.run_identity->device.compute_capability;
  }
  return {{"config", values},
          {"problem_size", three_axes(set)},
          {set.objective, *record.score},
          {"environment", environment}};
}

void check_one_kernel(const ResultSet& first, const ResultSet& set) {
  if (set.title() != first.title() || set.objective != first.objective ||
      !std::ranges::is_permutation(set.names, first.names)) {
    throw InputError(fmt::format(
        "a wisdom file holds one kernel with one set of parameters, but {} ({}) and {} ({}) "
        "differ. Choose with --space or --device, or name a folder with --output.",
        first.title(), join(first.names, ", "), set.title(), join(set.names, ", ")));
  }
  if (set.maximise) {
    throw InputError(fmt::format("Kernel Launcher minimises, but {} is ranked by the highest '{}'",
                                 set.origin, set.objective));
  }
  if (set.title().empty()) {
    throw InputError(
        fmt::format("wisdom needs the kernel's name, which {} lacks. Import it with --space first.",
                    set.origin));
  }
}

}  // namespace

std::vector<ResultSet> read_wisdom(const JsonText& text, const JsonParts& header) {
  if (const Json version = text.parse(header.find("version")); version != "1.0") {
    text.fail(text.all(),
              fmt::format("this is wisdom of version {}, not \"1.0\"", to_line(version)));
  }
  WinnerSets sets(winners_pattern(text, header, "key"));
  constexpr std::size_t most_warnings = 100;
  std::vector<std::string> warnings;
  for (std::string_view rest = header.rest; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size() - 1);
    const std::string_view line = trim(rest.substr(0, end + 1));
    rest.remove_prefix(end + 1);
    if (line.empty() || line.starts_with('#') || line.starts_with("//")) continue;
    try {
      if (!text.split(line, '{', "a record").closed) text.fail(line, "this record is cut short");
      read_at(text, line, "this record", [&] { read_wisdom_line(text.parse(line), sets); });
    } catch (const InputError& error) {
      if (warnings.size() == most_warnings) throw;
      warnings.push_back(fmt::format("{}; it is left out", error.what()));
    }
  }
  return sets.finish(warnings);
}

std::vector<ResultSet> read_stored_results(const JsonText& text, const JsonParts& members) {
  WinnerSets sets(winners_pattern(text, members, "kernel_name"));
  for (const JsonParts::Part& part : text.split(members.find("data"), '[', "'data'").whole) {
    read_at(text, part.text, "this record", [&] {
      const Json item = text.parse(part.text);
      Value::List sizes;
      for (const std::string& axis : split(item.at("problem_size").get<std::string>(), 'x'))
        sizes.push_back(parse_setting_value(axis));
      Record record;
      record.score = number_from(item.at(sets.pattern().objective));
      sets.add(item.at("device_name"), sizes,
               config_from(item.at("tunable_parameters"), sets.pattern()), std::move(record));
    });
  }
  if (!members.closed) return sets.finish({text.name() + " is cut short"});
  return sets.finish({});
}

std::string write_wisdom(std::span<const ResultSet> sets) {
  const ResultSet& first = sets[0];
  std::string text = to_line({{"version", "1.0"},
                              {"objective", first.objective},
                              {"tunable_parameters", first.names},
                              {"key", first.title()}}) +
                     '\n';
  std::map<std::string, const ResultSet*> written;
  for (const ResultSet& set : sets) {
    check_one_kernel(first, set);
    const auto [other, is_new] =
        written.emplace(Value(Value::List{set.device_name, three_axes(set)}).repr(), &set);
    if (!is_new) {
      throw InputError(fmt::format(
          "wisdom knows a device's name and the problem's whole numbers alone, so it cannot tell "
          "{} from {}. Choose with --device or --problem.",
          other->second->origin, set.origin));
    }
    std::vector<const Record*> best = set.ranked();
    if (best.empty()) continue;
    // Kernel Launcher takes the lowest time, which must not be one that the space has ruled out.
    std::erase_if(best, [lowest = *best[0]->score](const Record* r) { return *r->score < lowest; });
    constexpr std::size_t kept_by_kernel_launcher = 5;
    if (!set.winners_only) best.resize(std::min(best.size(), kept_by_kernel_launcher));
    for (const Record* record : best)
      text += to_line(wisdom_line(set, *record, first.names)) + '\n';
  }
  return text;
}

std::string wisdom_file_name(const ResultSet& set) {
  std::string name = set.title();
  std::ranges::replace_if(
      name, [](char c) { return !is_word_character(c) && c != '-' && c != '.'; }, '_');
  return name + ".wisdom";
}

}  // namespace warptune
