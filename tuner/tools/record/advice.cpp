#include "tuner/tools/record/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/recording/kernel_name.hpp"
#include "core/space/argument_values.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/base/statistics.hpp"
#include "tuner/tools/record/changes.hpp"

namespace warptune::recorded {
namespace {

// The time from the finals, where it took part in them.
std::optional<double> time_in(const TuningOutcome& outcome, const Settings& config) {
  const Result* result = outcome.known_results.find(config);
  return result != nullptr && result->ok() ? std::optional(result->time_ms) : std::nullopt;
}

bool is_finalist(const TuningOutcome& outcome, const Settings& config) {
  return std::ranges::any_of(outcome.ranking,
                             [&](const Finalist& one) { return one.config.key() == config.key(); });
}

// Such as "n=600". Floats and addresses differ all the time, and seldom decide how work is divided.
std::vector<std::string> differing_integers(const Call& call, const Instance& instance,
                                            const Settings& config) {
  std::vector<std::string> found;
  const std::vector<ArgumentSpec>& arguments = instance.space().arguments;
  for (std::size_t i = 0; i < std::min(arguments.size(), call.parameters.size()); ++i) {
    const ArgumentSpec& argument = arguments[i];
    const Bytes& passed = call.parameters[i];
    if (argument.by_pointer || argument.bytes != passed.size()) continue;
    const std::string tuned = encode_argument(argument, instance.bind(config));
    for (const Field& field : argument.fields) {
      const auto* numbers = field.as<Numbers>();
      // A struct's padding is spelled as a list of bytes.
      if (numbers == nullptr || is_floating(numbers->type) ||
          (argument.is_struct && numbers->type == ScalarType::uint8 &&
           numbers->values.size() > 1) ||
          std::memcmp(&passed[field.offset], &tuned[field.offset],
                      numbers->values.size() * size_of(numbers->type)) == 0)
        continue;
      add_once(found, argument.is_struct
                          ? "another " + argument.name
                          : argument.name + "=" + decode(passed.data(), numbers->type).str());
    }
  }
  return found;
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
      list_changes(runs_, recorded_, advice_);
      warn_of_missing_checks();
      warn_of_other_arguments();
    } else if (std::ranges::any_of(runs_, [&](const auto& run) {
                 return !is_measured_everywhere(run.second.ranking[0].config);
               })) {
      advice_.cautions.emplace_back(
          "Some winners were not measured at the other sizes. To find one for all, tune with "
          "--strategy exhaustive.");
    }
    warn_of_many_failures();
    if (!advice_.changes.empty() && untuned_share_ > 0) {
      advice_.cautions.push_back(
          fmt::format("Launches of other shapes or template arguments took a further {:.1f}%. This "
                      "space neither verifies nor times them.",
                      100 * untuned_share_));
    }
    return std::move(advice_);
  }

 private:
  [[nodiscard]] bool is_measured_everywhere(const Settings& config) const {
    return std::ranges::all_of(
        runs_, [&](const auto& run) { return run.second.known_results.find(config) != nullptr; });
  }

  // Otherwise it would seem that the application's choice has beaten them.
  void warn_of_many_failures() {
    std::size_t tried = 0;
    std::size_t failures = 0;
    for (const auto& [key, result] : runs_[0].second.known_results.results) {
      tried += result.status != Status::unfit ? 1 : 0;
      failures += result.status != Status::unfit && !result.ok() ? 1 : 0;
    }
    if (2 * failures <= tried) return;
    advice_.cautions.push_back(
        fmt::format("{} of the {} candidates failed. The kernel may rely on a value that the space "
                    "tunes, or the GUESS at its grid may be wrong.",
                    failures, tried));
  }

  void warn_of_missing_checks() {
    for (const auto& [instance, outcome] : runs_) {
      if (is_finalist(outcome, advice_.config)) continue;
      advice_.cautions.push_back(fmt::format("At {} the change has had only the quick check.",
                                             instance.problem().describe()));
    }
  }

  // Their time counts towards the gain, since only a launch's shape is known with its time.
  void warn_of_other_arguments() {
    constexpr std::size_t most_examples = 3;
    std::vector<std::string> examples;
    for (const Call& call : manifest_.calls) {
      if (!is_named(call.symbol, recorded_.function) || examples.size() == most_examples) continue;
      std::vector<std::vector<std::string>> differences;
      for (const auto& [instance, outcome] : runs_) {
        if (shape_of(instance, outcome.default_config) == call.shape)
          differences.push_back(differing_integers(call, instance, outcome.default_config));
      }
      if (differences.empty()) continue;
      const std::vector<std::string> fewest = std::ranges::min(differences, {}, std::ranges::size);
      if (!fewest.empty()) add_once(examples, join(fewest, ","));
    }
    if (examples.empty()) return;
    advice_.cautions.push_back(
        fmt::format("Some of these launches had other arguments, such as {}. The change is not "
                    "verified for those.",
                    join(examples, " or ")));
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

void check_at_all_problems(Runs& runs, const HoldFinals& hold_finals) {
  std::vector<std::vector<Settings>> entered(runs.size());
  // New times, or a failure, may make another configuration the one to advise.
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const std::optional<Advice> advice = advise(runs);
    for (std::size_t i = 0; advice && !advice->changes.empty() && i < runs.size(); ++i) {
      if (is_finalist(runs[i].second, advice->config) ||
          std::ranges::count(entered[i], advice->config.key(), &Settings::key) > 0)
        continue;
      entered[i].push_back(advice->config);
      TuningOutcome outcome = hold_finals(runs[i].first, entered[i]);
      if (outcome.ranking.empty()) continue;
      runs[i].second = std::move(outcome);
      has_changed = true;
    }
  }
}

std::optional<Advice> advise(const Runs& runs) {
  return Adviser(runs).advise();
}

}  // namespace warptune::recorded
