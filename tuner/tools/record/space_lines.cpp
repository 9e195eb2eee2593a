#include "tuner/tools/record/space_lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/device/compile_options.hpp"
#include "core/device/launch_shape.hpp"
#include "core/recording/data.hpp"
#include "core/recording/kernel_name.hpp"
#include "core/support/text.hpp"
#include "tuner/tools/init/space_text.hpp"
#include "tuner/tools/record/argument_lines.hpp"
#include "tuner/tools/record/launch_formulas.hpp"

namespace warptune::recorded {
namespace {

constexpr std::size_t comment_width = 100;

// A compiler's or a reader's message keeps its lines.
std::string comment_lines(const std::string& text) {
  if (const std::size_t end = text.find('\n'); end != std::string::npos)
    return comment_lines(text.substr(0, end)) + comment_lines(text.substr(end + 1));
  std::string lines = "#";
  std::size_t line_start = 0;
  for (const std::string& word : split(text, ' ')) {
    if (lines.size() - line_start + word.size() >= comment_width) {
      line_start = lines.size() + 1;
      lines += "\n#";
    }
    lines += " " + word;
  }
  return lines + "\n";
}

std::string axes_text(std::vector<std::string> axes) {
  while (axes.size() > 1 && axes.back() == "1") axes.pop_back();
  for (std::string& axis : axes) {
    if (axes.size() > 1 && contains(axis, ",")) axis = fmt::format("\"{}\"", axis);
  }
  return axes.size() == 1 ? axes[0] : "[" + join(axes, ", ") + "]";
}

class SpaceLines {
 public:
  SpaceLines(const SpaceSources& from, const Build& build, const Plan& plan)
      : from_(from), proposal_(from.proposal), build_(build), plan_(plan), launch_(*plan.launch) {}

  SpaceTemplate write(bool verifies, const std::vector<std::string>& remarks) {
    for (const Dimension& dimension : plan_.dimensions)
      space_.problem.items.push_back({dimension.name, dimension.in(launch_.call)});
    const LaunchFormulas formulas =
        infer_launch(from_.text, proposal_, plan_, from_.manifest.calls, space_);
    write_head(remarks);
    write_compile();
    space_.text += SpaceTemplate::problem_slot;
    write_parameters(formulas);
    write_launch(formulas);
    write_arguments(write_argument_lines(plan_, relative(data_folder(from_.recording)),
                                         formulas.grid[0], space_),
                    verifies);
    return std::move(space_);
  }

 private:
  void line(const std::string& code, const std::string& comment = "") {
    space_.text += comment.empty() ? code + "\n" : fmt::format("{}  # {}\n", code, comment);
  }

  [[nodiscard]] std::string relative(const fs::path& path) const {
    return path.lexically_relative(from_.recording.parent_path());
  }

  void write_head(const std::vector<std::string>& remarks) {
    space_.text += comment_lines(fmt::format(
        "{}, as recorded on {}. The default is the application's own launch, and every candidate "
        "must give the output that the application got. So a wrong GUESS loses candidates.",
        name_of_symbol(launch_.call.symbol), launch_.device));
    for (const std::string& remark : remarks)
      space_.text += "#\n" + comment_lines("Note: " + remark + ".");
    line("version: 1");
    line("recording: " + init::yaml_scalar(relative(from_.recording)));
    line("kernel:");
    line("  source: " + init::yaml_scalar(relative(from_.source.file)));
    if (from_.source.file.extension() != ".cu") line("  backends: [cuda]");
    line("  function: " + init::yaml_scalar(proposal_.function));
    std::vector<std::string> folders;
    for (const fs::path& folder : from_.source.include_dirs) folders.push_back(relative(folder));
    if (!folders.empty()) line("  include_dirs: " + init::yaml_list(folders));
  }

