#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace warptune::init {

/// Words, and every other character alone.
using Tokens = std::vector<std::string>;
using TokenSpan = std::span<const std::string>;

Tokens tokens_in(std::string_view code);
std::string spelled(TokenSpan tokens);
bool has_token(TokenSpan tokens, std::string_view word);
/// `words` has a space before and after each.
bool is_among(const std::string& word, std::string_view words);

/// The tokens between the bracket at `open` and its partner, or the end.
TokenSpan enclosed(TokenSpan tokens, std::size_t open);
std::vector<TokenSpan> split_outside_brackets(TokenSpan tokens, std::string_view separator);

using NumberOfName = std::function<std::optional<std::int64_t>(const std::string& name)>;
/// The value of arithmetic on whole numbers, if it is that and each name has a value.
std::optional<std::int64_t> whole_number(TokenSpan tokens, const NumberOfName& number_of);
/// The same for a text, in which no name has a value.
std::optional<std::int64_t> whole_number(const std::string& text);

}  // namespace warptune::init
