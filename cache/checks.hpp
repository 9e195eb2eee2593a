#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/support/json.hpp"

namespace warptune {

/// The names of the checks, which are cache format. docs/verifying.md says what each one does.
namespace check {
inline constexpr const char* quick = "quick";
inline constexpr const char* first_contents = "first_contents";
inline constexpr const char* unwritten = "unwritten";
inline constexpr const char* second_draw = "second_draw";
inline constexpr const char* negative_inputs = "negative_inputs";
/// Named only where they are left out of a draw that has negative floats.
inline constexpr const char* negative_integers = "negative_integers";
inline constexpr const char* nearby_sizes = "nearby_sizes";
/// In its place, where no reference can run at any of them.
inline constexpr const char* nearby_alone = "nearby_sizes_alone";
inline constexpr const char* sanitizer = "sanitizer";
}  // namespace check

/// What the strict checks found of a finalist. It is empty for one that has not had them.
struct Checks {
  std::vector<std::string> passed;
  /// Why a check could not be made, by its name.
  std::map<std::string, std::string> not_made;
  /// Such as "fails at n=1001: ...". The finalist is then right for its own problem, but is not
  /// lent to one that differs in any of the dimensions.
  std::string nearby_failure;
  std::vector<std::string> failing_dimensions;
  /// The constraints on the problem that chose the nearby sizes, as they were written. Where one
  /// does not hold, the finalist was never tried.
  std::vector<std::string> nearby_constraints;
  /// A digest of what chose the checks and is no part of the conditions. While it stays the same
  /// they are not made again. Empty where the machine kept one from being made.
  std::string plan;

  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] bool has_passed(std::string_view name) const;
};

/// With the quick check first, which every result of a `verified` run has passed.
std::vector<std::string> checks_passed(const Checks& checks, bool verified);
/// A line that lists those, and then one for each check that was not made or not passed.
std::vector<std::string> describe_checks(const Checks& checks, bool verified);

void to_json(Json& json, const Checks& checks);
void from_json(const Json& json, Checks& checks);

}  // namespace warptune
