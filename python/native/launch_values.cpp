#include "python/native/launch_values.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include "launcher/access.hpp"

namespace warptune::python {
namespace {

using detail::Number;

std::optional<Number> integer_within_64_bits(nb::handle integer) {
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(integer.ptr(), &overflow);
  if (overflow == 0) return Number(value);
  const unsigned long long large = PyLong_AsUnsignedLongLong(integer.ptr());
  if (PyErr_Occurred() == nullptr) return Number(large);
  PyErr_Clear();
  return std::nullopt;
}

/// Takes NumPy's scalars too.
std::optional<Number> number_in(nb::handle object) {
  PyObject* const given = object.ptr();
  if (PyLong_CheckExact(given)) return integer_within_64_bits(object);
  if (PyFloat_CheckExact(given)) return Number(PyFloat_AsDouble(given));
  if (PyBool_Check(given)) return Number(given == Py_True);
  // NumPy's item() costs a tenth of a launch, so it is asked only once what a type holds.
  static nb::handle known_real;
  if (object.type().is(known_real)) return Number(nb::cast<double>(object));
  // An array converts to a number too, but may wait for its device to do so.
  static const nb::handle item = interned("item");
  static const nb::handle length = interned("__len__");
  if (nb::hasattr(object.type(), length)) return std::nullopt;
  if (PyIndex_Check(given) != 0) {
    if (const auto integer = nb::steal(PyNumber_Index(given)))
      return integer_within_64_bits(integer);
    PyErr_Clear();
  }
  if (PyFloat_Check(given)) return Number(PyFloat_AsDouble(given));
  if (!nb::hasattr(object, item)) return std::nullopt;
  const nb::object plain = object.attr(item)();
  if (!known_real && PyFloat_CheckExact(plain.ptr()) && nb::hasattr(object, "is_integer"))
    known_real = object.type().inc_ref();
  return PyFloat_CheckExact(plain.ptr()) || PyBool_Check(plain.ptr()) ? number_in(plain)
                                                                      : std::nullopt;
}

std::string in_place_of_number(nb::handle object) {
  return PyLong_Check(object.ptr()) ? "an integer beyond 64 bits" : nb::inst_name(object).c_str();
}

std::string_view utf8_of(nb::handle text) {
  Py_ssize_t size = 0;
  const char* const data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) throw nb::python_error();
  return {data, static_cast<std::size_t>(size)};
}

void add_dimension(nb::handle key, nb::handle value, Problem& problem) {
  if (!PyUnicode_Check(key.ptr()))
    throw InputError(fmt::format("the problem's key {} is no name", nb::repr(key).c_str()));
  const std::string_view name = utf8_of(key);
  if (PyUnicode_Check(value.ptr())) return problem.add({name, utf8_of(value)});
  const auto number = number_in(value);
  if (!number) {
    throw InputError(fmt::format("the problem's '{}' must be a number or a text, not {}", name,
                                 in_place_of_number(value)));
  }
  switch (number->kind) {
    case Number::Kind::boolean: return problem.add({name, number->bits != 0});
    case Number::Kind::natural: return problem.add({name, number->bits});
    case Number::Kind::negative:
      return problem.add({name, static_cast<std::int64_t>(number->bits)});
    case Number::Kind::real: return problem.add({name, std::bit_cast<double>(number->bits)});
  }
}

Number required_number(nb::handle object, const ArgumentSpec& spec) {
  if (const auto number = number_in(object)) return *number;
  refuse_argument(spec.name, "takes a number, not " + in_place_of_number(object));
}

/// A space keeps a complex number as a vector of its two parts.
nb::object lanes_of(nb::handle object, std::size_t count, const ArgumentSpec& spec) {
  if (count == 1) return nb::make_tuple(object);
  const bool is_text = PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr());
  if (!is_text && PySequence_Size(object.ptr()) == static_cast<Py_ssize_t>(count))
    return nb::borrow(object);
  PyErr_Clear();
  if (count == 2 && PySequence_Check(object.ptr()) == 0 && nb::hasattr(object, "imag"))
    return nb::make_tuple(object.attr("real"), object.attr("imag"));
  refuse_argument(spec.name, fmt::format("takes a sequence of {} numbers{}", count,
                                         count == 2 ? ", or a complex number" : ""));
}

std::string encode_numbers(nb::handle object, const Numbers& numbers, const ArgumentSpec& spec) {
  const nb::object lanes = lanes_of(object, numbers.values.size(), spec);
  std::string bytes(spec.bytes, '\0');
  for (std::size_t i = 0; i < numbers.values.size(); ++i) {
    try {
      encode(detail::to_value(required_number(nb::object(lanes[i]), spec)), numbers.type,
             &bytes[i * size_of(numbers.type)]);
    } catch (const ValueError& error) {
      refuse_argument(spec.name, fmt::format("is refused: {}", error.what()));
    }
  }
  return bytes;
}

}  // namespace

nb::handle interned(const char* name) {
  PyObject* const text = PyUnicode_InternFromString(name);
  if (text == nullptr) throw nb::python_error();
  return text;
}

void read_problem(nb::handle mapping, Problem& problem) {
  if (PyDict_Check(mapping.ptr())) {
    for (const auto& [key, value] : nb::borrow<nb::dict>(mapping))
      add_dimension(key, value, problem);
  } else if (nb::hasattr(mapping, "items")) {
    for (const nb::handle item : mapping.attr("items")())
      add_dimension(nb::object(item[0]), nb::object(item[1]), problem);
  } else {
    throw InputError(fmt::format("the problem comes first, as a dict such as {{'n': 1024}}, not {}",
                                 nb::inst_name(mapping).c_str()));
  }
}

std::string encode_argument(nb::handle object, const ArgumentSpec& spec) {
  if (const auto* numbers = spec.as<Numbers>()) return encode_numbers(object, *numbers, spec);
  const auto view = nb::steal(PyMemoryView_FromObject(object.ptr()));
  if (!view) {
    PyErr_Clear();
    refuse_argument(spec.name,
                    fmt::format("takes a struct of {} bytes, such as a NumPy record or a "
                                "ctypes.Structure, not {}",
                                spec.bytes, nb::inst_name(object).c_str()));
  }
  const nb::bytes bytes(view);
  return {bytes.c_str(), bytes.size()};
}

detail::Argument value_argument(nb::handle object, const ArgumentSpec& spec,
                                std::forward_list<std::string>& storage) {
  detail::Argument argument;
  if (spec.type || spec.as<TextureSpec>() != nullptr) {
    argument.kind = detail::Argument::Kind::number;
    argument.number = required_number(object, spec);
  } else {
    const std::string& bytes = storage.emplace_front(encode_argument(object, spec));
    argument.data = bytes.data();
    argument.size = bytes.size();
  }
  return argument;
}

detail::Argument memory_argument(void* handle, const Array& array, std::string_view name,
                                 bool is_output) {
  if (is_output && array.is_read_only) refuse_argument(name, "is an output, but is read-only");
  detail::Argument argument(handle);
  argument.capacity = array.bytes();
  argument.stated_type = static_cast<std::int8_t>(array.type);
  return argument;
}

}  // namespace warptune::python
