#include "tuner/tools/init/remedies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/expression/lexer.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"

namespace warptune::init {
namespace {

/// As NVIDIA's front end and Clang name them.
std::vector<std::string> undefined_names(const std::string& log) {
  std::vector<std::string> names;
  for (const std::string& line : split(log, '\n')) {
    if (!contains(line, "\" is undefined") && !contains(line, "undeclared identifier '")) continue;
    const Tokens words = tokens_in(line);
    const auto before = std::ranges::find(words, "identifier");
    if (words.end() - before > 2) names.push_back(before[2]);
  }
  return names;
}

std::vector<std::string> system_headers_of(const SourceSet& sources) {
  std::vector<std::string> names;
  for (const SourceFile& file : sources.files()) {
    for (const Directive& directive : file.directives) {
      if (directive.kind != Directive::Kind::system_include || directive.conditional) continue;
      const std::size_t open = file.text.find_first_of("<\"", directive.begin);
      names.push_back(file.text.substr(open + 1, directive.end - open - 2));
    }
  }
  return names;
}

// A project that always builds without its asserts does not notice when one no longer compiles.
bool has_error_in_assert(const std::string& log, const SourceSet& sources) {
  for (const SourceFile& file : sources.files()) {
    std::size_t number = 0;
    for (const std::string& line : split(file.text, '\n')) {
      ++number;
      if (contains(line, "assert") && has_token(tokens_in(line), "assert") &&
          contains(log, fmt::format("{}({}): error", file.name, number))) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool add_missing_options(const std::string& log, const SourceSet& sources, Outline& outline) {
  const std::size_t before = outline.options.size();
  const auto add = [&](const std::string& option) { add_once(outline.options, option); };
  constexpr std::array<std::pair<const char*, const char*>, 8> headers{{
      {"cuda_fp16.h", " half half2 __half __half2 __float2half __half2float "},
      {"cuda_bf16.h", " __nv_bfloat16 nv_bfloat16 __nv_bfloat162 nv_bfloat162 "},
      {"cuda_fp8.h", " __nv_fp8_e4m3 __nv_fp8_e5m2 "},
      {"cuComplex.h", " cuComplex cuFloatComplex cuDoubleComplex "},
      {"cuda.h", " CUtensorMap "},
      {"cstdint", " uint8_t uint16_t uint32_t uint64_t uintptr_t "},
      {"cfloat", " FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON "},
      {"cstdio", " printf "},
  }};
  for (const std::string& name : undefined_names(log)) {
    for (const auto& [header, names] : headers) {
      if (is_among(name, names)) add(std::string("--pre-include=") + header);
    }
    if (is_among(name, " concept requires consteval constinit ")) add("-std=c++20");
  }
  if (has_error_in_assert(log, sources)) add("-DNDEBUG");
  if (contains(log, "C++20")) add("-std=c++20");
  for (const char* option : {"--expt-relaxed-constexpr", "--extended-lambda"}) {
    if (outline.uses_nvcc && contains(log, option)) add(option);
  }
  return outline.options.size() > before;
}

bool add_signature(const std::string& log, Outline& outline) {
  if (!outline.signature || !contains(log, "which instance of")) return false;
  outline.function += "(" + *outline.signature + ")";
  outline.signature.reset();
  return true;
}

// Any other name is more likely a mistake, or from a header that is missing.
bool add_missing_macros(const std::string& log, Outline& outline) {
  const std::size_t before = outline.parameters.size();
  for (const std::string& name : undefined_names(log)) {
    const bool is_upper_case =
        std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
    if ((is_upper_case || outline.is_for_kernel_tuner) && is_identifier(name) &&
        !is_reserved_word(name) &&
        std::ranges::count(outline.parameters, name, &Parameter::name) == 0 &&
        std::ranges::count(outline.dimensions, name) == 0) {
      outline.parameters.push_back({.name = name, .values = {"1"}, .is_guess = true});
    }
  }
  return outline.parameters.size() > before;
}

std::vector<fs::path> folders_of_missing_headers(const SourceSet& sources, const fs::path& source) {
  constexpr int most_levels = 5;
  std::vector<fs::path> near;
  fs::path level = fs::canonical(source).parent_path();
  // A project ends at its repository, and /usr/include or /usr/local/include is none of its own.
  for (int i = 0;
       i < most_levels && std::distance(level.begin(), level.end()) > 2 && level != "/usr/local";
       ++i) {
    for (const char* name : {"include", "inc", "common", "Common", "common/inc", "src"})
      near.push_back(level / name);
    near.push_back(level);
    if (std::error_code absent; fs::exists(level / ".git", absent)) break;
    level = level.parent_path();
  }
  std::vector<fs::path> folders;
  for (const std::string& header : system_headers_of(sources)) {
    const auto folder = std::ranges::find_if(
        near, [&](const fs::path& one) { return contains(header, ".") && is_file(one / header); });
    if (folder != near.end()) add_once(folders, *folder);
  }
  return folders;
}

bool includes_host_headers(const SourceSet& sources) {
  return std::ranges::any_of(system_headers_of(sources), [](const std::string& header) {
    return is_among(
               header,
               " iostream fstream iomanip string vector map memory random chrono stdexcept "
               "thread unistd.h time.h ctime sys/time.h cudnn.h cufft.h curand.h cusparse.h ") ||
           header.starts_with("cublas") || header.starts_with("torch/") ||
           (header.starts_with("thrust/") && header != "thrust/complex.h");
  });
}

}  // namespace warptune::init
