// KernelSpecification, but for its arguments.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/device/compile_options.hpp"
#include "core/space/t1/conversion.hpp"
#include "core/support/text.hpp"

namespace warptune::t1 {
namespace {

constexpr std::array<const char*, 3> axis_names{"X", "Y", "Z"};
constexpr std::array<const char*, 3> usual_block_names{"block_size_x", "block_size_y",
                                                       "block_size_z"};
constexpr std::array<const char*, 3> usual_block{"256", "1", "1"};

using Axes = std::array<YamlNode, 3>;

YamlNode axes_node(Axes axes, const YamlNode& at) {
  std::size_t count = 3;
  while (count > 1 && axes[count - 1].scalar == "1") --count;
  if (count == 1) return std::move(axes[0]);
  YamlNode list = empty_list(at);
  for (std::size_t axis = 0; axis < count; ++axis) put(list, "", std::move(axes[axis]));
  return list;
}

void convert_problem(Conversion& conversion, const YamlNode& size) {
  YamlNode problem = empty_map(size);
  const std::vector<const YamlNode*> axes = size.items();
  if (axes.size() > 3) size.where.fail("ProblemSize has over three axes", "Give one to three.");
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::string text = conversion.expression(*axes[axis]);
    std::string name = fmt::format("size_{}", "xyz"[axis]);
    while (conversion.parameters.contains(name)) name.insert(0, "problem_");
    const bool is_number = parse_number(text).has_value();
    if (is_number) put(problem, name, text, *axes[axis]);
    conversion.problem_axes.push_back(is_number ? name : operand(text));
  }
  if (!problem.children.empty()) put(conversion.result.space, "problem", std::move(problem));
}

// Each axis's parameter, or nothing. Other capitalisations take the axes in sorted order.
std::array<std::string, 3> block_parameters(const Conversion& conversion) {
  std::array<std::string, 3> names;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (conversion.parameters.contains(usual_block_names[axis]))
      names[axis] = usual_block_names[axis];
  }
  if (!std::ranges::all_of(names, &std::string::empty)) return names;
  std::size_t axis = 0;
  for (const auto& [name, values] : conversion.parameters) {
    if (axis < 3 && std::ranges::count(usual_block_names, lowercase(name)) > 0)
      names[axis++] = name;
  }
  return names;
}

std::string grid_divisor(const Conversion& conversion, const YamlNode& node) {
  const std::string text =
      replace_words(conversion.expression(node),
                    [&](std::string_view word, auto, auto) -> std::optional<std::string> {
                      const auto* block = std::ranges::find(usual_block_names, word);
                      if (block == usual_block_names.end() || conversion.parameters.contains(word))
                        return std::nullopt;
                      return usual_block[block - usual_block_names.begin()];
                    });
  return operand(text) == text ? text : "int(" + text + ")";
}

void launch_from_problem_size(Conversion& conversion, YamlNode& launch) {
  const YamlNode& size = conversion.require(*conversion.kernel, "ProblemSize");
  convert_problem(conversion, size);
  const std::array<std::string, 3> names = block_parameters(conversion);
  Axes block;
  Axes grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    block[axis] = scalar(names[axis].empty() ? usual_block[axis] : names[axis], size);
    const YamlNode* listed =
        conversion.take(conversion.kernel, std::string("GridDiv") + axis_names[axis]);
    std::vector<std::string> divisors;
    if (listed != nullptr) {
      for (const YamlNode* item : listed->items())
        divisors.push_back(grid_divisor(conversion, *item));
    }
    if (divisors.empty() && !names[axis].empty()) divisors = {names[axis]};
    const std::string length =
        axis < conversion.problem_axes.size() ? conversion.problem_axes[axis] : "1";
    grid[axis] = scalar(
        divisors.empty() ? length : fmt::format("ceil_div({}, {})", length, join(divisors, " * ")),
        listed != nullptr ? *listed : size);
  }
  put(launch, "block", axes_node(std::move(block), size));
  put(launch, "grid", axes_node(std::move(grid), size));
  conversion.pass_over(conversion.kernel, "GlobalSizeType");
  conversion.decline(conversion.kernel, "GlobalSize",
                     "as in Kernel Tuner, ProblemSize and GridDiv give the grid");
  conversion.decline(
      conversion.kernel, "LocalSize",
      names[0].empty()
          ? "as in Kernel Tuner, a block has 256 threads unless there is a block_size_x"
          : "as in Kernel Tuner, the block_size parameters give the block");
}

