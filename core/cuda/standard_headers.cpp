#include "core/cuda/standard_headers.hpp"

#include <fmt/core.h>

#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

// Each is spelled `NAME value`.
constexpr std::string_view implicit_macros =
    "HUGE_VALF INFINITY;HUGE_VAL ((double)INFINITY);"
    "M_E 2.718281828459045;M_LOG2E 1.4426950408889634;M_LOG10E 0.4342944819032518;"
    "M_LN2 0.6931471805599453;M_LN10 2.302585092994046;M_PI 3.141592653589793;"
    "M_PI_2 1.5707963267948966;M_PI_4 0.7853981633974483;M_1_PI 0.3183098861837907;"
    "M_2_PI 0.6366197723675814;M_2_SQRTPI 1.1283791670955126;M_SQRT2 1.4142135623730951;"
    "M_SQRT1_2 0.7071067811865476";

constexpr std::string_view cast_special_values =
    "INFINITY __builtin_bit_cast(float, 0x7f800000);NAN __builtin_bit_cast(float, 0x7fffffff)";
// For the releases without that builtin. __int_as_float would be no constant expression, and a
// division in the macro itself would be left for the GPU to do.
constexpr std::string_view divided_special_values = R"(struct warptune_special {
  static constexpr float infinity_ = 1.0f / 0.0f, nan_ = 0.0f / 0.0f;
};
)";
constexpr std::string_view named_special_values =
    "INFINITY (+warptune_special::infinity_);NAN (+warptune_special::nan_)";

constexpr std::string_view limits_macros =
    "CHAR_BIT 8;SCHAR_MIN (-128);SCHAR_MAX 127;UCHAR_MAX 255;CHAR_MIN (-128);CHAR_MAX 127;"
    "SHRT_MIN (-32768);SHRT_MAX 32767;USHRT_MAX 65535;INT_MAX 2147483647;INT_MIN (-INT_MAX - 1);"
    "UINT_MAX 4294967295U;LONG_MAX 9223372036854775807L;LONG_MIN (-LONG_MAX - 1);"
    "ULONG_MAX 18446744073709551615UL;LLONG_MAX 9223372036854775807LL;"
    "LLONG_MIN (-LLONG_MAX - 1);ULLONG_MAX 18446744073709551615ULL";

constexpr std::string_view float_macros =
    "FLT_RADIX 2;FLT_MANT_DIG 24;DBL_MANT_DIG 53;FLT_DIG 6;DBL_DIG 15;FLT_MAX_EXP 128;"
    "FLT_MIN_EXP (-125);DBL_MAX_EXP 1024;DBL_MIN_EXP (-1021);FLT_MAX 3.402823466e38F;"
    "FLT_MIN 1.175494351e-38F;FLT_EPSILON 1.192092896e-7F;DBL_MAX 1.7976931348623157e308;"
    "DBL_MIN 2.2250738585072014e-308;DBL_EPSILON 2.220446049250313e-16";

constexpr std::string_view stdint_macros =
    "INT8_MIN (-128);INT8_MAX 127;UINT8_MAX 255;INT16_MIN (-32768);INT16_MAX 32767;"
    "UINT16_MAX 65535;INT32_MAX 2147483647;INT32_MIN (-INT32_MAX - 1);UINT32_MAX 4294967295U;"
    "INT64_MAX 9223372036854775807LL;INT64_MIN (-INT64_MAX - 1);"
    "UINT64_MAX 18446744073709551615ULL;SIZE_MAX 18446744073709551615UL;INT32_C(n) n;"
    "UINT32_C(n) n##U;INT64_C(n) n##LL;UINT64_C(n) n##ULL";

// The same types as libcu++'s, so that both can be included.
constexpr std::string_view stdint_types =
    "signed char int8_t;short int16_t;int int32_t;long long int64_t;unsigned char uint8_t;"
    "unsigned short uint16_t;unsigned uint32_t;unsigned long long uint64_t;long long intptr_t;"
    "unsigned long long uintptr_t;long long intmax_t;unsigned long long uintmax_t";

