#include "core/cuda/nvcc/ptx_module.hpp"

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_name_character(char c) {
  return is_word_character(c) || c == '$';
}

template <typename Visitor>
void for_each_name(std::string_view text, Visitor visit) {
  for (std::size_t begin = 0, end = 1; begin < text.size(); begin = end++) {
    if (!is_name_character(text[begin])) continue;
    while (end < text.size() && is_name_character(text[end])) ++end;
    const bool is_name = !is_digit(text[begin]) &&
                         (begin == 0 || (text[begin - 1] != '.' && text[begin - 1] != '%'));
    if (is_name) visit(text.substr(begin, end - begin));
  }
}

// A statement ends at a semicolon or with a body. These few directives end with their line instead.
std::size_t end_of_statement(std::string_view text, std::size_t begin) {
  for (const char* directive : {".version", ".target", ".address_size", ".file", "//"}) {
    if (text.substr(begin).starts_with(directive))
      return std::min(text.find('\n', begin), text.size());
  }
  int depth = 0;
  bool is_initialised = false;
  for (std::size_t i = begin; (i = text.find_first_of("{};=/\"", i)) != npos; ++i) {
    // Inline assembly brings its comments along, with any brace in them.
    if (text.substr(i).starts_with("//"))
      i = text.find('\n', i);
    else if (text.substr(i).starts_with("/*"))
      i = text.find("*/", i + 2);
    else if (text[i] == '"')
      i = text.find('"', i + 1);
    if (i == npos) break;
    if (text[i] == '=' && depth == 0) is_initialised = true;
    if (text[i] == '{') ++depth;
    if (text[i] == '}' && --depth == 0 && !is_initialised) return i + 1;
    if (text[i] == ';' && depth == 0) return i + 1;
  }
  return text.size();
}

}  // namespace

PtxModule::PtxModule(std::string_view text) {
  for (std::size_t at = 0; (at = text.find_first_not_of(" \t\n", at)) != npos;) {
    std::size_t end = end_of_statement(text, at);
    // A .pragma, with its semicolon, may stand between a function's head and its body.
    if (trim(text.substr(end)).starts_with('{')) end = end_of_statement(text, end);
    if (text[at] != '/') add(text.substr(at, end - at));
    at = end;
  }
}

void PtxModule::add(std::string_view text) {
  Statement statement{text, {}};
  const std::string_view head = text.substr(0, text.find_first_of("=\n"));
  const auto has = [&](const char* keyword) { return contains(head, keyword); };
  statement.is_kernel = has(".entry");
  statement.takes_up_addresses = has(".const ") || has(".shared ");
  statement.is_global_variable = has(".global ");
  if (statement.is_kernel || statement.takes_up_addresses || statement.is_global_variable ||
      has(".func") || has(".alias")) {
    // A function's result stands before its name.
    for_each_name(head, [&](std::string_view name) {
      if (statement.name.empty() && !name.starts_with("func_retval")) statement.name = name;
    });
    by_name_.emplace(statement.name, statements_.size());
  }
  statements_.push_back(statement);
}

std::optional<std::string> PtxModule::kernel_in(std::string_view variable) const {
  const auto holder = by_name_.find(variable);
  if (holder == by_name_.end()) return std::nullopt;
  std::string_view value;
  for_each_name(statements_[holder->second].text, [&](std::string_view name) { value = name; });
  const auto kernel = by_name_.find(value);
  if (kernel == by_name_.end() || !statements_[kernel->second].is_kernel) return std::nullopt;
  return std::string(value);
}

// Machine code finds a global variable in a table that has them in the order of their declarations.
// That of the strings depends on what else was compiled, so they are put where nvcc puts them in a
// file with one kernel: after the source's own variables, in the order of their use.
void PtxModule::order_global_variables(std::vector<const Statement*>& module) {
  const auto kind_of = [](std::string_view name) {
    if (name.starts_with("__unnamed_")) return 1;
    return name.starts_with("$str") ? 2 : name.starts_with("__cudart_") ? 3 : 0;
  };
  std::vector<const Statement*> variables;
  std::unordered_map<std::string_view, std::size_t> first_use;
  bool is_in_initialiser = false;
  for (const Statement* statement : module) {
    if (statement->is_global_variable) variables.push_back(statement);
    for_each_name(statement->text, [&](std::string_view name) {
      if (kind_of(name) == 0 || name == statement->name) return;
      first_use.emplace(name, first_use.size());
      is_in_initialiser |= statement->is_global_variable || statement->takes_up_addresses;
    });
  }
  // A declaration must come before its use.
  if (is_in_initialiser) return;
  std::ranges::stable_sort(variables, {}, [&](const Statement* variable) {
    return std::pair(kind_of(variable->name), first_use[variable->name]);
  });
  auto next = variables.begin();
  for (const Statement*& statement : module) {
    if (statement->is_global_variable) statement = *next++;
  }
}

std::string PtxModule::extract(std::string_view kernel,
                               const std::function<bool(std::string_view)>& is_foreign) const {
  std::vector<bool> kept(statements_.size());
  std::vector<std::size_t> unread;
  const auto keep = [&](std::string_view name) {
    for (auto [found, end] = by_name_.equal_range(name); found != end; ++found) {
      if (!kept[found->second]) unread.push_back(found->second);
      kept[found->second] = true;
    }
  };
  keep(kernel);
  for (const Statement& statement : statements_) {
    if (statement.takes_up_addresses && !is_foreign(statement.name)) keep(statement.name);
  }
  while (!unread.empty()) {
    const std::size_t next = unread.back();
    unread.pop_back();
    for_each_name(statements_[next].text, keep);
  }
  std::vector<const Statement*> module;
  for (std::size_t i = 0; i < statements_.size(); ++i) {
    if (kept[i] || statements_[i].name.empty()) module.push_back(&statements_[i]);
  }
  order_global_variables(module);
  std::string text;
  for (const Statement* statement : module) (text += statement->text) += '\n';
  return text;
}

}  // namespace warptune::cuda
