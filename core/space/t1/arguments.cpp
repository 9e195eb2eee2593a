// Arguments and ReferenceArguments.
#include <fmt/core.h>

#include <algorithm>

#include "core/device/scalar_type.hpp"
#include "core/space/settings.hpp"
#include "core/space/t1/conversion.hpp"
#include "core/support/text.hpp"

namespace warptune::t1 {
namespace {

struct ElementType {
  ScalarType type = ScalarType::float32;
  /// Above 1 for a type such as float4.
  std::size_t lanes = 1;
};

class ArgumentConverter {
 public:
  explicit ArgumentConverter(Conversion& conversion)
      : conversion_(conversion),
        is_opencl_(conversion.take_word(conversion.kernel, "Language") == "opencl"),
        arguments_(empty_list(*conversion.kernel)),
        expected_files_(empty_map(*conversion.kernel)),
        expected_values_(empty_map(*conversion.kernel)) {}

  void convert() {
    if (const YamlNode* references = conversion_.take(conversion_.kernel, "ReferenceArguments")) {
      for (const YamlNode* reference : references->items()) admit_reference(*reference);
    }
    const YamlNode* listed = conversion_.take(conversion_.kernel, "Arguments");
    if (listed != nullptr) {
      for (const YamlNode* argument : listed->items()) convert_argument(*argument);
    }
    for (const auto& [target, reference] : references_) {
      if (expected_files_.find(target) != nullptr || expected_values_.find(target) != nullptr)
        continue;
      reference->where.fail(fmt::format("no vector argument is named '{}'", target),
                            "Check TargetName.");
    }
    if (!arguments_.children.empty())
      put(conversion_.result.space, "arguments", std::move(arguments_));
    put(conversion_.result.space, "verify", verification());
  }

 private:
  void admit_reference(const YamlNode& reference) {
    conversion_.pass_over(&reference, "Name");
    if (conversion_.take_word(&reference, "FillType") == "random") {
      return conversion_.note(reference,
                              "this reference has no effect: random values are no known output");
    }
    references_[conversion_.require(reference, "TargetName").text()] = &reference;
  }

  ElementType element_type(const YamlNode& argument) {
    const YamlNode& node = conversion_.require(argument, "Type");
    const std::string name = lowercase(node.text());
    if (name == "custom") {
      const double bytes = conversion_.require(argument, "TypeSize").number();
      if (bytes < 1 || bytes > 4096)
        node.where.fail("TypeSize must be from 1 to 4096", "It counts bytes.");
      return {ScalarType::uint8, static_cast<std::size_t>(bytes)};
    }
    conversion_.pass_over(&argument, "TypeSize");
    // So float16 is sixteen floats, and no half.
    for (const std::string base : {"half", "float", "double"}) {
      for (const std::size_t lanes : {2, 3, 4, 8, 16}) {
        if (name == base + std::to_string(lanes))
          return {*scalar_type_named(base), lanes == 3 && is_opencl_ ? 4 : lanes};
      }
    }
    const auto type = scalar_type_named(name);
    if (!type)
      node.where.fail(fmt::format("unknown type '{}'", node.text()),
                      suggest(name, scalar_type_names()));
    return {*type, 1};
  }

  // For Kernel Tuner a parameter's name stands for the list of its values here.
  [[nodiscard]] std::string size_of_vector(const YamlNode& node, std::size_t lanes) const {
    std::string size = conversion_.expression(node);
    const std::vector<std::string>& axes = conversion_.problem_axes;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const std::string written = fmt::format("ProblemSize[{}]", axis);
      for (std::size_t at = 0; (at = size.find(written, at)) != std::string::npos;
           at += axes[axis].size()) {
        size.replace(at, written.size(), axes[axis]);
      }
    }
    size = replace_words(
        size,
        [&](std::string_view word, std::string_view before,
            std::string_view after) -> std::optional<std::string> {
          const bool as_list =
              after.starts_with('[') ||
              (after.starts_with(')') && (before.ends_with("max(") || before.ends_with("min(") ||
                                          before.ends_with("len(") || before.ends_with("sum(")));
          if (word == "ProblemSize" && !axes.empty())
            return as_list || axes.size() > 1 ? "[" + join(axes, ", ") + "]" : axes[0];
          const auto parameter = conversion_.parameters.find(word);
          if (!as_list || parameter == conversion_.parameters.end()) return std::nullopt;
          return after.starts_with('[') ? operand(parameter->second) : parameter->second;
        });
    return lanes == 1 ? size : fmt::format("{} * {}", operand(size), lanes);
  }

