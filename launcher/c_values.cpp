#include "launcher/c_values.hpp"

#include <fmt/core.h>

#include <cstring>

#include "core/device/scalar_type.hpp"
#include "core/support/text.hpp"

namespace warptune::c_api {
namespace {

std::string or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

// C lets any integer into an enum, and C++ does not.
std::optional<bool> to_flag(const warptune_switch& given, const char* name) {
  std::underlying_type_t<warptune_switch> number = 0;
  std::memcpy(&number, &given, sizeof number);
  if (number == WARPTUNE_UNSET) return std::nullopt;
  if (number == WARPTUNE_ON || number == WARPTUNE_OFF) return number == WARPTUNE_ON;
  throw InputError(
      fmt::format("options.{} is {}, and must be WARPTUNE_UNSET, _ON or _OFF", name, number));
}

// A program that was built with a later header runs here as long as it sets no later member.
void check_size(const warptune_options& given) {
  constexpr std::size_t largest_ever = 4096;
  if (given.size < sizeof given || given.size > largest_ever) {
    throw InputError(
        fmt::format("options.size is {}, and must be sizeof(warptune_options), which is {}",
                    given.size, sizeof given));
  }
  const std::string_view all(reinterpret_cast<const char*>(&given), given.size);
  if (all.find_first_not_of('\0', sizeof given) != std::string_view::npos)
    throw InputError("the options set a member that this release of warptune does not have");
}

}  // namespace

void refuse_null(const char* name) {
  throw InputError(fmt::format("{} is NULL", name));
}

Options to_options(const warptune_options* given) {
  if (given == nullptr) return {};
  check_size(*given);
  Options options;
  options.cache = or_empty(given->cache);
  for (const std::string& cache : split(or_empty(given->shipped_caches), ':')) {
    options.shipped_caches.emplace_back(cache);
  }
  options.strict = to_flag(given->strict, "strict");
  options.as_device = or_empty(given->as_device);
  options.config = or_empty(given->config);
  options.problem_log = or_empty(given->problem_log);
  options.capture = to_flag(given->capture, "capture");
  if (given->log != nullptr) {
    options.log = [log = given->log, context = given->log_context](Severity severity,
                                                                   const std::string& message) {
      log(context, severity == Severity::warning ? WARPTUNE_WARNING : WARPTUNE_INFO,
          message.c_str());
    };
  }
  return options;
}

Problem to_problem(const warptune_dimension* dimensions, std::size_t count) {
  Problem problem;
  for (std::size_t i = 0; i < count; ++i) {
    const char* name = required(required(dimensions, "the problem")[i].name, "a dimension's name");
    const warptune_value& value = dimensions[i].value;
    switch (value.kind) {
      case WARPTUNE_INTEGER: problem.add({name, value.as.integer}); break;
      case WARPTUNE_UNSIGNED: problem.add({name, value.as.unsigned_integer}); break;
      case WARPTUNE_REAL: problem.add({name, value.as.real}); break;
      case WARPTUNE_TEXT: problem.add({name, required(value.as.text, "a dimension's text")}); break;
      default: throw InputError(fmt::format("the problem's '{}' must be a number or a text", name));
    }
  }
  return problem;
}

void describe_elements(const warptune_value& value, detail::Argument& argument) {
  if (value.type == nullptr) return;
  const auto type = element_type_named(value.type);
  if (!type) {
    throw InputError(
        fmt::format("unknown type '{}'. {}", value.type, suggest(value.type, scalar_type_names())));
  }
  argument.stated_type = static_cast<std::int8_t>(type->scalar);
}

detail::Argument to_argument(const warptune_value& value) {
  // One object on every path, so that it is built where the caller wants it.
  detail::Argument argument;
  switch (value.kind) {
    case WARPTUNE_INTEGER: argument = detail::Argument(value.as.integer); break;
    case WARPTUNE_UNSIGNED: argument = detail::Argument(value.as.unsigned_integer); break;
    case WARPTUNE_REAL: argument = detail::Argument(value.as.real); break;
    case WARPTUNE_MEMORY:
      argument = detail::Argument(value.as.pointer);
      argument.capacity = value.size;
      if (value.type != nullptr) describe_elements(value, argument);
      break;
    case WARPTUNE_BYTES:
      argument.data = required(value.as.pointer, "an argument's bytes");
      argument.size = value.size;
      break;
    default: throw InputError("a kernel's argument must be a number, memory or bytes");
  }
  return argument;
}

warptune_value from_value(const Value& value) {
  if (value.is_text()) return warptune_text(value.text().c_str());
  if (!value.is_integer()) return warptune_real(value.real());
  if (value.integer() > INT64_MAX)
    return warptune_unsigned(static_cast<std::uint64_t>(value.integer()));
  return warptune_integer(static_cast<std::int64_t>(value.integer()));
}

}  // namespace warptune::c_api

warptune_value warptune_integer(int64_t value) {
  return {WARPTUNE_INTEGER, {.integer = value}, 0, nullptr};
}

warptune_value warptune_unsigned(uint64_t value) {
  return {WARPTUNE_UNSIGNED, {.unsigned_integer = value}, 0, nullptr};
}

warptune_value warptune_real(double value) {
  return {WARPTUNE_REAL, {.real = value}, 0, nullptr};
}

warptune_value warptune_text(const char* text) {
  return {WARPTUNE_TEXT, {.text = text}, 0, nullptr};
}

warptune_value warptune_memory(const void* pointer, size_t size) {
  return {WARPTUNE_MEMORY, {.pointer = pointer}, size, nullptr};
}

warptune_value warptune_bytes(const void* bytes, size_t size) {
  return {WARPTUNE_BYTES, {.pointer = bytes}, size, nullptr};
}
