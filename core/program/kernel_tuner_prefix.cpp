#include "core/program/kernel_tuner_prefix.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune {
namespace {

// Lines stay, so that the compiler's messages keep their numbers.
void remove_unroll_pragmas(std::string& text, const std::vector<std::string>& names) {
  std::string kept;
  for_each_line(text, text, Lines::physical, [&](const SourceLine& line) {
    const bool is_removed =
        line.keyword == "pragma" && line.subject == "unroll" &&
        std::ranges::count(names, first_word(after(line.code, line.subject))) > 0;
    (kept += is_removed ? "" : line.text) += '\n';
  });
  text = kept.substr(0, kept.size() - (text.ends_with('\n') ? 0 : 1));
}

}  // namespace

KernelTunerPrefix::KernelTunerPrefix(const Instance& instance, const KernelSpec& kernel,
                                     const Bindings& bindings, const Words& other_words) {
  const Space& space = instance.space();
  const SourceSet& sources = *kernel.sources;
  const auto mentioned = [&](const std::string& name) {
    return sources.contains_word(name) || other_words.contains(name);
  };
  const auto offer = [&](const std::string& name, std::uint64_t value) {
    const bool is_variable = std::ranges::count(space.parameters, name, &Variable::name) +
                                 std::ranges::count(space.problem, name, &Variable::name) >
                             0;
    if (!is_variable && mentioned(name)) macros_.emplace_back(name, std::to_string(value));
  };
  const LaunchShape shape = evaluate_launch(kernel.launch, bindings);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!kernel.launch.grid.empty())
      offer(fmt::format("grid_size_{}", "xyz"[axis]), shape.grid[axis]);
    offer(fmt::format("block_size_{}", "xyz"[axis]), shape.block[axis]);
  }
  offer("kernel_tuner", 1);

  // Kernel Tuner spells booleans as Python does, which only a source that knows those words can
  // use.
  const bool knows_python = sources.contains_word("True") || sources.contains_word("False");
  for (const auto* variables : {&space.problem, &space.parameters}) {
    for (const Variable& variable : *variables) {
      const std::string& name = variable.name;
      const bool wanted =
          variable.define == Define::when_mentioned && (mentioned(name) || sources.pastes_tokens());
      if (!wanted && variable.define != Define::always) continue;
      const Value& value = bindings[variable.slot];
      const std::string text =
          value.is_integer() && !knows_python ? Value(value.integer()).str() : value.str();
      const bool unrolls = contains(name, "loop_unroll_factor");
      if (unrolls && text == "0") not_unrolled_.push_back(name);
      if (!unrolls || !instance.device().traits().compiles_to_ptx) {
        macros_.emplace_back(name, text);
      } else if (text != "0") {
        declarations_ += fmt::format("constexpr int {} = {};\n", name, text);
      }
    }
  }
}

void KernelTunerPrefix::apply_unroll_factors(CompileRequest& request) const {
  request.source.insert(0, declarations_);
  if (not_unrolled_.empty()) return;
  remove_unroll_pragmas(request.source, not_unrolled_);
  for (auto& [name, text] : request.headers) remove_unroll_pragmas(text, not_unrolled_);
}

}  // namespace warptune
