#include "core/cuda/ptx.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <cstdlib>

#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

// Such as ".param .u64 .ptr .align 1 name" or ".param .align 4 .b8 name[20]".
std::size_t size_of_parameter(const std::string& declaration) {
  std::size_t bits = 0;
  for (const std::string& word : split(declaration, '.')) {
    if (word.size() > 1 && contains("busf", word.substr(0, 1)) && is_digit(word[1])) {
      bits = std::strtoul(&word[1], nullptr, 10);
    }
  }
  const std::size_t bracket = declaration.find('[');
  return bits / 8 *
         (bracket == std::string::npos ? 1 : std::strtoul(&declaration[bracket + 1], nullptr, 10));
}

}  // namespace

std::vector<std::size_t> parameter_sizes_in_ptx(std::string_view ptx, std::string_view symbol) {
  const std::string opening = fmt::format(".entry {}(", symbol);
  const std::size_t start = ptx.find(opening);
  if (start == std::string_view::npos) throw Error(fmt::format("the PTX lacks {}", symbol));
  const std::string_view rest = ptx.substr(start + opening.size());
  std::vector<std::size_t> sizes;
  for (const std::string& declaration : split(rest.substr(0, rest.find(')')), ',')) {
    if (contains(declaration, ".param")) sizes.push_back(size_of_parameter(declaration));
  }
  return sizes;
}

}  // namespace warptune::cuda
