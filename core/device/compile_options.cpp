#include "core/device/compile_options.hpp"

#include <algorithm>
#include <utility>

#include "core/support/text.hpp"

namespace warptune {
namespace {

bool is_macro_with_value(std::string_view word) {
  return (word.starts_with("-D") || word.starts_with("--define-macro=")) &&
         contains(word.substr(word.starts_with("-D") ? 0 : word.find('=') + 1), "=");
}

// A minus sign in a macro's value is none.
bool starts_option(std::string_view text) {
  return text.size() > 1 && text[0] == '-' &&
         (text[1] == '-' || (is_word_character(text[1]) && !is_digit(text[1])));
}

void split_item(std::string_view item, std::vector<std::string>& words) {
  std::string word;
  char quote = 0;
  const auto in_macro_value = [&] {
    const bool follows_flag =
        !words.empty() && (words.back() == "-D" || words.back() == "--define-macro");
    return follows_flag ? contains(word, "=") : is_macro_with_value(word);
  };
  for (std::size_t i = 0; i < item.size(); ++i) {
    const char c = item[i];
    if (quote != 0 ? c == quote : (c == '"' || c == '\'') && !in_macro_value()) {
      quote = quote != 0 ? '\0' : c;
    } else if (quote != 0 || !is_space(c) ||
               (in_macro_value() && !starts_option(trim(item.substr(i))))) {
      word += c;
    } else if (!word.empty()) {
      words.push_back(std::exchange(word, {}));
    }
  }
  if (!word.empty()) words.push_back(word);
}

// What follows one of these belongs to another program, whatever it looks like.
bool forwards_next_word(std::string_view word) {
  return (word.starts_with("-X") || word.ends_with("-options")) && !contains(word, "=");
}

}  // namespace

std::vector<std::string> option_words(const std::vector<std::string>& items) {
  std::vector<std::string> words;
  for (const std::string& item : items) split_item(trim(item), words);
  return words;
}

std::vector<std::string> take_option(std::vector<std::string>& words,
                                     std::initializer_list<std::string_view> names) {
  std::vector<std::string> values;
  std::vector<std::string> others;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const bool has_next = i + 1 < words.size();
    const auto* name = std::ranges::find_if(names, [&](std::string_view known) {
      return word.starts_with(known) &&
             (word == known ? has_next
                            : word[known.size()] == '=' || known == "-I" || known == "-D");
    });
    if (name == names.end()) {
      others.push_back(words[i]);
      if (has_next && forwards_next_word(word)) others.push_back(words[++i]);
    } else if (word == *name) {
      values.push_back(words[++i]);
    } else {
      values.emplace_back(word.substr(name->size() + (word[name->size()] == '=' ? 1 : 0)));
    }
  }
  words = std::move(others);
  return values;
}

std::vector<std::string> take_pre_includes(std::vector<std::string>& words) {
  std::vector<std::string> headers;
  for (const std::string& list : take_option(words, {"-include", "--pre-include"})) {
    for (const std::string& header : split(list, ',')) headers.push_back(header);
  }
  return headers;
}

std::string option_item(const std::string& word) {
  return contains(word, " ") && !is_macro_with_value(word) ? '"' + word + '"' : word;
}

}  // namespace warptune
