#pragma once

#include <functional>

#include "tuner/results/json_text.hpp"
#include "tuner/results/result_set.hpp"

// What the JSON formats have in common.
namespace warptune {

/// Thrown without a place, which read_at() then adds.
class BadMember : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs `read`, and reports a member of the wrong kind as a mistake in `what`, at `view`.
void read_at(const JsonText& text, std::string_view view, std::string_view what,
             const std::function<void()>& read);

/// Python's None becomes the text "None", which has the same key.
Value setting_from(const Json& json);
/// A list's items. A lone value is a list of one, and null a list of none.
Value::List settings_from(const Json& json);
/// The values of the set's parameters, from an object that may hold more.
Value::List config_from(const Json& object, const ResultSet& set);
Json config_json(const ResultSet& set, const Point& point);
/// Each parameter's name with the list of its values.
Json value_lists_json(const ResultSet& set);

/// A number in quotes counts.
std::optional<double> number_from(const Json& json);
/// The numbers in an array, or none.
std::vector<double> numbers_from(const Json& json);

/// For a source without times. It does not say which way is better, so the name must.
void rank_by_stated_objective(ResultSet& set);

/// The member `warptune`: all that the set holds and other tuners' formats have no place for.
Json own_member(const ResultSet& set);
/// Call it once the records are read. Throws NewerFormat.
void read_own_member(const Json& own, ResultSet& set);

/// Kernel Tuner's name for the record's failure.
std::string error_name_of(const Record& record);

}  // namespace warptune
