// A Problem's items as words: a heading, the name, and then the number or the text.

#include <algorithm>
#include <bit>
#include <cstring>

#include "launcher/access.hpp"

namespace warptune {
namespace {

/// What Problem::heading() packs.
struct Heading {
  /// A Number's kind, or `text_kind`.
  std::uint64_t kind : 8;
  std::uint64_t name_size : 24;
  std::uint64_t value_size : 32;
};
constexpr std::uint8_t text_kind = 0xFF;
constexpr std::size_t longest_text = 0xFFFFFF;

constexpr std::size_t words_for(std::size_t bytes) {
  return (bytes + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t);
}

}  // namespace

Problem& Problem::operator=(const Problem& other) {
  if (this == &other) return *this;
  std::copy_n(other.local_.begin(), other.local_size_, local_.begin());
  local_size_ = other.local_size_;
  spilled_ = other.spilled_;
  return *this;
}

void Problem::add_any(Item item) {
  const std::size_t name_size = item.name_.size();
  const std::size_t value_size = item.is_text_ ? item.text_.size() : sizeof item.number_.bits;
  if (name_size > longest_text || value_size > longest_text) {
    throw InputError("a problem's name or text is too long");
  }
  const std::size_t count = 1 + words_for(name_size) + words_for(value_size);
  std::uint64_t* words = local_.data() + local_size_;
  if (spilled_.empty() && local_size_ + count <= local_.size()) {
    std::fill_n(words, count, 0);
    local_size_ += count;
  } else {
    if (spilled_.empty()) spilled_.assign(local_.data(), words);
    spilled_.resize(spilled_.size() + count);
    words = spilled_.data() + spilled_.size() - count;
  }
  const std::uint8_t kind =
      item.is_text_ ? text_kind : static_cast<std::uint8_t>(item.number_.kind);
  *words++ = heading(kind, name_size, value_size);
  item.name_.copy(reinterpret_cast<char*>(words), name_size);
  words += words_for(name_size);
  if (item.is_text_) {
    item.text_.copy(reinterpret_cast<char*>(words), value_size);
  } else {
    *words = item.number_.bits;
  }
}

namespace detail {

Value to_value(const Number& number) {
  switch (number.kind) {
    case Number::Kind::boolean: return number.bits != 0;
    case Number::Kind::negative: return static_cast<std::int64_t>(number.bits);
    case Number::Kind::real: return std::bit_cast<double>(number.bits);
    default: return number.bits;
  }
}

namespace {

void for_each_item(ProblemKey words, auto visit) {
  for (std::size_t i = 0; i < words.size();) {
    const auto heading = std::bit_cast<Heading>(words[i++]);
    const auto take_text = [&](std::size_t size) {
      const std::string_view text(reinterpret_cast<const char*>(words.data() + i), size);
      i += words_for(size);
      return text;
    };
    const std::string_view name = take_text(heading.name_size);
    if (heading.kind == text_kind) {
      visit(name, Value(std::string(take_text(heading.value_size))));
      continue;
    }
    Number number;
    number.kind = static_cast<Number::Kind>(heading.kind);
    number.bits = words[i++];
    visit(name, to_value(number));
  }
}

}  // namespace

Settings Access::settings(const Problem& problem) {
  Settings settings;
  for_each_item(key(problem), [&](std::string_view name, Value value) {
    settings.items.push_back({std::string(name), std::move(value)});
  });
  return settings;
}

bool Access::read_values(const Problem& problem, const Space& space, Value::List& values) {
  constexpr std::size_t most_dimensions = 63;
  const std::size_t count = space.problem.size();
  if (count > most_dimensions) return false;
  values.resize(count);
  std::uint64_t named = 0;
  std::size_t items = 0;
  for_each_item(key(problem), [&](std::string_view name, Value value) {
    ++items;
    const auto dimension = std::ranges::find(space.problem, name, &Variable::name);
    if (dimension == space.problem.end()) return;
    const auto position = static_cast<std::size_t>(dimension - space.problem.begin());
    named |= std::uint64_t{1} << position;
    values[position] = std::move(value);
  });
  return items == count && named == (std::uint64_t{1} << count) - 1;
}

}  // namespace detail
}  // namespace warptune
