#include "tuner/tools/record/changes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "core/recording/kernel_name.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/tools/init/declarations.hpp"

namespace warptune::recorded {
namespace {

constexpr std::size_t most_launch_sites = 3;
// Static and dynamic together. A launch that asks for more is refused, unless the kernel opts in.
constexpr std::uint64_t usual_shared_limit = std::uint64_t{48} << 10;

std::string with_values(const std::string& formula, const Settings& values) {
  return replace_words(formula, [&](std::string_view word) {
    const Value* value = values.find(word);
    return value != nullptr ? value->str() : std::string(word);
  });
}

/// A formula's `ceil_div(size, divisor)`, with the text around it.
struct Division {
  std::string before;
  std::string size;
  std::int64_t divisor;
  std::string after;
};

std::optional<Division> division_in(const std::string& text) {
  std::smatch found;
  if (!std::regex_search(text, found, std::regex(R"(ceil_div\(([^(),]+), ([^(),]+)\))")))
    return std::nullopt;
  const std::int64_t divisor = init::whole_number(found[2]).value_or(0);
  if (divisor < 1) return std::nullopt;
  return Division{found.prefix(), found[1], divisor, found.suffix()};
}

// Formulas of the space with the configuration's values, as a C++ program can take them.
std::string in_cpp(const std::vector<Expression>& axes, const Settings& config) {
  std::vector<std::string> texts;
  for (const Expression& axis : axes) {
    std::string text = with_values(axis.text(), config);
    if (const auto division = division_in(text)) {
      const auto& [before, size, divisor, after] = *division;
      const bool is_whole = before.empty() && after.empty();
      const std::string quotient = fmt::format("({} + {}) / {}", size, divisor - 1, divisor);
      text = is_whole ? quotient : fmt::format("{}({}){}", before, quotient, after);
    }
    const auto number = init::whole_number(text);
    texts.push_back(number ? std::to_string(*number) : text);
  }
  return join(texts, " by ");
}

// The lines on which the sources launch the kernel, preferably with the template's very numbers.
std::vector<std::string> launch_sites(const SourceSet& sources, const std::string& function) {
  const std::string name = short_name(function);
  std::vector<std::pair<int, std::string>> sites;
  for (const SourceFile& file : sources.files()) {
    std::size_t number = 0;
    for (const std::string& line : split(blank_comments_and_literals(file.text), '\n')) {
      ++number;
      std::set<std::string_view> words;
      for_each_word(line, [&](std::string_view word) { words.insert(word); });
      if (!words.contains(name) || contains(line, "__global__") ||
          !(contains(line, "<<<") || contains(line, "Launch") || contains(line, "&" + name)))
        continue;
      int likeness = 0;
      for_each_word(function,
                    [&](std::string_view word) { likeness += words.contains(word) ? 1 : 0; });
      sites.emplace_back(likeness, fmt::format("{}:{}", file.name, number));
    }
  }
  if (sites.empty()) return {};
  const int greatest = std::ranges::max(sites).first;
  std::vector<std::string> best;
  for (const auto& [likeness, place] : sites) {
    if (likeness == greatest && best.size() < most_launch_sites) best.push_back(place);
  }
  return best;
}

class ChangeLister {
 public:
  ChangeLister(const Runs& runs, const BuildFlags& recorded, Advice& advice)
      : runs_(runs),
        first_(runs[0].first),
        default_(runs[0].second.default_config),
        recorded_(recorded),
        advice_(advice) {}

  void list() {
    const BuildFlags after = build_of(first_, advice_.config, runs_[0].second.results_file);
    advice_.edits = after.edits;
    for (const BuildFlags::Edit& edit : after.edits) {
      const Value* was = default_.find(edit.name);
      advice_.changes.push_back(fmt::format("{}: change {}{} to {}", edit.place, edit.name,
                                            was != nullptr ? " from " + was->str() : "",
                                            edit.value));
    }
    for (const std::string& flag : after.flags) {
      const bool is_edited = std::ranges::any_of(after.edits, [&](const BuildFlags::Edit& edit) {
        return flag.starts_with("-D" + edit.name + "=");
      });
      if (!is_edited && std::ranges::count(recorded_.flags, flag) == 0)
        advice_.flags.push_back(flag);
    }
    if (!advice_.flags.empty())
      advice_.changes.push_back("compile with " + join(advice_.flags, " "));
    describe_launch(after.function);
    opt_in_to_shared_memory(after.function);
    warn_of_partial_tiles();
    warn_of_other_kernels();
    warn_of_other_files();
  }

