#include "tuner/tools/init/heads.hpp"

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune::init {
namespace {

constexpr std::string_view attribute_words =
    " __attribute__ __launch_bounds__ __cluster_dims__ "
    "__maxnreg__ __align__ alignas WT_KERNEL_BOUNDED ";

std::string signature_of(const std::vector<TokenSpan>& parameters, const Declarations& found) {
  std::vector<std::string> types;
  for (const TokenSpan parameter : parameters) {
    Tokens type(parameter.begin(), std::ranges::find(parameter, "="));
    std::erase(type, found.declared(parameter).name);
    std::erase_if(type, [](const std::string& word) {
      return word.starts_with("__restrict") || word == "__grid_constant__";
    });
    types.push_back(spelled(type));
  }
  return join(types, ", ");
}

// These follow a parameter without a comma, each as MACRO(type, name).
void read_portable_parameters(TokenSpan tokens, const Declarations& found,
                              std::vector<Declared>& all) {
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i] != "(") continue;
    Declared parameter = found.declared(enclosed(tokens, i));
    parameter.pointer_depth = 1;
    parameter.in_constant_memory = tokens[i - 1] == "WT_CONSTANT_PARAMETER";
    parameter.in_shared_memory = !parameter.in_constant_memory;
    all.push_back(std::move(parameter));
  }
}

std::vector<Declared> parameters_in(const std::vector<TokenSpan>& items,
                                    const Declarations& found) {
  std::vector<Declared> all;
  for (const TokenSpan item : items) {
    const auto macro = std::ranges::find_if(item, [](const std::string& word) {
      return is_among(word, " WT_CONSTANT_PARAMETER WT_DYNAMIC_SHARED_PARAMETER ");
    });
    if (spelled(item) != "void") all.push_back(found.declared({item.begin(), macro}));
    read_portable_parameters({macro, item.end()}, found, all);
  }
  return all;
}

}  // namespace

bool starts_a_kernel(TokenSpan head) {
  // Without its underscores, OpenCL's keyword is a common name in CUDA code.
  return (head[0] == "kernel" && has_token(head, "void")) ||
         std::ranges::any_of(head, [](const std::string& word) {
           return is_among(word, " __global__ __kernel WT_KERNEL WT_KERNEL_BOUNDED ");
         });
}

Tokens plain_head(TokenSpan head) {
  Tokens plain;
  for (std::size_t i = 0; i < head.size(); ++i) {
    const bool has_list =
        i + 1 < head.size() &&
        (head[i] == "template" ? head[i + 1] == "<"
                               : is_among(head[i], attribute_words) && head[i + 1] == "(");
    if (has_list) {
      i += enclosed(head, i + 1).size() + 2;
    } else {
      plain.push_back(head[i]);
    }
  }
  return plain;
}

KernelDeclaration read_kernel_head(TokenSpan head, const std::string& prefix,
                                   const Declarations& found) {
  KernelDeclaration kernel;
  kernel.body.assign(head.begin(), head.end());
  for (std::size_t i = 1; i < head.size(); ++i) {
    if (head[i] != "(" && head[i] != "<") continue;
    const std::string& word = head[i - 1];
    const TokenSpan inside = enclosed(head, i);
    const std::vector<TokenSpan> items = split_outside_brackets(inside, ",");
    i += inside.size() + 1;
    if (word == "template") {
      for (const TokenSpan item : items) kernel.template_parameters.push_back(found.declared(item));
    } else if (is_among(word, " __launch_bounds__ WT_KERNEL_BOUNDED ") && !items.empty()) {
      kernel.most_threads = spelled(items[0]);
    } else if (!is_among(word, attribute_words) && is_identifier(word)) {
      kernel.name = prefix + word;
      kernel.parameters = parameters_in(items, found);
      kernel.signature = signature_of(items, found);
    }
  }
  return kernel;
}

}  // namespace warptune::init
