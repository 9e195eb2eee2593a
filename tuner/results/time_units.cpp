#include "tuner/results/time_units.hpp"

#include <fmt/core.h>

#include "core/support/text.hpp"
#include "tuner/results/set_json.hpp"

namespace warptune {

std::optional<double> milliseconds_in(const std::string& unit) {
  // Kernel Tuner writes "miliseconds". Unicode has both a micro sign and a Greek mu.
  constexpr std::array<std::pair<const char*, double>, 10> prefixes{{{"", 1e3},
                                                                     {"m", 1},
                                                                     {"milli", 1},
                                                                     {"mili", 1},
                                                                     {"u", 1e-3},
                                                                     {"\u00b5", 1e-3},
                                                                     {"\u03bc", 1e-3},
                                                                     {"micro", 1e-3},
                                                                     {"n", 1e-6},
                                                                     {"nano", 1e-6}}};
  if (unit.empty()) return std::nullopt;
  const std::string name = lowercase(trim(unit));
  for (const auto& [prefix, milliseconds] : prefixes) {
    for (const char* second : {"s", "sec", "secs", "second", "seconds"}) {
      if (name == std::string(prefix) + second) return milliseconds;
    }
  }
  return std::nullopt;
}

double require_time_unit(const std::string& unit) {
  if (const auto milliseconds = milliseconds_in(unit)) return *milliseconds;
  throw BadMember(fmt::format("has the unknown time unit '{}'", unit));
}

}  // namespace warptune
