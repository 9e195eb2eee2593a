#include "tuner/tools/init/elements.hpp"

#include <algorithm>
#include <map>

#include "core/support/text.hpp"
#include "tuner/tools/init/tokens.hpp"

namespace warptune::init {
namespace {

std::optional<ScalarType> scalar_of(const std::string& type) {
  static const std::map<std::string, std::string> others{{"__half", "float16"},
                                                         {"__nv_bfloat16", "bfloat16"},
                                                         {"nv_bfloat16", "bfloat16"},
                                                         {"ptrdiff_t", "int64"},
                                                         {"longlong", "int64"},
                                                         {"ulonglong", "uint64"},
                                                         {"wt_u8", "uint8"},
                                                         {"wt_u16", "uint16"},
                                                         {"wt_u32", "uint32"},
                                                         {"wt_u64", "uint64"},
                                                         {"wt_i64", "int64"},
                                                         {"nv_half", "float16"},
                                                         {"__nv_half", "float16"},
                                                         {"__nv_fp8_e4m3", "float8_e4m3"},
                                                         {"__nv_fp8_e5m2", "float8_e5m2"},
                                                         {"byte", "uint8"}};
  if (const auto other = others.find(type); other != others.end()) {
    return scalar_type_named(other->second);
  }
  const Tokens words = tokens_in(type);
  if (words.empty() || !std::ranges::all_of(words, is_integer_word)) {
    // In a kernel, int8 and float16 are OpenCL's vectors.
    return !type.empty() && is_digit(type.back()) ? std::nullopt : scalar_type_named(type);
  }
  const char* bits = has_token(words, "char")    ? "8"
                     : has_token(words, "short") ? "16"
                     : has_token(words, "long")  ? "64"
                                                 : "32";
  return scalar_type_named(std::string(has_token(words, "unsigned") ? "uint" : "int") + bits);
}

}  // namespace

bool is_integer_word(const std::string& word) {
  return is_among(word, " signed unsigned char short int long ");
}

std::optional<Element> element_of(const std::string& type) {
  if (const auto scalar = scalar_of(type)) return Element{*scalar};
  if (is_among(type, " cuComplex cuFloatComplex cufftComplex complex<float> ")) {
    return Element{ScalarType::complex64};
  }
  if (is_among(type, " cuDoubleComplex cufftDoubleComplex complex<double> ")) {
    return Element{ScalarType::complex128};
  }
  if (type.starts_with("__nv_fp8x") && type.size() > 10) {
    const auto scalar = scalar_of("__nv_fp8" + type.substr(10));
    if (scalar) return Element{*scalar, type[9] == '2' ? 2U : 4U};
  }
  for (const std::size_t lanes : {16U, 8U, 4U, 3U, 2U}) {
    const std::string suffix = std::to_string(lanes);
    if (!type.ends_with(suffix)) continue;
    if (const auto scalar = scalar_of(type.substr(0, type.size() - suffix.size()))) {
      return Element{*scalar, lanes};
    }
  }
  return std::nullopt;
}

}  // namespace warptune::init