  YamlNode fill_value(const YamlNode& argument, const char* otherwise) {
    const YamlNode* value = conversion_.take(&argument, "FillValue");
    if (value == nullptr) return scalar(otherwise, argument);
    const Value plain = parse_setting_value(value->text());
    return scalar(plain.is_text() ? conversion_.expression(*value) : plain.repr(), *value);
  }

  YamlNode random_fill(const YamlNode& argument, ScalarType type) {
    conversion_.decline(&argument, "RandomSeed",
                        "warptune's random fills are the same in every run");
    if (conversion_.has_problem_size && is_floating(type)) {
      const YamlNode* scale = conversion_.take(&argument, "FillValue");
      if (scale != nullptr && parse_number(scale->text()).value_or(0).real() != 1) {
        conversion_.decline(&argument, "FillValue",
                            "as in Kernel Tuner, Random is a standard normal");
      }
      return scalar("normal", argument);
    }
    YamlNode fill = empty_map(argument);
    YamlNode& bounds = put(fill, "random", empty_list(argument));
    put(bounds, "", "0", argument);
    put(bounds, "", fill_value(argument, "1"));
    return fill;
  }

  YamlNode fill_of(const YamlNode& argument, const ElementType& element) {
    const std::string kind = conversion_.take_word(&argument, "FillType", "constant");
    if (kind == "constant") return fill_value(argument, "0");
    if (kind == "random") return random_fill(argument, element.type);
    if (kind != "generator" && kind != "binaryraw") {
      const YamlNode& node = conversion_.require(argument, "FillType");
      node.where.fail(
          fmt::format("warptune cannot fill an argument by '{}'", node.text()),
          "Write the values to a file and use BinaryRaw, or use Constant, Random or Generator.");
    }
    const YamlNode& source = conversion_.require(argument, "DataSource");
    if (kind == "generator") {
      const std::string value = conversion_.expression(source);
      return scalar(is_floating(element.type) ? value : "int(" + value + ")", source);
    }
    YamlNode fill = empty_map(source);
    put(fill, "file", conversion_.path_to(source), source);
    return fill;
  }

  void convert_scalar(const YamlNode& argument, const ElementType& element, YamlNode& converted) {
    conversion_.pass_over(&argument, "AccessType");
    conversion_.pass_over(&argument, "Size");
    if (conversion_.take_word(&argument, "FillType", "constant") != "constant") {
      conversion_.decline(&argument, "FillType", "a scalar takes its FillValue");
    }
    const YamlNode value = fill_value(argument, "0");
    put(converted, "type", element.lanes == 1 ? name_of(element.type) : "struct", argument);
    if (element.lanes == 1) return put(converted, "value", value.scalar, value);
    YamlNode& field = put(put(converted, "fields", empty_list(argument)), "", empty_map(argument));
    put(field, "type", name_of(element.type), argument);
    YamlNode& lanes = put(field, "value", empty_list(argument));
    for (std::size_t lane = 0; lane < element.lanes; ++lane) put(lanes, "", value);
  }

