#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/expression/value.hpp"
#include "core/support/json.hpp"

namespace warptune {

struct Setting {
  std::string name;
  Value value;
};

/// Named values: a configuration, or a problem. Their order is for display alone.
struct Settings {
  std::vector<Setting> items;

  [[nodiscard]] const Value* find(std::string_view name) const;
  /// Equal for equal settings in any order.
  [[nodiscard]] std::string key() const;
  /// "block_size=128 layout=padded".
  [[nodiscard]] std::string describe() const;
};

/// A value as people type it in YAML or on a command line: a boolean, a number, or else text.
/// 1e6 is the integer 1000000, and a decimal point makes a float.
Value parse_setting_value(std::string_view text);
/// The same for a value that no compiler sees, where 1.5e6 is an integer too.
Value parse_size_value(std::string_view text);

void to_json(Json& json, const Value& value);
void from_json(const Json& json, Value& value);
void to_json(Json& json, const Settings& settings);
void from_json(const Json& json, Settings& settings);

}  // namespace warptune
