#include <fmt/core.h>

#include <algorithm>

#include "core/device/compile_options.hpp"
#include "core/space/reading.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

std::optional<Expression> read_compiler(const YamlNode& node, const Scope& scope) {
  const std::string& text = node.text();
  if (text.ends_with("/nvcc"))
    node.where.fail("this takes no path", "Write 'nvcc', and set CUDACXX to the path.");
  if (std::ranges::count(scope, text, &ScopeName::name) > 0 || !is_identifier(text))
    return read_expression(node, scope);
  if (node.choice({"nvrtc", "nvcc"}) == 0) return std::nullopt;
  return Expression(Value(text), node.where);
}

CompileOption read_option(const YamlNode& node, const Scope& scope, const KernelSpec& kernel) {
  CompileOption option;
  const YamlNode* text = &node;
  if (node.is_map()) {
    node.allow_keys({"option", "when"});
    text = &node.require("option", "--use_fast_math");
    option.when = read_expression(node.require("when", "device.backend == 'cuda'"), scope);
  }
  option.text = text->text();
  std::vector<std::string> words = option_words({option.text});
  const bool names_a_folder = !take_option(words, {"-I", "--include-path"}).empty();
  if (!kernel.compiler &&
      (names_a_folder || option.text == "-I" || option.text == "--include-path")) {
    text->where.fail("an edit to a header found through this option would go unnoticed",
                     "List the folder in kernel.include_dirs instead.");
  }
  if (node.is_map() && names_a_folder) {
    text->where.fail("the folders of your headers are the same for every candidate",
                     "Choose among headers with #if in the source, or use -isystem.");
  }
  return option;
}

}  // namespace

void read_compile(const YamlNode& compile, const Scope& scope, KernelSpec& kernel) {
  compile.allow_keys({"compiler", "max_registers", "options", "defines"});
  if (const YamlNode* compiler = compile.find("compiler"))
    kernel.compiler = read_compiler(*compiler, scope);
  if (const YamlNode* defines = compile.find("defines")) {
    for (const YamlNode& macro : defines->members()) {
      if (!is_identifier(macro.key) || std::ranges::count(scope, macro.key, &ScopeName::name) > 0) {
        macro.key_where.fail(fmt::format("'{}' cannot name a macro here", macro.key),
                             "Use a C name that no parameter or problem value has.");
      }
      kernel.defines.insert_or_assign(macro.key, read_expression(macro, scope));
    }
  }
  if (const YamlNode* cap = compile.find("max_registers")) {
    kernel.max_registers = read_expression(*cap, scope);
  }
  if (const YamlNode* options = compile.find("options")) {
    kernel.options.clear();
    for (const YamlNode* item : options->items()) {
      kernel.options.push_back(read_option(*item, scope, kernel));
    }
  }
}

}  // namespace warptune
