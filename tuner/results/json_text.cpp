#include "tuner/results/json_text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr auto unfinished = std::string_view::npos;
constexpr int deepest_json = 64;
// Objects keep their order, so looking a member up takes time in proportion to their size.
constexpr std::size_t most_members = 10'000;

void skip_spaces(std::string_view& text) {
  while (!text.empty() && is_space(text[0])) text.remove_prefix(1);
}

std::size_t end_of_string(std::string_view text, std::size_t quote) {
  for (std::size_t i = quote + 1; i < text.size(); ++i) {
    if (text[i] == '"') return i + 1;
    if (text[i] == '\\') ++i;
  }
  return unfinished;
}

// Leaves `strict` empty where nothing needs replacing. Returns the members at all depths.
std::size_t replace_non_finite(std::string_view text, std::string& strict) {
  std::size_t members = 0;
  std::size_t copied = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') i = std::min(end_of_string(text, i), text.size()) - 1;
    if (text[i] == ':') ++members;
    if (text[i] != 'N' && text[i] != 'I') continue;
    const std::string_view token = text[i] == 'N' ? "NaN" : "Infinity";
    if (!text.substr(i).starts_with(token)) continue;
    strict += text.substr(copied, i - copied - (i > copied && text[i - 1] == '-' ? 1 : 0));
    strict += "null";
    copied = i + token.size();
    i = copied - 1;
  }
  if (copied > 0) strict += text.substr(copied);
  return members;
}

}  // namespace

std::string_view JsonParts::find(std::string_view key) const {
  const auto found = std::ranges::find(whole, key, &Part::key);
  if (found != whole.end()) return found->text;
  return cut.key == key ? cut.text : std::string_view();
}

std::size_t JsonText::length_of_value(std::string_view text) const {
  if (text.empty()) return unfinished;
  if (text[0] == '"') return end_of_string(text, 0);
  if (text[0] != '{' && text[0] != '[') return text.find_first_of(",]} \t\n");
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      i = std::min(end_of_string(text, i), text.size()) - 1;
    } else if (c == '{' || c == '[') {
      if (++depth > deepest_json)
        fail(text.substr(i), fmt::format("values nest over {} deep", deepest_json));
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return i + 1;
    }
  }
  return unfinished;
}

JsonParts JsonText::split(std::string_view value, char opener, std::string_view what) const {
  const bool is_object = opener == '{';
  const char closer = is_object ? '}' : ']';
  skip_spaces(value);
  if (!value.starts_with(opener)) {
    fail(value, fmt::format("{} must be a JSON {}", what, is_object ? "object" : "array"));
  }
  value.remove_prefix(1);
  JsonParts parts;
  // Takes one name or value. False where the text ends first.
  const auto take = [&](std::string_view& taken) {
    skip_spaces(value);
    const std::size_t length = length_of_value(value);
    if (length == 0) fail(value, "a value is missing here");
    taken = value.substr(0, length);
    value.remove_prefix(taken.size());
    skip_spaces(value);
    return length != unfinished;
  };
  for (skip_spaces(value); !value.empty() && value[0] != closer; skip_spaces(value)) {
    if (is_object) {
      if (value[0] != '"') fail(value, "a name in double quotes must follow here");
      if (!take(parts.cut.text) || value.empty()) return parts;
      if (value[0] != ':') fail(value, "a colon must follow here");
      value.remove_prefix(1);
      parts.cut.key = parts.cut.text.substr(1, parts.cut.text.size() - 2);
    }
    if (!take(parts.cut.text)) return parts;
    parts.whole.push_back(parts.cut);
    parts.cut = {};
    if (value.starts_with(',')) {
      value.remove_prefix(1);
    } else if (!value.empty() && value[0] != closer) {
      fail(value, fmt::format("a comma or '{}' must come before this", closer));
    }
  }
  parts.closed = !value.empty();
  if (parts.closed) parts.rest = trim(value.substr(1));
  return parts;
}

Json JsonText::parse(std::string_view value) const {
  if (value.empty()) return {};
  std::string strict;
  if (replace_non_finite(value, strict) > most_members) {
    fail(value, fmt::format("this value has over {} members", most_members));
  }
  try {
    return Json::parse(strict.empty() ? value : strict);
  } catch (const Json::parse_error& error) {
    const std::string_view cause = error.what();
    fail(value.substr(std::min(error.byte, value.size()) - 1),
         fmt::format("this is not valid JSON{}", cause.substr(cause.find(": ")).substr(0, 160)));
  } catch (const Json::out_of_range&) {
    fail(value, "a number here is too large");
  }
}

std::string JsonText::place_of(std::string_view view) const {
  if (view.data() == nullptr) return name_;
  return fmt::format("{}:{}", name_, 1 + std::count(text_.data(), view.data(), '\n'));
}

void JsonText::fail(std::string_view view, std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place_of(view), cause));
}

}  // namespace warptune
