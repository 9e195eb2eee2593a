#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warptune {

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::vector<std::string> split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
constexpr bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}
/// Whether this byte of UTF-8 is the first of its character.
constexpr bool starts_character(char c) {
  return (c & 0xC0) != 0x80;
}
bool is_identifier(std::string_view text);

/// How much of a text a message quotes.
constexpr std::size_t longest_excerpt = 80;
/// The text, or its start and "..." where it is longer than `longest` bytes.
std::string excerpt(std::string_view text, std::size_t longest = longest_excerpt);

/// "Did you mean 'x'?" when a choice is close to `typed`, else the list of choices.
std::string suggest(std::string_view typed, const std::vector<std::string>& choices);

/// In quotes only where a shell needs them.
std::string quoted_for_shell(const std::string& word);

/// A file name that cannot lead out of its folder. Different texts may share one.
std::string slug(std::string_view text);

/// Milliseconds in the unit that suits them, such as "3.81 us".
std::string format_duration(double milliseconds);
std::string format_bytes(double bytes);

}  // namespace warptune
