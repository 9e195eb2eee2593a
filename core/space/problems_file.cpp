#include "core/space/problems_file.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/space/problems.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

/// A line's fields, without their quotes. Two quotes within quotes are one.
std::vector<std::string> fields_of(std::string_view line, char separator) {
  std::vector<std::string> fields(1);
  bool is_quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && !(is_quoted && line.substr(i).starts_with("\"\""))) {
      is_quoted = !is_quoted;
    } else if (line[i] == separator && !is_quoted) {
      fields.emplace_back();
    } else {
      fields.back() += line[line[i] == '"' ? i++ : i];
    }
  }
  for (std::string& field : fields) field = std::string(trim(field));
  return fields;
}

class ProblemsReader {
 public:
  ProblemsReader(const fs::path& path, const Space& space) : path_(path), space_(space) {}

  void read_csv(const std::string& text) {
    std::vector<std::string> names;
    char separator = ',';
    std::size_t number = 0;
    for (const std::string& line : split(text, '\n')) {
      place_ = fmt::format(":{}", ++number);
      if (line.find_first_not_of(",;\t ") == std::string::npos || trim(line).starts_with('#'))
        continue;
      if (names.empty()) {
        separator = contains(line, ",") ? ',' : contains(line, ";") ? ';' : '\t';
        names = fields_of(line, separator);
        if (parse_number(names[0])) fail("the first line must name the columns, as in 'm,n'");
        for (const std::string& name : names) {
          if (!name.empty()) check_name(name);
        }
        continue;
      }
      const std::vector<std::string> fields = fields_of(line, separator);
      if (fields.size() != names.size())
        fail(fmt::format("this line has {} field(s), and the first has {}", fields.size(),
                         names.size()));
      Settings row;
      for (std::size_t i = 0; i < fields.size(); ++i) {
        // A table from pandas has a first column without a name, which numbers the rows.
        if (names[i].empty()) continue;
        if (fields[i].empty()) fail(fmt::format("'{}' has no value", names[i]));
        row.items.push_back({names[i], parse_setting_value(fields[i])});
        if (const Value& value = row.items.back().value;
            names[i] != "weight" && fields[i].ends_with(".000") && value.whole() &&
            *value.whole() > 0 && *value.whole() < 1000)
          fail(fmt::format("'{}' may be {} or {}000. Write it without the point", fields[i],
                           value.real(), value.real()));
      }
      add(std::move(row));
    }
  }

  void read_json(const std::string& text) {
    Json json;
    try {
      json = parse_stored_json(text);
    } catch (const std::exception& error) {
      fail(fmt::format("it is not valid JSON: {}", error.what()));
    }
    const Json& list = json.is_object() && json.contains("problems") ? json.at("problems") : json;
    if (!list.is_array()) fail(R"(it must hold a list of shapes, such as [{"m": 8, "n": 64}])");
    for (const Json& shape : list) {
      place_ = fmt::format(", shape {}", problems.size() + 1);
      const auto is_plain = [](const Json& value) {
        return value.is_primitive() && !value.is_null();
      };
      if (!shape.is_object() || !std::all_of(shape.begin(), shape.end(), is_plain))
        fail(
            R"(a shape must be an object with one value for each name, such as {"m": 8, "n": 64})");
      add(shape);
    }
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}{}: {}", path_.string(), place_, cause));
  }

  std::vector<WeightedProblem> problems;

 private:
  void add(Settings row) {
    if (problems.size() == most_problems)
      fail(fmt::format("over {} shapes, which is the limit", most_problems));
    WeightedProblem& added = problems.emplace_back();
    for (Setting& setting : row.items) {
      check_name(setting.name);
      if (added.problem.find(setting.name) != nullptr)
        fail(fmt::format("'{}' is named twice", setting.name));
      const auto dimension = std::ranges::find(space_.problem, setting.name, &Variable::name);
      if (dimension != space_.problem.end()) check_value(*dimension, setting.value);
      if (setting.name != "weight" || dimension != space_.problem.end()) {
        added.problem.items.push_back(std::move(setting));
        continue;
      }
      added.weight = setting.value.is_number() ? setting.value.real() : -1;
      if (!(added.weight > 0 && added.weight <= 1e18))
        fail(fmt::format("a weight must be a number above 0, not {}", setting.value.brief_repr()));
    }
    for (const Variable& dimension : space_.problem) {
      if (dimension.range && added.problem.find(dimension.name) == nullptr)
        fail(fmt::format("'{}' is missing", dimension.name));
    }
  }

  void check_name(const std::string& name) const {
    try {
      if (name != "weight") check_problem_names(space_, {{{name, {}}}});
    } catch (const InputError& error) {
      fail(error.what());
    }
  }

  void check_value(const Variable& dimension, const Value& value) const {
    const auto is_constant_number = [](const Expression& one) {
      return one.names_used().empty() && one.evaluate({}).is_number();
    };
    if (dimension.range
            ? value.whole() >= 0
            : value.is_number() || !std::ranges::all_of(dimension.values, is_constant_number))
      return;
    fail(fmt::format("'{}' must be a {}, not {}", dimension.name,
                     dimension.range ? "whole number from 0 up" : "number", value.brief_repr()));
  }

  const fs::path& path_;
  const Space& space_;
  std::string place_;
};

}  // namespace

std::vector<WeightedProblem> read_problems_file(const fs::path& path, const Space& space) {
  constexpr std::size_t largest_file = std::size_t{32} << 20;
  std::string text = read_input_file(path, largest_file, "a file of problems");
  ProblemsReader reader(path, space);
  try {
    text = normalise_text(std::move(text));
  } catch (const InputError& error) {
    reader.fail(error.what());
  }
  const bool is_json = trim(text).starts_with('[') || trim(text).starts_with('{');
  is_json ? reader.read_json(text) : reader.read_csv(text);
  if (reader.problems.empty()) throw InputError(path.string() + " lists no shape");
  return std::move(reader.problems);
}

std::vector<WeightedProblem> complete_problems(const Space& space, const DeviceInfo& device,
                                               const std::vector<WeightedProblem>& problems) {
  std::vector<WeightedProblem> complete;
  std::map<std::string, std::size_t> places;
  Bindings bindings = device_field_values(device);
  bindings.resize(space.slot_count());
  for (const auto& [given, weight] : problems) {
    for (Settings& problem : list_problems(space, device, given)) {
      for (const Variable& dimension : space.problem)
        bindings[dimension.slot] = *problem.find(dimension.name);
      if (!meets_filters(space, bindings)) continue;
      const auto [place, is_new] = places.try_emplace(problem.key(), complete.size());
      if (is_new) complete.push_back({std::move(problem), 0});
      complete[place->second].weight += weight;
    }
  }
  return complete;
}

}  // namespace warptune
