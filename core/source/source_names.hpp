#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace warptune {

/// A place where a source gives a name its meaning.
struct NameSite {
  enum class Kind : std::uint8_t {
    /// An object-like #define.
    macro,
    /// A const or constexpr variable, an enumerator or a `using` alias, with its initialiser.
    constant,
    /// Any other variable, or a parameter of a function or a template.
    variable,
  };

  Kind kind;
  std::size_t file;
  /// The text of the value. For a variable, that of the name.
  std::size_t begin;
  std::size_t end;
  /// Whether an #if other than the file's include guard encloses it.
  bool conditional;
  /// The function whose body holds it, if any.
  std::string function{};

  bool operator==(const NameSite&) const = default;
};

/// Such as `unsigned`, `float4` or `size_t`.
bool is_builtin_type(std::string_view word);

/// The names that sources define or declare. Macros are not expanded and #if is not evaluated, so
/// a declaration is recognised only where its type is plainly one.
class SourceNames {
 public:
  // Each takes a part of `code`, the text of `file` with its comments and literals blanked out.
  void read_directive(std::size_t file, std::string_view code, std::size_t begin, std::size_t end,
                      bool conditional);
  void read_code(std::string_view line, bool conditional);
  /// Follows the file's last line.
  void finish(std::size_t file, std::string_view text);

  [[nodiscard]] const std::vector<NameSite>& sites_of(const std::string& name) const;
  [[nodiscard]] bool is_in_directive(const std::string& name) const {
    return directive_words_.contains(name);
  }

 private:
  struct Token {
    std::string_view text;
    bool conditional;
  };
  class Reader;

  std::vector<Token> tokens_;
  std::unordered_map<std::string, std::vector<NameSite>> sites_;
  std::unordered_set<std::string> directive_words_;
  std::unordered_set<std::string> type_names_;
};

}  // namespace warptune
