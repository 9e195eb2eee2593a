#include "core/cuda/nvrtc_options.hpp"

#include <algorithm>
#include <array>

#include "core/device/compile_options.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

// Names stand without their dashes. NVRTC always optimises, and allows what --expt-* would.
constexpr std::string_view needless_flags =
    " expt-relaxed-constexpr expt-extended-lambda extended-lambda g debug pg profile c compile "
    "cubin"
    " shared v verbose keep save-temps res-usage resource-usage m64 fPIC fopenmp pthread Wall "
    "Wextra"
    " Wreorder Wno-deprecated-declarations Wno-deprecated-gpu-targets allow-unsupported-compiler"
    " forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts ";
// -gencode lists the GPUs that a program ships for, and here the device decides.
constexpr std::string_view needless_with_value =
    " Xcompiler compiler-options ccbin compiler-bindir Xlinker linker-options Xnvlink "
    "nvlink-options"
    " Xfatbin Xcudafe l library L library-path O optimize cudart t threads x o output-file keep-dir"
    " default-stream Werror gencode generate-code code gpu-code ";
// NVRTC wants these as one word.
constexpr std::string_view kept_with_value =
    " std ftz prec-div prec-sqrt fmad maxrregcount Xptxas ptxas-options dopt diag-suppress "
    "diag-warn"
    " diag-error D define-macro U undefine-macro rdc relocatable-device-code include pre-include ";

std::string_view name_of_option(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
  return word.substr(0, word.find('='));
}

bool is_listed(std::string_view word, std::string_view names) {
  return word.starts_with('-') && contains(names, " " + std::string(name_of_option(word)) + " ");
}

/// -O3, -lcublas and -L/opt/lib.
bool is_needless_with_joined_value(std::string_view word) {
  if (word.starts_with("-O")) return word.size() == 3 && is_digit(word[2]);
  return word.starts_with("-L") || (word.starts_with("-l") && !is_listed(word, " lineinfo lto "));
}

std::vector<std::string> words_of_items(const std::vector<std::string>& items) {
  std::vector<std::string> words;
  for (const std::string& item : items) {
    // NVRTC hands all that follows the '=' to the assembler, spaces too.
    const bool is_whole = item.starts_with("--ptxas-options=") || item.starts_with("-Xptxas=");
    for (const std::string& word : is_whole ? std::vector{item} : option_words({item}))
      words.push_back(word);
  }
  return words;
}

}  // namespace

NvrtcOptions::NvrtcOptions(const std::vector<std::string>& items) {
  std::vector<std::string> given = words_of_items(items);
  for (const std::string& named : take_option(given, {"-arch", "--gpu-architecture"})) {
    if (named != "native" && !named.starts_with("all")) target = named;
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    std::string word = given[i];
    const bool value_follows = !contains(word, "=") && i + 1 < given.size();
    if (is_listed(word, needless_with_value)) {
      if (value_follows) ++i;
      continue;
    }
    if (is_listed(word, needless_flags) || is_needless_with_joined_value(word)) continue;
    if (value_follows && is_listed(word, kept_with_value))
      word += (word == "-D" || word == "-U" ? "" : "=") + given[++i];
    if (!is_listed(word, " Xptxas ptxas-options ") || !contains(word, "=")) {
      words.push_back(std::move(word));
      continue;
    }
    // nvcc takes a list, as in -Xptxas -O3,-v.
    for (const std::string& part : split(word.substr(word.find('=') + 1), ','))
      words.push_back("--ptxas-options=" + part);
  }
}

bool NvrtcOptions::are_for_front_end() const {
  constexpr std::array starts{
      "D",   "U",     "define-macro", "undefine-macro", "std",
      "ftz", "prec-", "restrict",     "use_fast_math",  "extra-device-vectorization"};
  return std::ranges::all_of(words, [&](const std::string& word) {
    return std::ranges::any_of(
        starts, [&](const char* start) { return name_of_option(word).starts_with(start); });
  });
}

}  // namespace warptune::cuda
