#include "tuner/tools/record/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/recording/kernel_name.hpp"
#include "core/recording/manifest.hpp"
#include "core/support/text.hpp"
#include "tuner/base/statistics.hpp"
#include "tuner/tools/init/declarations.hpp"

namespace warptune::recorded {
namespace {

using Runs = std::vector<std::pair<Instance, TuningOutcome>>;
constexpr std::size_t most_launch_sites = 3;

// The time from the finals, where it took part in them.
std::optional<double> time_in(const TuningOutcome& outcome, const Settings& config) {
  const Result* result = outcome.known_results.find(config);
  return result != nullptr && result->ok() ? std::optional(result->time_ms) : std::nullopt;
}

Shape shape_of(const Instance& instance, const Settings& config) {
  const LaunchShape shape =
      evaluate_launch(instance.space().kernels[0].launch, instance.bind(config));
  return {shape.grid, shape.block, shape.shared_bytes};
}

// A formula of the space, with the configuration's values in place of the parameters.
std::string with_values(const std::vector<Expression>& axes, const Settings& config) {
  std::vector<std::string> texts;
  texts.reserve(axes.size());
  for (const Expression& axis : axes) {
    texts.push_back(replace_words(axis.text(), [&](std::string_view word) {
      const Value* value = config.find(word);
      return value != nullptr ? value->str() : std::string(word);
    }));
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

class Adviser {
 public:
  explicit Adviser(const Runs& runs)
      : runs_(runs),
        first_(runs[0].first),
        default_(runs[0].second.default_config),
        manifest_(read_manifest(first_.space().recording / manifest_name)) {}

  std::optional<Advice> advise() {
    advice_.space = first_.space().name;
    advice_.source = manifest_.source;
    for (const auto& [instance, outcome] : runs_) {
      const auto time = time_in(outcome, outcome.default_config);
      if (!time) return std::nullopt;
      advice_.gains.push_back({instance.problem(), *time, *time, 0});
    }
    find_shares();
    advice_.config = default_;
    if (const auto config = choose()) {
      advice_.config = *config;
      for (std::size_t i = 0; i < runs_.size(); ++i)
        advice_.gains[i].tuned_ms = *time_in(runs_[i].second, *config);
      list_changes();
    } else if (std::ranges::any_of(runs_, [&](const auto& run) {
                 return !is_measured_everywhere(run.second.ranking[0].config);
               })) {
      advice_.cautions.emplace_back(
          "Some winners were not measured at the other sizes. To find one for all, tune with "
          "--strategy exhaustive.");
    }
    if (!advice_.changes.empty() && untuned_share_ > 0) {
      advice_.cautions.push_back(
          fmt::format("Launches of other shapes or template arguments took a further {:.1f}%. The "
                      "change is neither verified nor timed for them.",
                      100 * untuned_share_));
    }
    return std::move(advice_);
  }

 private:
  [[nodiscard]] bool is_measured_everywhere(const Settings& config) const {
    return std::ranges::all_of(
        runs_, [&](const auto& run) { return run.second.known_results.find(config) != nullptr; });
  }

  // Problems that are launched alike cannot be told apart, so they share their launches' time.
  void find_shares() {
    const auto total = static_cast<double>(std::max<std::uint64_t>(manifest_.nanoseconds(), 1));
    const std::string name = short_name(first_.space().kernels[0].function);
    std::vector<Shape> shapes;
    for (const auto& [instance, outcome] : runs_)
      shapes.push_back(shape_of(instance, outcome.default_config));
    for (const Kernel& kernel : manifest_.kernels) {
      if (short_name(kernel.symbol) != name) continue;
      for (const Usage& usage : kernel.shapes) {
        const auto alike = is_named(kernel.symbol, recorded_.function)
                               ? std::ranges::count(shapes, usage.shape)
                               : 0;
        const double share = static_cast<double>(usage.nanoseconds) / total;
        if (alike == 0) untuned_share_ += share;
        for (std::size_t i = 0; alike > 0 && i < shapes.size(); ++i) {
          if (shapes[i] == usage.shape)
            advice_.gains[i].share += share / static_cast<double>(alike);
        }
      }
    }
  }

  // Among those that have passed the strict checks for one problem, and the quick one for all.
  [[nodiscard]] std::optional<Settings> choose() const {
    constexpr double least_gain = 1.01;
    const auto cost_of = [&](const Settings* config) {
      double cost = 0;
      for (std::size_t i = 0; i < runs_.size(); ++i) {
        const Advice::Gain& gain = advice_.gains[i];
        const double ms = config != nullptr ? time_in(runs_[i].second, *config).value_or(HUGE_VAL)
                                            : gain.default_ms;
        cost += std::max(gain.share, 1e-9) * ms / gain.default_ms;
      }
      return cost;
    };
    std::vector<Settings> gaining;
    for (const auto& [instance, outcome] : runs_) {
      for (const Finalist& finalist : outcome.ranking) {
        if (cost_of(&finalist.config) * least_gain < cost_of(nullptr))
          gaining.push_back(finalist.config);
      }
    }
    if (gaining.empty()) return std::nullopt;
    std::ranges::stable_sort(gaining, {}, [&](const Settings& config) { return cost_of(&config); });
    // Each change is work for the user, and may reach other kernels. Noise is no reason for one.
    const double tie = cost_of(gaining.data()) * (1 + least_difference);
    std::erase_if(gaining, [&](const Settings& config) { return cost_of(&config) > tie; });
    return std::ranges::min(gaining, {}, [&](const Settings& config) {
      return std::ranges::count_if(config.items, [&](const Setting& setting) {
        return setting.value != *default_.find(setting.name);
      });
    });
  }

  void list_changes() {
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
    warn_of_other_kernels();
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
                                   with_values(kernel.launch.block, advice_.config),
                                   with_values(kernel.launch.grid, advice_.config));
    if (const auto& bytes = kernel.launch.shared_bytes) {
      text += ", and " +
              (runs_.size() == 1 ? std::to_string(shape_of(first_, advice_.config).shared_bytes)
                                 : with_values({*bytes}, advice_.config)) +
              " bytes of shared memory";
    }
    advice_.changes.push_back(std::move(text));
    for (const BufferSpec& buffer : first_.space().buffers) {
      if (!buffer.reduce || !is_moved) continue;
      advice_.changes.push_back(
          fmt::format("'{}' then gets {} partial results, and only their total is verified: make "
                      "room for them, and combine them all",
                      buffer.name, with_values({buffer.size}, advice_.config)));
    }
  }

  const Runs& runs_;
  const Instance& first_;
  const Settings& default_;
  const Manifest manifest_;
  const BuildFlags recorded_ = build_of(first_, default_, runs_[0].second.results_file);
  /// The share of the GPU time in this kernel's launches that were not tuned.
  double untuned_share_ = 0;
  Advice advice_;
};

}  // namespace

double Advice::application_gain() const {
  double saved = 0;
  for (const Gain& gain : gains) saved += gain.share * (1 - gain.tuned_ms / gain.default_ms);
  return 1 / (1 - saved);
}

std::optional<Advice> advise(const Runs& runs) {
  return Adviser(runs).advise();
}

}  // namespace warptune::recorded
