#include "cache/checks.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune {

bool Checks::is_empty() const {
  return passed.empty() && not_made.empty() && nearby_failure.empty() && plan.empty();
}

bool Checks::has_passed(std::string_view name) const {
  return std::ranges::count(passed, name) > 0;
}

std::vector<std::string> checks_passed(const Checks& checks, bool verified) {
  std::vector<std::string> names = checks.passed;
  if (verified) names.insert(names.begin(), check::quick);
  return names;
}

std::vector<std::string> describe_checks(const Checks& checks, bool verified) {
  std::vector<std::string> lines{join(checks_passed(checks, verified), ", ")};
  if (!verified) {
    lines[0] += fmt::format("{}not verified: its outputs were compared with nothing",
                            lines[0].empty() ? "" : "; ");
  }
  for (const auto& [name, cause] : checks.not_made)
    lines.push_back(fmt::format("not {}: {}", name, cause));
  if (!checks.nearby_failure.empty()) {
    lines.push_back(fmt::format("not lent to another {}: it {}",
                                join(checks.failing_dimensions, " or "), checks.nearby_failure));
  }
  return lines;
}

void to_json(Json& json, const Checks& checks) {
  json = {{"passed", checks.passed}, {"plan", checks.plan}};
  if (!checks.not_made.empty()) json["not_made"] = checks.not_made;
  if (!checks.nearby_constraints.empty()) json["nearby_constraints"] = checks.nearby_constraints;
  if (checks.nearby_failure.empty()) return;
  json["nearby_failure"] = checks.nearby_failure;
  json["failing_dimensions"] = checks.failing_dimensions;
}

void from_json(const Json& json, Checks& checks) {
  json.at("passed").get_to(checks.passed);
  json.at("plan").get_to(checks.plan);
  if (json.contains("not_made")) json.at("not_made").get_to(checks.not_made);
  if (json.contains("nearby_constraints"))
    json.at("nearby_constraints").get_to(checks.nearby_constraints);
  if (!json.contains("nearby_failure")) return;
  json.at("nearby_failure").get_to(checks.nearby_failure);
  json.at("failing_dimensions").get_to(checks.failing_dimensions);
}

}  // namespace warptune
