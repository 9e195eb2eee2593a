#include "tuner/tools/init/tokens.hpp"

#include <warptune/error.hpp>

#include <algorithm>

#include "core/expression/expression.hpp"
#include "core/source/lexer.hpp"

namespace warptune::init {

Tokens tokens_in(std::string_view code) {
  Tokens tokens;
  for_each_token(code, [&](std::string_view token) { tokens.emplace_back(token); });
  return tokens;
}

bool has_token(TokenSpan tokens, std::string_view word) {
  return std::ranges::find(tokens, word) != tokens.end();
}

std::string spelled(TokenSpan tokens) {
  std::string text;
  for (const std::string& token : tokens) {
    if (!text.empty() && is_word_character(text.back()) && is_word_character(token[0])) text += ' ';
    text += token;
  }
  return text;
}

TokenSpan enclosed(TokenSpan tokens, std::size_t open) {
  constexpr std::string_view pairs = "()[]{}<>";
  const char closer = pairs[pairs.find(tokens[open][0]) + 1];
  std::size_t end = open + 1;
  for (int depth = 1; end < tokens.size(); ++end) {
    if (tokens[end] == tokens[open]) ++depth;
    if (tokens[end][0] == closer && --depth == 0) break;
  }
  return tokens.subspan(open + 1, end - open - 1);
}

std::vector<TokenSpan> split_outside_brackets(TokenSpan tokens, std::string_view separator) {
  std::vector<TokenSpan> parts;
  std::size_t begin = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i] == "<" && i + 1 < tokens.size() && tokens[i + 1] == "<") {
      ++i;
    } else if (contains("([{<", tokens[i])) {
      i += enclosed(tokens, i).size() + 1;
    } else if (tokens[i] == separator) {
      parts.push_back(tokens.subspan(begin, i - begin));
      begin = i + 1;
    }
  }
  if (begin < tokens.size()) parts.push_back(tokens.subspan(begin));
  return parts;
}

bool is_among(const std::string& word, std::string_view words) {
  return contains(words, " " + word + " ");
}

std::optional<std::int64_t> whole_number(TokenSpan tokens, const NumberOfName& number_of) {
  std::string text;
  for (const std::string& token : tokens) {
    if (is_digit(token[0])) {
      text += token.substr(0, token.find_first_of("uUlL"));
    } else if (is_identifier(token)) {
      const auto number = number_of(token);
      if (!number) return std::nullopt;
      text += "(" + std::to_string(*number) + ")";
    } else if (contains("+-*/%()<>", token)) {
      text += token == "/" ? "//" : token;
    } else {
      return std::nullopt;
    }
  }
  try {
    const Value value = Expression(text, Scope()).evaluate({});
    if (!value.is_integer() || value.integer() > INT64_MAX) return std::nullopt;
    return static_cast<std::int64_t>(value.integer());
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::int64_t> whole_number(const std::string& text) {
  return whole_number(tokens_in(text), [](const std::string&) { return std::nullopt; });
}

}  // namespace warptune::init