constexpr std::string_view other_types =
    "unsigned uint;unsigned short ushort;unsigned long ulong;long ssize_t;unsigned char u_char;"
    "unsigned short u_short;unsigned u_int;unsigned long u_long;unsigned char u_int8_t;"
    "unsigned short u_int16_t;unsigned u_int32_t;unsigned long u_int64_t;unsigned cuuint32_t;"
    "unsigned long long cuuint64_t;unsigned long long CUdeviceptr;unsigned long long CUtexObject";

// The tag is that of <cuda.h>, so that kernels get the symbols that nvcc gives them.
constexpr std::string_view tensor_map = R"(struct alignas(__CUDACC_VER_MAJOR__ < 13 ? 64 : 128)
CUtensorMap_st { unsigned long long opaque[16]; };
typedef CUtensorMap_st CUtensorMap;
)";

constexpr std::string_view math_functions =
    "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 "
    "expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb isfinite isinf isnan ldexp lgamma "
    "llrint llround log log10 log1p log2 logb lrint lround modf nearbyint nextafter pow remainder "
    "rint round scalbn signbit sin sinh sqrt tan tanh tgamma trunc ceilf cosf expf fabsf floorf "
    "fmaf fmaxf fminf logf powf sinf sqrtf";

constexpr std::string_view algorithms = R"(namespace std {
template <class T> constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }
template <class T, class Less> constexpr const T& min(const T& a, const T& b, Less less) {
  return less(b, a) ? b : a;
}
template <class T, class Less> constexpr const T& max(const T& a, const T& b, Less less) {
  return less(a, b) ? b : a;
}
template <class T> constexpr T min(initializer_list<T> values) {
  T least = *values.begin();
  for (const T& value : values) least = std::min(least, value);
  return least;
}
template <class T> constexpr T max(initializer_list<T> values) {
  T most = *values.begin();
  for (const T& value : values) most = std::max(most, value);
  return most;
}
template <class T> constexpr const T& clamp(const T& value, const T& low, const T& high) {
  return value < low ? low : high < value ? high : value;
}
}
#include <utility>
)";

// Enough for headers that declare stream operators, as <thrust/complex.h> does.
constexpr std::string_view stream_declarations = R"(namespace std {
template <class Char, class Traits> class basic_istream;
template <class Char, class Traits> class basic_ostream;
}
)";

// Before CUDA 12.8 Thrust aligns its types only for the host compilers that it knows. Without this
// a thrust::complex would be laid out otherwise than in the application.
constexpr std::string_view thrust_alignment = R"(#include <thrust/detail/config.h>
#undef THRUST_HOST_COMPILER
#define THRUST_HOST_COMPILER THRUST_HOST_COMPILER_GCC
#undef THRUST_GCC_VERSION
#define THRUST_GCC_VERSION 40800
)";

// <cub/cub.cuh> also holds the device-wide algorithms, which are host code.
constexpr std::string_view cub_parts =
    "block/block_adjacent_difference block/block_discontinuity block/block_exchange "
    "block/block_histogram block/block_load block/block_merge_sort block/block_radix_rank "
    "block/block_radix_sort block/block_reduce block/block_run_length_decode block/block_scan "
    "block/block_shuffle block/block_store warp/warp_exchange warp/warp_load warp/warp_merge_sort "
    "warp/warp_reduce warp/warp_scan warp/warp_store thread/thread_load thread/thread_operators "
    "thread/thread_reduce thread/thread_search thread/thread_store util_ptx util_type";

std::string define_macros(std::string_view list) {
  std::string text;
  for (const std::string& macro : split(list, ';')) {
    text += fmt::format("#ifndef {}\n#define {}\n#endif\n",
                        macro.substr(0, macro.find_first_of(" (")), macro);
  }
  return text;
}

