#include "core/space/settings.hpp"

#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune {

const Value* Settings::find(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Setting::name);
  return found == items.end() ? nullptr : &found->value;
}

std::string Settings::key() const {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& [name, value] : items) parts.push_back(name + "=" + value.repr());
  std::ranges::sort(parts);
  return join(parts, ",");
}

std::string Settings::describe() const {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto& [name, value] : items) parts.push_back(name + "=" + value.str());
  return join(parts, " ");
}

Value parse_setting_value(std::string_view text) {
  const Value size = parse_size_value(text);
  return size.is_number() && contains(text, ".") ? Value(size.real()) : size;
}

Value parse_size_value(std::string_view text) {
  const std::string lower = lowercase(text);
  if (lower == "true" || lower == "false") return lower == "true";
  const auto number = parse_number(text);
  if (!number) return std::string(text);
  const auto whole = number->whole();
  const bool is_count = whole && contains(lower, "e") && *whole > 1 && *whole < (Integer{1} << 53);
  return is_count ? Value(*whole) : *number;
}

void to_json(Json& json, const Value& value) {
  switch (value.kind()) {
    case Value::Kind::boolean: json = value.truth(); break;
    case Value::Kind::real: json = value.real(); break;
    case Value::Kind::text: json = value.text(); break;
    case Value::Kind::list: json = value.list(); break;
    case Value::Kind::integer:
      json = value.integer() < 0 ? Json(static_cast<std::int64_t>(value.integer()))
                                 : Json(static_cast<std::uint64_t>(value.integer()));
  }
}

void from_json(const Json& json, Value& value) {
  if (json.is_boolean()) {
    value = json.get<bool>();
  } else if (json.is_number_unsigned()) {
    value = json.get<std::uint64_t>();
  } else if (json.is_number_integer()) {
    value = json.get<std::int64_t>();
  } else if (json.is_number()) {
    value = json.get<double>();
  } else {
    value = json.get<std::string>();
  }
}

void to_json(Json& json, const Settings& settings) {
  json = Json::object();
  for (const auto& [name, value] : settings.items) to_json(json[name], value);
}

void from_json(const Json& json, Settings& settings) {
  settings.items.clear();
  for (const auto& [name, value] : json.get_ref<const Json::object_t&>()) {
    settings.items.push_back({name, {}});
    from_json(value, settings.items.back().value);
  }
}

}  // namespace warptune