void launch_from_global_size(Conversion& conversion, const std::string& language,
                             YamlNode& launch) {
  const YamlNode& local = conversion.require(*conversion.kernel, "LocalSize");
  const YamlNode& global = conversion.require(*conversion.kernel, "GlobalSize");
  // The BAT suite reads KTT's dialect with another default, and rounds up where KTT truncates.
  const bool is_bat = conversion.take(&conversion.root, "BenchmarkConfig") != nullptr;
  const YamlNode* type = conversion.take(conversion.kernel, "GlobalSizeType");
  const bool counts_threads = type != nullptr ? type->choice({"OpenCL", "CUDA", "Vulkan"}) == 0
                                              : !is_bat && language == "opencl";
  const auto extent = [&](const YamlNode& size, std::size_t axis) {
    const YamlNode* given = conversion.take(&size, axis_names[axis]);
    return given != nullptr ? scalar(conversion.expression(*given), *given) : scalar("1", size);
  };
  Axes block;
  Axes grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    block[axis] = extent(local, axis);
    grid[axis] = extent(global, axis);
    if (!counts_threads || block[axis].scalar == "1") continue;
    std::string& blocks = grid[axis].scalar;
    blocks = is_bat ? fmt::format("ceil_div({}, {})", blocks, block[axis].scalar)
                    : fmt::format("{} // {}", operand(blocks), operand(block[axis].scalar));
  }
  put(launch, "block", axes_node(std::move(block), local));
  put(launch, "grid", axes_node(std::move(grid), global));
}

void convert_options(Conversion& conversion, const std::string& language, YamlNode& kernel,
                     YamlNode& compile) {
  const YamlNode* given = conversion.take(conversion.kernel, "CompilerOptions");
  if (given == nullptr) return;
  YamlNode options = empty_list(*given);
  YamlNode folders = empty_list(*given);
  std::string pending;
  for (const YamlNode* item : given->items()) {
    for (const std::string& word : option_words({item->text()})) {
      // Each of these two may be followed by its value, in the same item or the next.
      const std::string option = std::exchange(pending, {}) + word;
      if (option.empty() || option == "-I" || option == "-D") {
        pending = option;
      } else if (option.starts_with("-I")) {
        put(folders, "", conversion.path_to(option.substr(2)), *item);
      } else if (language == "opencl" && contains(option, "-std=c++")) {
        conversion.note(*item,
                        fmt::format("the option {} has no effect: it is not OpenCL's", option));
      } else {
        put(options, "", option, *item);
      }
    }
  }
  if (!folders.children.empty()) put(kernel, "include_dirs", std::move(folders));
  if (!options.children.empty()) put(compile, "options", std::move(options));
}

std::string function_of(Conversion& conversion, const YamlNode& name) {
  std::vector<std::string> types;
  if (const YamlNode* listed = conversion.take(conversion.kernel, "KernelTypeNames")) {
    for (const YamlNode* type : listed->items()) types.push_back(type->text());
  }
  return types.empty() ? name.text() : fmt::format("{}<{}>", name.text(), join(types, ", "));
}

}  // namespace

void convert_kernel(Conversion& conversion) {
  const YamlNode& given = conversion.require(conversion.root, "KernelSpecification");
  const YamlNode& language_node = conversion.require(given, "Language");
  const std::string language = lowercase(language_node.text());
  if (language != "cuda" && language != "opencl") {
    language_node.where.fail(fmt::format("warptune cannot compile {}", language_node.text()),
                             "It takes CUDA and OpenCL.");
  }
  YamlNode kernel = empty_map(given);
  const YamlNode& file = conversion.require(given, "KernelFile");
  const YamlNode& name = conversion.require(given, "KernelName");
  put(kernel, "source", conversion.path_to(file), file);
  put(kernel, "function", function_of(conversion, name), name);
  put(kernel, "backends", language, language_node);
  put(kernel, "convention", "kernel_tuner", given);
  YamlNode compile = empty_map(given);
  convert_options(conversion, language, kernel, compile);

  YamlNode launch = empty_map(given);
  if (conversion.has_problem_size) {
    launch_from_problem_size(conversion, launch);
  } else {
    launch_from_global_size(conversion, language, launch);
  }
  if (const YamlNode* bytes = conversion.take(&given, "SharedMemory");
      bytes && bytes->text() != "0") {
    put(launch, "shared_bytes", conversion.expression(*bytes), *bytes);
  }
  conversion.pass_over(&given, "BenchmarkName");
  conversion.decline(&given, "Device", "choose the device with --device");
  conversion.decline(&given, "SimulationInput", "give that file to 'warptune replay'");

  YamlNode& space = conversion.result.space;
  put(space, "kernel", std::move(kernel));
  if (!compile.children.empty()) put(space, "compile", std::move(compile));
  put(space, "launch", std::move(launch));
}

}  // namespace warptune::t1