 private:
  // The tuner opts in by itself. An application that does not check its launch would go on with a
  // stale output.
  void opt_in_to_shared_memory(const std::string& function) {
    std::uint64_t needed = 0;
    bool grows_past_limit = false;
    for (const auto& [instance, outcome] : runs_) {
      const auto in_all = [&](const Settings& config) {
        return outcome.known_results.find(config)->resources.shared_bytes.value_or(
            shape_of(instance, config).shared_bytes);
      };
      needed = std::max(needed, shape_of(instance, advice_.config).shared_bytes);
      grows_past_limit |=
          in_all(advice_.config) > std::max(usual_shared_limit, in_all(outcome.default_config));
    }
    if (!grows_past_limit) return;
    advice_.changes.push_back(
        fmt::format("before the launch, call cudaFuncSetAttribute({}, "
                    "cudaFuncAttributeMaxDynamicSharedMemorySize, {})",
                    function, needed));
  }

  // An application may round its sizes to its own tile, and its kernel then needs no bounds check.
  void warn_of_partial_tiles() {
    for (const Expression& axis : first_.space().kernels[0].launch.grid) {
      const auto was = division_in(with_values(axis.text(), default_));
      const auto now = division_in(with_values(axis.text(), advice_.config));
      if (!was || !now || !now->before.empty() || was->divisor % now->divisor == 0 ||
          init::whole_number(now->size))
        continue;
      if (std::ranges::all_of(runs_, [&](const auto& run) {
            return init::whole_number(with_values(now->size, run.first.problem())).value_or(1) %
                       now->divisor ==
                   0;
          })) {
        add_once(
            advice_.cautions,
            fmt::format("It is verified only where {} is a multiple of {}. For any other, make "
                        "sure that the kernel checks its bounds.",
                        now->size, now->divisor));
      }
    }
  }

  void warn_of_other_files() {
    for (const BuildFlags::Edit& edit : advice_.edits) {
      const std::string file = edit.place.substr(0, edit.place.find(':'));
      if (file.ends_with(".cu")) continue;
      add_once(advice_.cautions,
               fmt::format("Other files that include {} change too, and are not verified.", file));
    }
  }

  void warn_of_other_kernels() {
    const init::Declarations found = init::read_declarations(*first_.space().kernels[0].sources);
    const auto warn = [&](const std::string& what, const auto& affects, const char* remedy) {
      std::vector<std::string> names;
      for (const init::KernelDeclaration& kernel : found.kernels) {
        if (short_name(kernel.name) != short_name(recorded_.function) && affects(kernel))
          names.push_back(kernel.name);
      }
      if (names.empty()) return;
      advice_.cautions.push_back(fmt::format("{} also reaches {}, which is not verified. {}.", what,
                                             excerpt(join(names, ", ")), remedy));
    };
    std::vector<std::string> names;
    for (const BuildFlags::Edit& edit : advice_.edits) names.push_back(edit.name);
    for (const std::string& flag : advice_.flags) {
      if (flag.starts_with("-D")) names.push_back(flag.substr(2, flag.find('=') - 2));
      if (!flag.starts_with("-maxrregcount")) continue;
      warn(
          flag, [](const auto&) { return true; }, "Put __maxnreg__ on this kernel instead");
    }
    for (const std::string& name : names) {
      warn(
          name,
          [&](const init::KernelDeclaration& kernel) {
            return init::has_token(found.reached_from(kernel), name);
          },
          "Give this kernel a constant of its own");
    }
  }

  void describe_launch(const std::string& function) {
    const bool is_moved = std::ranges::any_of(runs_, [&](const auto& run) {
      return shape_of(run.first, advice_.config) != shape_of(run.first, run.second.default_config);
    });
    if (!is_moved && function == recorded_.function) return;
    const KernelSpec& kernel = first_.space().kernels[0];
    const std::vector<std::string> sites = launch_sites(*kernel.sources, recorded_.function);
    std::string text = fmt::format("{}launch {} with block {} and grid {}",
                                   sites.empty() ? "" : join(sites, " or ") + ": ", function,
                                   in_cpp(kernel.launch.block, advice_.config),
                                   in_cpp(kernel.launch.grid, advice_.config));
    if (const auto& bytes = kernel.launch.shared_bytes) {
      text += ", and " +
              (runs_.size() == 1 ? std::to_string(shape_of(first_, advice_.config).shared_bytes)
                                 : in_cpp({*bytes}, advice_.config)) +
              " bytes of shared memory";
    }
    advice_.changes.push_back(std::move(text));
    for (const BufferSpec& buffer : first_.space().buffers) {
      if (!buffer.reduce || !is_moved) continue;
      advice_.changes.push_back(
          fmt::format("'{}' then gets {} partial results, and only their total is verified: make "
                      "room for them, and combine them all",
                      buffer.name, in_cpp({buffer.size}, advice_.config)));
    }
  }

  const Runs& runs_;
  const Instance& first_;
  const Settings& default_;
  const BuildFlags& recorded_;
  Advice& advice_;
};

}  // namespace

Shape shape_of(const Instance& instance, const Settings& config) {
  const LaunchShape shape =
      evaluate_launch(instance.space().kernels[0].launch, instance.bind(config));
  return {shape.grid, shape.block, shape.shared_bytes};
}

void list_changes(const Runs& runs, const BuildFlags& recorded, Advice& advice) {
  ChangeLister(runs, recorded, advice).list();
}

}  // namespace warptune::recorded
