#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "core/expression/value.hpp"
#include "core/space/t1/t1.hpp"
#include "core/support/files.hpp"

namespace warptune::t1 {

/// What the parts of a conversion share. It remembers which fields were looked at, so that all
/// others can be named.
class Conversion {
 public:
  Conversion(const YamlNode& root, fs::path path, fs::path home);

  /// The member, in any capitalisation. Null where it or `parent` is absent or null.
  const YamlNode* take(const YamlNode* parent, std::string_view name);
  const YamlNode& require(const YamlNode& parent, std::string_view name);
  /// The member's text in lower case, or `otherwise`.
  std::string take_word(const YamlNode* parent, std::string_view name, std::string otherwise = {});
  /// Counts the member and all within it as used: it only describes, or repeats another.
  void pass_over(const YamlNode* parent, std::string_view name);
  /// The same, with a note of why it has no effect.
  void decline(const YamlNode* parent, std::string_view name, std::string_view why);
  void note(const YamlNode& node, std::string_view text);
  /// Notes every field that nothing has looked at.
  void note_unused();

  /// The node's expression, with the file's constants filled in.
  [[nodiscard]] std::string expression(const YamlNode& node) const;
  /// From `home`, to the file that the node names.
  [[nodiscard]] std::string path_to(const YamlNode& node) const;
  [[nodiscard]] std::string path_to(const std::string& name) const;

  const YamlNode& root;
  const YamlNode* kernel = nullptr;
  /// Kernel Tuner's dialect, in which ProblemSize gives the launch. Else KTT's.
  bool has_problem_size = false;
  /// Each parameter's name, and the expression that gives the list of its values.
  std::map<std::string, std::string, std::less<>> parameters;
  std::map<std::string, std::string, std::less<>> constants;
  /// An expression for each axis of ProblemSize.
  std::vector<std::string> problem_axes;
  T1Conversion result;

 private:
  void collect_unused(const YamlNode& node, std::vector<const YamlNode*>& unused) const;

  fs::path path_;
  fs::path home_;
  std::set<const YamlNode*> opened_;
  std::set<const YamlNode*> settled_;
};

YamlNode scalar(std::string text, const YamlNode& at);
YamlNode empty_map(const YamlNode& at);
YamlNode empty_list(const YamlNode& at);
/// Adds a member, or with no key an item. A reference to it lasts until the next is added.
YamlNode& put(YamlNode& parent, const std::string& key, YamlNode child);
void put(YamlNode& parent, const std::string& key, std::string text, const YamlNode& at);

/// In brackets, unless it is one word.
std::string operand(const std::string& expression);

/// Replaces each word outside quotes for which `replacement` gives something. It is also shown the
/// text before and after the word.
using WordReplacement = std::function<std::optional<std::string>(
    std::string_view word, std::string_view before, std::string_view after)>;
std::string replace_words(std::string_view text, const WordReplacement& replacement);

// The parts, in the order in which they run.
void convert_search_space(Conversion& conversion);
void convert_kernel(Conversion& conversion);
void convert_arguments(Conversion& conversion);
void convert_search(Conversion& conversion);

}  // namespace warptune::t1
