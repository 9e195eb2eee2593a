#include "tuner/results/cpp_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr std::string_view cpp_reserved_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t "
    "char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr "
    "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
    "extern false float for friend goto if inline int linux long mutable namespace new noexcept "
    "not not_eq nullptr operator or or_eq private protected public register reinterpret_cast "
    "requires return short signed sizeof static static_assert static_cast struct switch template "
    "this thread_local throw true try typedef typeid typename typeof union unix unsigned using "
    "virtual void volatile wchar_t while xor xor_eq _Alignas _Alignof _Atomic _Bool _Complex "
    "_Generic _Noreturn _Pragma _Static_assert _Thread_local Config Problem detail ";

// Nearly every program has these, so it could not name a member that is called so.
constexpr std::string_view standard_macros =
    " BUFSIZ CHAR_BIT CHAR_MAX CHAR_MIN CLOCKS_PER_SEC DBL_EPSILON DBL_MAX DBL_MIN EDOM EILSEQ EOF "
    "ERANGE EXIT_FAILURE EXIT_SUCCESS FILENAME_MAX FLT_EPSILON FLT_MAX FLT_MIN FOPEN_MAX HUGE_VAL "
    "INFINITY INT_MAX INT_MIN LONG_MAX LONG_MIN M_E M_PI NAN NULL RAND_MAX SEEK_CUR SEEK_END "
    "SEEK_SET SHRT_MAX SHRT_MIN SIZE_MAX TMP_MAX UINT_MAX ULONG_MAX WEOF errno ";

bool is_reserved_in_cpp(const std::string& name) {
  return contains(cpp_reserved_words, " " + name + " ") ||
         contains(standard_macros, " " + name + " ");
}

}  // namespace

std::string cpp_identifier(std::string name, std::set<std::string>& taken) {
  std::ranges::replace_if(name, std::not_fn(is_word_character), '_');
  if (name.empty() || is_digit(name[0])) name.insert(0, "k");
  // These are the compiler's own, as __LINE__ and __restrict are.
  if (name.starts_with("__")) name += '_';
  while (is_reserved_in_cpp(name) || !taken.insert(name).second) name += '_';
  return name;
}

std::string shielded_from_macros(const std::string& code,
                                 const std::set<std::string>& identifiers) {
  std::string before;
  std::string after;
  for (const std::string& name : identifiers) {
    if (name == "defined") continue;  // It cannot be a macro, nor be undefined.
    before += fmt::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", name);
  }
  return fmt::format("\n{}{}\n{}", before, code, after);
}

}  // namespace warptune
