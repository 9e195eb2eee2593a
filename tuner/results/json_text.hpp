#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/support/json.hpp"

namespace warptune {

/// The members of an object or the items of an array, not yet parsed.
struct JsonParts {
  struct Part {
    /// Between its quotes, as written. Empty for an array's item.
    std::string_view key;
    std::string_view text;
  };
  std::vector<Part> whole;
  /// What there is of a last part within which the file ends.
  Part cut;
  bool closed = false;
  /// What follows the closing bracket.
  std::string_view rest;

  /// The text of the member, whole or cut. Empty where there is none.
  [[nodiscard]] std::string_view find(std::string_view key) const;
};

/// JSON as Python writes it, and as a killed program leaves it. It is taken apart before it is
/// parsed, so that a file of any length costs one entry's tree at a time. Every view that these
/// functions take or give lies in the text, and every mistake is an InputError with its line.
class JsonText {
 public:
  JsonText(std::string name, std::string text) : name_(std::move(name)), text_(std::move(text)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view all() const { return text_; }

  /// `opener` is '{' or '['; `what` names the value in a message.
  [[nodiscard]] JsonParts split(std::string_view value, char opener, std::string_view what) const;
  /// NaN and Infinity become null. No text gives null too.
  [[nodiscard]] Json parse(std::string_view value) const;

  /// "file:line".
  [[nodiscard]] std::string place_of(std::string_view view) const;
  [[noreturn]] void fail(std::string_view view, std::string_view cause) const;

 private:
  [[nodiscard]] std::size_t length_of_value(std::string_view text) const;

  std::string name_;
  std::string text_;
};

}  // namespace warptune
