#include "core/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace warptune {
namespace {

// Insertions, deletions, replacements and swaps of neighbours each cost one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t replace = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) result += separator;
    result += parts[i];
  }
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    (replaced += text.substr(0, at)) += to;
    text.remove_prefix(at + from.size());
  }
  return replaced += text;
}

bool contains(std::string_view text, std::string_view part) {
  // Unlike find(), this takes linear time whatever the texts are.
  return part.empty() ||
         (!text.empty() && ::memmem(text.data(), text.size(), part.data(), part.size()) != nullptr);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text.front()) && std::ranges::all_of(text, is_word_character);
}

std::string excerpt(std::string_view text, std::size_t longest) {
  if (text.size() <= longest) return std::string(text);
  std::size_t end = longest;
  while (end > 0 && !starts_character(text[end])) --end;
  return std::string(text.substr(0, end)) + "...";
}

std::string suggest(std::string_view typed, const std::vector<std::string>& choices) {
  constexpr std::size_t longest_compared = 64;
  const std::string wanted = lowercase(typed.substr(0, longest_compared));
  const std::string* nearest = nullptr;
  std::size_t least = std::numeric_limits<std::size_t>::max();
  for (const std::string& choice : choices) {
    const std::string offered = lowercase(choice.substr(0, longest_compared));
    const std::size_t distance = edit_distance(wanted, offered);
    const bool abbreviated = wanted.size() >= 3 && offered.size() >= 3 &&
                             (contains(offered, wanted) || contains(wanted, offered));
    if (distance < least && (abbreviated || distance <= (wanted.size() + 2) / 3)) {
      least = distance;
      nearest = &choice;
    }
  }
  if (nearest != nullptr) return fmt::format("Did you mean '{}'?", excerpt(*nearest));
  if (choices.empty()) return {};
  constexpr std::size_t most_listed = 24;
  std::vector<std::string> listed;
  for (std::size_t i = 0; i < std::min(choices.size(), most_listed); ++i)
    listed.push_back(excerpt(choices[i]));
  if (choices.size() > most_listed) listed.emplace_back("...");
  return fmt::format("Choose from: {}.", join(listed, ", "));
}

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](char c) { return is_word_character(c) || contains("-=+,./:", {&c, 1}); };
  return std::ranges::all_of(word, is_plain) ? word : "'" + replace_all(word, "'", "'\\''") + "'";
}

std::string slug(std::string_view text) {
  constexpr std::size_t longest = 96;
  std::string result;
  for (const char c : text.substr(0, longest)) {
    if (is_word_character(c)) {
      result += c;
    } else if (!result.empty() && result.back() != '-') {
      result += '-';
    }
  }
  if (result.ends_with('-')) result.pop_back();
  return result.empty() ? "unnamed" : result;
}

std::string format_duration(double milliseconds) {
  const auto with_unit = [](double number, std::string_view unit) {
    int decimals = 1;
    if (number < 100) decimals = number < 10 ? 3 : 2;
    return fmt::format("{:.{}f} {}", number, decimals, unit);
  };
  if (milliseconds < 1) return with_unit(milliseconds * 1e3, "us");
  if (milliseconds < 1e3) return with_unit(milliseconds, "ms");
  return with_unit(milliseconds / 1e3, "s");
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.4g} {}", bytes, units[unit]);
}

}  // namespace warptune