  void convert_reference(const YamlNode& reference, const std::string& target,
                         const ElementType& element, YamlNode& converted) {
    YamlNode fill = fill_of(reference, element);
    if (fill.is_map()) {
      put(expected_files_, target, std::move(fill.children[0]));
    } else {
      put(expected_values_, target, std::move(fill));
    }
    const YamlNode* method = conversion_.take(&reference, "ValidationMethod");
    const YamlNode* given = conversion_.take(&reference, "ValidationThreshold");
    if (!is_floating(element.type)) return;
    const YamlNode threshold =
        given != nullptr ? scalar(given->text(), *given) : scalar("1.0e-4", reference);
    const std::size_t kind =
        method == nullptr ? 0
                          : method->choice({"SideBySideComparison", "SideBySideRelativeComparison",
                                            "AbsoluteDifference"});
    if (kind == 2)
      conversion_.note(*method,
                       "the threshold bounds each element's difference, and not their sum");
    YamlNode& verify = put(converted, "verify", empty_map(reference));
    put(verify, "rtol", kind == 1 ? threshold : scalar("0", reference));
    put(verify, "atol", kind == 1 ? scalar("1.0e-4", reference) : threshold);
  }

  void convert_vector(const YamlNode& argument, const ElementType& element, bool is_symbol,
                      YamlNode& converted) {
    const std::string name = converted.find("name")->text();
    const YamlNode& size = conversion_.require(argument, "Size");
    put(converted, "type", name_of(element.type), argument);
    put(converted, "size", size_of_vector(size, element.lanes), size);
    put(converted, "fill", fill_of(argument, element));
    const bool also_constant = conversion_.take_word(&argument, "MemType") == "constant";
    if (is_symbol || (also_constant && !is_opencl_))
      put(converted, "memory", is_symbol ? "constant" : "both", argument);
    const YamlNode* access = conversion_.take(&argument, "AccessType");
    const bool may_write = access != nullptr
                               ? access->choice({"ReadOnly", "WriteOnly", "ReadWrite"}) != 0
                               : !is_symbol && !also_constant;
    const std::string output = conversion_.take_word(&argument, "Output", "0");
    const auto reference = references_.find(name);
    if (!may_write && (output == "0" || output == "false") && reference == references_.end())
      return;
    // Also for WriteOnly: both tuners give it its fill, which a kernel may add to.
    put(converted, "access", "read_write", argument);
    has_output_ = true;
    if (reference != references_.end())
      return convert_reference(*reference->second, name, element, converted);
    if (!references_.empty()) put(converted, "verify", "none", argument);
  }

  void convert_argument(const YamlNode& argument) {
    const YamlNode* name = conversion_.take(&argument, "Name");
    YamlNode converted = empty_map(argument);
    put(converted, "name",
        name != nullptr ? name->text() : fmt::format("argument_{}", arguments_.children.size()),
        name != nullptr ? *name : argument);
    const ElementType element = element_type(argument);
    const YamlNode& memory = conversion_.require(argument, "MemoryType");
    const std::size_t kind = memory.choice({"Scalar", "Vector", "Symbol", "Local"});
    if (kind == 3)
      memory.where.fail("local memory is no argument in warptune",
                        "Give its bytes as SharedMemory.");
    if (kind == 0) {
      convert_scalar(argument, element, converted);
    } else {
      convert_vector(argument, element, kind == 2, converted);
    }
    put(arguments_, "", std::move(converted));
  }

  YamlNode verification() {
    const YamlNode& at = *conversion_.kernel;
    YamlNode verify = empty_map(at);
    if (!has_output_) {
      conversion_.note(at, "no argument is an output, so no candidate's results are compared");
      put(verify, "reference", "none", at);
    } else if (references_.empty()) {
      // Tilings add in other orders, and where signed values cancel that shows in a small result.
      put(verify, "reference", "default", at);
      put(verify, "rms_tol", "1.0e-4", at);
    } else {
      YamlNode& reference = put(verify, "reference", empty_map(at));
      if (!expected_files_.children.empty()) put(reference, "files", std::move(expected_files_));
      if (!expected_values_.children.empty()) put(reference, "values", std::move(expected_values_));
    }
    return verify;
  }

  Conversion& conversion_;
  bool is_opencl_;
  /// By the name of their target.
  std::map<std::string, const YamlNode*> references_;
  YamlNode arguments_;
  YamlNode expected_files_;
  YamlNode expected_values_;
  bool has_output_ = false;
};

}  // namespace

void convert_arguments(Conversion& conversion) {
  ArgumentConverter(conversion).convert();
}

}  // namespace warptune::t1
