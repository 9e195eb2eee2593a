#include "core/source/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

namespace warptune {
namespace {

constexpr auto npos = std::string_view::npos;

std::size_t end_of_literal(std::string_view text, std::size_t quote) {
  for (std::size_t i = quote + 1; i < text.size(); ++i) {
    if (text[i] == text[quote]) return i + 1;
    if (text[i] == '\n') return i;
    if (text[i] == '\\') ++i;
  }
  return text.size();
}

/// Of R"tag(...)tag", or nothing where the quote opens no such literal.
std::optional<std::size_t> end_of_raw_literal(std::string_view text, std::size_t quote) {
  constexpr std::array<std::string_view, 5> prefixes{"R", "LR", "uR", "UR", "u8R"};
  constexpr std::size_t longest_tag = 16;
  std::size_t word = quote;
  while (word > 0 && is_word_character(text[word - 1])) --word;
  const std::size_t tag_length = text.substr(quote + 1, longest_tag + 1).find('(');
  if (std::ranges::count(prefixes, text.substr(word, quote - word)) == 0 || tag_length == npos)
    return std::nullopt;
  const std::string closing = fmt::format("){}\"", text.substr(quote + 1, tag_length));
  const std::size_t at = text.find(closing, quote + 1 + tag_length);
  return at == npos ? text.size() : at + closing.size();
}

}  // namespace

std::string blank_comments_and_literals(std::string text) {
  for (std::size_t i = 0; i < text.size();) {
    std::size_t begin = i;
    std::size_t end = i + 1;
    if (text.compare(i, 2, "//") == 0) {
      end = std::min(text.find('\n', i), text.size());
    } else if (text.compare(i, 2, "/*") == 0) {
      end = std::min(text.find("*/", i + 2), text.size() - 2) + 2;
    } else {
      const bool digit_separator = i > 0 && is_word_character(text[i - 1]);
      if (const auto raw_end = text[i] == '"' ? end_of_raw_literal(text, i) : std::nullopt) {
        end = *raw_end;
      } else if (text[i] == '"' || (text[i] == '\'' && !digit_separator)) {
        end = end_of_literal(text, i);
      }
      ++begin;
    }
    for (; begin < end; ++begin) {
      if (text[begin] != '\n') text[begin] = ' ';
    }
    i = end;
  }
  return text;
}

std::size_t end_of_joined_line(std::string_view code, std::size_t from) {
  std::size_t end = code.find('\n', from);
  while (end != npos && end > 0 && code[end - 1] == '\\') end = code.find('\n', end + 1);
  return std::min(end, code.size());
}

void for_each_line(std::string_view text, std::string_view code, Lines kind,
                   const std::function<void(const SourceLine&)>& visit) {
  for (std::size_t begin = 0, end = 0; begin < code.size(); begin = end + 1) {
    end = kind == Lines::logical ? end_of_joined_line(code, begin)
                                 : std::min(code.find('\n', begin), code.size());
    SourceLine line{text.substr(begin, end - begin), code.substr(begin, end - begin)};
    if (line.is_directive()) {
      line.keyword = first_word(line.code);
      line.subject = first_word(after(line.code, line.keyword));
    }
    visit(line);
  }
}

}  // namespace warptune