std::string in_std(std::string_view names) {
  std::string text = "namespace std {\n";
  for (const std::string& name : split(names, ' ')) text += fmt::format("using ::{};\n", name);
  return text + "}\n";
}

std::string define_types(std::string_view list) {
  std::string text;
  for (const std::string& type : split(list, ';')) {
    text += fmt::format("typedef {};\n{}", type, in_std(type.substr(type.rfind(' ') + 1)));
  }
  return text;
}

// NVRTC refuses a function that is __host__ alone, even a template that nothing uses. It has no
// #pragma push_macro.
std::string without_host_functions(const std::string& includes, Release release) {
  return fmt::format(
      "#undef __host__\n#define __host__\n{}{}#undef __host__\n#define __host__ "
      "__attribute__((host))\n",
      release < Release{12, 8} ? thrust_alignment : "", includes);
}

}  // namespace

Headers standard_headers(Release release) {
  Headers headers;
  const auto add = [&](std::string_view names, const std::string& text) {
    const std::string guard = fmt::format("WARPTUNE_STANDARD_{}", headers.size());
    for (const std::string& name : split(names, ' ')) {
      headers.emplace_back(name, fmt::format("#ifndef {0}\n#define {0}\n{1}#endif\n", guard, text));
    }
  };
  const std::string special_values =
      release < Release{12, 3}
          ? std::string(divided_special_values) + define_macros(named_special_values)
          : define_macros(cast_special_values);
  // libcu++ defines some of these macros again, in other words. 47 is the warning for that.
  add(implicit_header, "#pragma nv_diag_suppress 47\n" + special_values +
                           define_macros(implicit_macros) + define_macros(limits_macros));
  add("climits limits.h cassert assert.h stdbool.h stdalign.h alloca.h initializer_list", "");
  add("cuda.h cuda_runtime_api.h device_launch_parameters.h sys/types.h", "#include <stdint.h>\n");
  add("cfloat float.h", define_macros(float_macros));
  add("cstdint stdint.h cinttypes inttypes.h",
      define_types(stdint_types) + define_macros(stdint_macros));
  add("cstddef stddef.h", in_std("size_t ptrdiff_t"));
  add("cstdio stdio.h", in_std("size_t printf"));
  add("cstdlib stdlib.h malloc.h", in_std("size_t abs malloc free"));
  add("cstring string.h memory.h", in_std("size_t memcpy memset"));
  add("cmath math.h", in_std(math_functions));
  add("iosfwd sstream", std::string(stream_declarations));
  add("algorithm", std::string(algorithms));
  for (const std::string& name :
       split("array bit complex concepts functional iterator limits numeric optional span tuple "
             "type_traits utility",
             ' ')) {
    add(name, fmt::format("#include <cuda/std/{}>\n"
                          "namespace std {{ using namespace ::cuda::std; }}\n",
                          name));
  }
  std::string cub;
  for (const std::string& part : split(cub_parts, ' ')) {
    cub += fmt::format("#include <cub/{}.cuh>\n", part);
  }
  add("cub/cub.cuh", release < Release{12, 9} ? without_host_functions(cub, release) : cub);
  // Older releases of CUB include this, and their own host code, without using either.
  if (release < Release{12, 6}) add("iostream ../util_device.cuh ../util_debug.cuh", "");
  // The path through `detail` reaches the toolkit's header of the same name.
  add("thrust/complex.h",
      without_host_functions("#include <thrust/detail/../complex.h>\n", release));
  return headers;
}

const Headers& implicit_types() {
  static const Headers types = [] {
    Headers all{{"CUtensorMap", std::string(tensor_map)}};
    for (const std::string& type : split(fmt::format("{};{}", stdint_types, other_types), ';'))
      all.emplace_back(type.substr(type.rfind(' ') + 1), fmt::format("typedef {};\n", type));
    return all;
  }();
  return types;
}

}  // namespace warptune::cuda