  void write_compile() {
    line(build_.has_recorded_code
             ? "\n# These settings give the very machine code that the application ran."
             : "\n# GUESS: these settings give other machine code than the application ran.");
    line("compile:");
    line(fmt::format("  compiler: {}", build_.uses_nvcc ? "nvcc" : "nvrtc"));
    std::vector<std::string> options;
    for (const std::string& word : build_.options) options.push_back(option_item(word));
    if (!options.empty()) line("  options: " + init::yaml_list(options));
    line("  max_registers: " + proposal_.register_cap);
  }

  static std::string parameter_line(const Tunable& tunable) {
    const std::string values = fmt::format("[{}]", fmt::join(tunable.values, ", "));
    return fmt::format(
        "{}: {}", tunable.name,
        tunable.replaces ? fmt::format("{{values: {}, define: replace}}", values) : values);
  }

  void write_parameters(const LaunchFormulas& formulas) {
    line("\n# The first value of each is the application's.");
    line("parameters:");
    for (const Tunable& tunable : proposal_.tunables)
      line("  " + parameter_line(tunable), tunable.comment);
    if (!formulas.blocks.empty()) {
      line(fmt::format("  {}: [{}, \"[device.sm_count * 2**power for power in range(6)]\"]",
                       formulas.blocks, formulas.recorded_blocks),
           "GUESS: the kernel strides over its grid");
    }
    if (!proposal_.left_alone.empty())
      line(
          "  # These may change what the kernel computes. Tune one only if you know that it does "
          "not.");
    for (const Tunable& constant : proposal_.left_alone) line("  # " + parameter_line(constant));

    std::vector<std::string> axes(proposal_.block.begin(), proposal_.block.end());
    std::erase(axes, "1");
    if (axes.size() < 2) return;
    line("constraints:");
    line(fmt::format("  - {} <= {} <= 1024",
                     std::min<std::uint64_t>(32, volume(launch_.call.shape.block)),
                     join(axes, " * ")));
  }

  void write_launch(const LaunchFormulas& formulas) {
    line("\nlaunch:");
    line("  block: " + axes_text({proposal_.block.begin(), proposal_.block.end()}));
    line("  grid: " + axes_text(formulas.grid), "GUESS: " + formulas.grid_basis);
    if (!formulas.shared_bytes.empty())
      line("  shared_bytes: " + formulas.shared_bytes, "GUESS: " + formulas.shared_basis);
    if (launch_.shared_carveout >= 0)
      line(fmt::format("  shared_carveout: {}", launch_.shared_carveout));
    if (volume(launch_.cluster) > 1)
      line(fmt::format("  cluster: [{}]", fmt::join(launch_.cluster, ", ")));
    if (launch_.cooperative) line("  cooperative: true");
  }

  void write_arguments(const ArgumentLines& lines, bool verifies) {
    if (!lines.allocations.empty()) {
      line("\n# Memory that several pointers share, or that a pointer in memory leads to.");
      space_.text += "allocations:\n" + lines.allocations;
    }
    space_.text +=
        lines.arguments.empty() ? "\narguments: []\n" : "\narguments:\n" + lines.arguments;
    if (!verifies) return line("verify: {reference: none}");
    line(
        "\n# What the application's own launch left. For scratch memory, remove its line here, and "
        "give");
    line("# its buffer 'verify: none'.");
    space_.text += "verify:\n  reference:\n    files:\n" + lines.expected;
    line("  # rms_tol: 1.0e-5", "add this where a parameter reorders a sum whose terms cancel");
  }

  const SpaceSources& from_;
  const Proposal& proposal_;
  const Build& build_;
  const Plan& plan_;
  const Launch& launch_;
  SpaceTemplate space_;
};

}  // namespace

SpaceTemplate write_space_lines(const SpaceSources& from, const Build& build, const Plan& plan,
                                bool verifies, const std::vector<std::string>& remarks) {
  return SpaceLines(from, build, plan).write(verifies, remarks);
}

}  // namespace warptune::recorded
