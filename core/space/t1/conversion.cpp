#include "core/space/t1/conversion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune {
namespace {

const YamlNode* member_named(const YamlNode& parent, std::string_view name) {
  const std::string wanted = lowercase(name);
  for (const YamlNode& member : parent.members()) {
    if (lowercase(member.key) == wanted) return &member;
  }
  return nullptr;
}

bool says_nothing(const YamlNode& node) {
  return node.children.empty() && node.scalar.empty();
}

}  // namespace

bool is_t1(const YamlNode& root) {
  if (!root.is_map()) return false;
  for (const char* draft : {"configuration_space", "kernel_specification"}) {
    if (const YamlNode* member = root.find(draft)) {
      member->key_where.fail("this is a draft that preceded T1, whose expressions are not Python's",
                             "Write it as T1, with ConfigurationSpace, or as a YAML space.");
    }
  }
  return member_named(root, "ConfigurationSpace") != nullptr ||
         member_named(root, "KernelSpecification") != nullptr;
}

T1Conversion convert_t1(const YamlNode& root, const fs::path& path, const fs::path& home,
                        T1Parts parts) {
  t1::Conversion conversion(root, path, home);
  convert_search_space(conversion);
  if (parts == T1Parts::all) {
    convert_kernel(conversion);
    convert_arguments(conversion);
    convert_search(conversion);
    conversion.note_unused();
  }
  return std::move(conversion.result);
}

namespace t1 {

Conversion::Conversion(const YamlNode& t1_root, fs::path path, fs::path home)
    : root(t1_root),
      result{empty_map(t1_root), {}},
      path_(std::move(path)),
      home_(std::move(home)) {
  kernel = take(&root, "KernelSpecification");
  has_problem_size =
      kernel != nullptr && kernel->is_map() && take(kernel, "ProblemSize") != nullptr;
  const YamlNode* general = take(&root, "General");
  pass_over(general, "FormatVersion");
  const YamlNode* name = take(general, "BenchmarkName");
  put(result.space, "version", "1", root);
  put(result.space, "name",
      name != nullptr && !name->text().empty() ? name->text() : path_.stem().string(), root);
}

const YamlNode* Conversion::take(const YamlNode* parent, std::string_view name) {
  const YamlNode* member = parent == nullptr ? nullptr : member_named(*parent, name);
  if (member == nullptr || member->kind == YamlNode::Kind::null) return nullptr;
  opened_.insert(member);
  return member;
}

const YamlNode& Conversion::require(const YamlNode& parent, std::string_view name) {
  const YamlNode* member = take(&parent, name);
  if (member == nullptr) {
    parent.key_where.fail(
        fmt::format("{} lacks '{}'", parent.key.empty() ? "the file" : "'" + parent.key + "'",
                    name),
        "T1 requires it.");
  }
  return *member;
}

std::string Conversion::take_word(const YamlNode* parent, std::string_view name,
                                  std::string otherwise) {
  const YamlNode* member = take(parent, name);
  return member == nullptr ? std::move(otherwise) : lowercase(member->text());
}

void Conversion::pass_over(const YamlNode* parent, std::string_view name) {
  settled_.insert(take(parent, name));
}

void Conversion::decline(const YamlNode* parent, std::string_view name, std::string_view why) {
  const YamlNode* member = take(parent, name);
  settled_.insert(member);
  if (member != nullptr && !says_nothing(*member))
    note(*member, fmt::format("{} has no effect: {}", member->key, why));
}

void Conversion::note(const YamlNode& node, std::string_view text) {
  result.notes.push_back(fmt::format("{}: {}", node.key_where.describe(), text));
}

void Conversion::collect_unused(const YamlNode& node, std::vector<const YamlNode*>& unused) const {
  if (settled_.contains(&node)) return;
  for (const YamlNode& child : node.children) {
    if (node.is_list() || opened_.contains(&child)) {
      collect_unused(child, unused);
    } else if (!says_nothing(child)) {
      unused.push_back(&child);
    }
  }
}

void Conversion::note_unused() {
  std::vector<const YamlNode*> unused;
  collect_unused(root, unused);
  for (const YamlNode* field : unused)
    note(*field, fmt::format("{} has no effect in warptune", field->key));
}

std::string Conversion::expression(const YamlNode& node) const {
  return replace_words(node.text(),
                       [&](std::string_view word, auto, auto) -> std::optional<std::string> {
                         const auto constant = constants.find(word);
                         if (constant == constants.end() || parameters.contains(word))
                           return std::nullopt;
                         return operand(constant->second);
                       });
}

std::string Conversion::path_to(const YamlNode& node) const {
  return path_to(node.text());
}

std::string Conversion::path_to(const std::string& name) const {
  if (fs::path(name).is_absolute()) return name;
  const fs::path folder = path_.parent_path();
  std::error_code ignored;
  // Kernel Tuner also looks one folder up, and in the working directory.
  for (const fs::path& start : {folder, folder.parent_path(), fs::current_path(ignored)}) {
    if (fs::exists(start / name, ignored))
      return (start / name).lexically_normal().lexically_proximate(home_).string();
  }
  return (folder / name).lexically_normal().lexically_proximate(home_).string();
}

YamlNode scalar(std::string text, const YamlNode& at) {
  return {YamlNode::Kind::scalar, at.where, {}, at.key_where, std::move(text), {}};
}

YamlNode empty_map(const YamlNode& at) {
  return {YamlNode::Kind::map, at.where, {}, at.key_where, {}, {}};
}

YamlNode empty_list(const YamlNode& at) {
  return {YamlNode::Kind::list, at.where, {}, at.key_where, {}, {}};
}

YamlNode& put(YamlNode& parent, const std::string& key, YamlNode child) {
  child.key = key.empty() ? parent.key : key;
  if (child.is_list()) {
    for (YamlNode& item : child.children) item.key = child.key;
  }
  return parent.children.emplace_back(std::move(child));
}

void put(YamlNode& parent, const std::string& key, std::string text, const YamlNode& at) {
  put(parent, key, scalar(std::move(text), at));
}

std::string operand(const std::string& expression) {
  return std::ranges::all_of(expression, is_word_character) ? expression : "(" + expression + ")";
}

std::string replace_words(std::string_view text, const WordReplacement& replacement) {
  std::string replaced;
  for (std::size_t begin = 0; begin < text.size();) {
    std::size_t end = begin + 1;
    const char first = text[begin];
    if (first == '\'' || first == '"') end = std::min(text.find(first, end), text.size() - 1) + 1;
    while (is_word_character(first) && end < text.size() && is_word_character(text[end])) ++end;
    const std::string_view token = text.substr(begin, end - begin);
    const auto other = is_identifier(token)
                           ? replacement(token, trim(text.substr(0, begin)), trim(text.substr(end)))
                           : std::nullopt;
    replaced += other ? *other : token;
    begin = end;
  }
  return replaced;
}

}  // namespace t1
}  // namespace warptune
