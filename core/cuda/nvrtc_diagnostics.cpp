#include "core/cuda/nvrtc_diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/cuda/standard_headers.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

bool shows_host_code(std::string_view log) {
  constexpr std::array signs{"JIT mode",
                             "host function",
                             "host variable",
                             "<<<",
                             "function main",
                             "\"main\"",
                             "kernel launch",
                             "\"cuda",
                             "\"CU",
                             "\"cublas",
                             "\"stderr\"",
                             "\"stdout\"",
                             "\"FILE\"",
                             "\"fprintf\"",
                             "\"exit\"",
                             "\"rand\"",
                             "\"atoi\"",
                             "\"calloc\"",
                             "exception handling",
                             "namespace \"std\" has no member",
                             "namespace \"thrust\" has no member",
                             "namespace \"cub\" has no member",
                             "must be a class or namespace name"};
  return std::ranges::any_of(signs, [&](const char* sign) { return contains(log, sign); });
}

std::string advice_on(std::string_view log, const NvrtcInstallation& nvrtc) {
  constexpr std::string_view use_nvcc = "`compile: {compiler: nvcc}`";
  if (contains(log, "nvrtc: error") && contains(log, "option"))
    return fmt::format("NVRTC knows only some of nvcc's options. For the others, set {}.",
                       use_nvcc);
  const bool lacks_header = contains(log, "open source file");
  if (lacks_header && nvrtc.include_folders.empty()) {
    return fmt::format(
        "{} has no CUDA headers of its release. Install them beside it, set CUDA_HOME to a whole "
        "toolkit, or set {}.",
        nvrtc.api.describe(), use_nvcc);
  }
  if (!lacks_header && !shows_host_code(log)) return {};
  return fmt::format(
      "NVRTC compiles only device code, and has few of the host's headers. Put host code and its "
      "headers between #ifndef __CUDACC_RTC__ and #endif, or compile the file as it is with {}.",
      use_nvcc);
}

}  // namespace

std::string declarations_missed_in(std::string_view log, std::string_view declared) {
  std::string text;
  for (const auto& [name, declaration] : implicit_types()) {
    if (contains(declared, declaration)) continue;
    // libcu++ declares CUtensorMap without defining it.
    const bool is_incomplete =
        contains(log, "incomplete type") && name == "CUtensorMap" && contains(log, name);
    if (is_incomplete || contains(log, fmt::format("identifier \"{}\" is undefined", name)))
      text += declaration;
  }
  return text;
}

std::string explain_failure(std::string_view log, const NvrtcInstallation& nvrtc) {
  // The report on a file's many kernels would bury the error.
  std::vector<std::string> lines = split(log, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return line.starts_with("ptxas info") || contains(line, " bytes stack frame, ");
  });
  const std::string advice = advice_on(log, nvrtc);
  return join(lines, "\n") + (advice.empty() ? "" : "\nnote: " + advice);
}

}  // namespace warptune::cuda
