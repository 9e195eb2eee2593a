#include "tuner/tools/report/replay_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/base/statistics.hpp"
#include "tuner/tools/report/table.hpp"

namespace warptune {
namespace {

/// A time that is 2% above the optimum's.
constexpr double near_optimum = 1 / 1.02;

/// The two measures of how far a trial has come.
enum class Effort { evaluations, seconds };

double effort_at(const ReplayTrial& trial, std::size_t step, Effort effort) {
  return effort == Effort::seconds ? trial[step].seconds : static_cast<double>(step + 1);
}

double quality_within(const ReplayTrial& trial, double limit, Effort effort) {
  std::size_t steps = 0;
  while (steps < trial.size() && effort_at(trial, steps, effort) <= limit) ++steps;
  return steps == 0 ? 0 : trial[steps - 1].quality;
}

struct Checkpoint {
  double effort;
  double mean;
  double median;
  double worst;
};

// Round numbers up to `end`, and then `end` itself.
std::vector<double> marks_up_to(double end, Effort effort) {
  constexpr std::size_t most_marks = 8;
  std::vector<double> marks;
  for (int exponent = effort == Effort::seconds ? -3 : 1; std::pow(10, exponent) < end;
       ++exponent) {
    for (const double step : {1.0, 2.0, 5.0}) marks.push_back(step * std::pow(10, exponent));
  }
  // Comparisons of strategies customarily report 25, 50, 100 and 200.
  if (effort == Effort::evaluations) std::ranges::replace(marks, 20.0, 25.0);
  std::erase_if(marks, [&](double mark) { return mark >= end; });
  if (effort == Effort::seconds && marks.size() > most_marks)
    marks.erase(marks.begin(), marks.end() - most_marks);
  if (end > 0) marks.push_back(end);
  return marks;
}

std::vector<Checkpoint> checkpoints(const std::vector<ReplayTrial>& trials, Effort effort) {
  double end = 0;
  for (const ReplayTrial& trial : trials) {
    if (!trial.empty()) end = std::max(end, effort_at(trial, trial.size() - 1, effort));
  }
  std::vector<Checkpoint> result;
  for (const double mark : marks_up_to(std::min(end, 1e15), effort)) {
    std::vector<double> qualities;
    for (const ReplayTrial& trial : trials)
      qualities.push_back(quality_within(trial, mark, effort));
    const double sum = std::accumulate(qualities.begin(), qualities.end(), 0.0);
    result.push_back({mark, sum / static_cast<double>(trials.size()), median(qualities),
                      std::ranges::min(qualities)});
  }
  return result;
}

/// The median over the trials. Nothing unless more than half of them came near the optimum.
std::optional<double> effort_to_come_near(const std::vector<ReplayTrial>& trials, Effort effort) {
  std::vector<double> efforts;
  for (const ReplayTrial& trial : trials) {
    const auto step = std::ranges::lower_bound(trial, near_optimum, {}, &ReplayStep::quality);
    efforts.push_back(step == trial.end() ? HUGE_VAL
                                          : effort_at(trial, step - trial.begin(), effort));
  }
  const double middle = median(efforts);
  return std::isfinite(middle) ? std::optional(middle) : std::nullopt;
}

std::size_t trials_near(const std::vector<ReplayTrial>& trials) {
  return std::ranges::count_if(trials, [](const ReplayTrial& trial) {
    return !trial.empty() && trial.back().quality >= near_optimum;
  });
}

std::string checkpoints_text(const std::vector<ReplayTrial>& trials, Effort effort) {
  const std::vector<Checkpoint> rows = checkpoints(trials, effort);
  if (rows.empty()) return {};
  Table table({effort == Effort::seconds ? ">simulated seconds" : ">evaluations", ">mean",
               ">median", ">worst"});
  for (const Checkpoint& row : rows) {
    if (row.mean == 0 && &row != &rows.back()) continue;
    const bool is_whole = row.effort == std::floor(row.effort);
    table.add({fmt::format("{:.{}f}", row.effort, is_whole ? 0 : 3),
               fmt::format("{:.3f}", row.mean), fmt::format("{:.3f}", row.median),
               fmt::format("{:.3f}", row.worst)});
  }
  return '\n' + table.render("  ");
}

Json checkpoints_json(const std::vector<ReplayTrial>& trials, Effort effort) {
  Json rows = Json::array();
  for (const Checkpoint& checkpoint : checkpoints(trials, effort)) {
    Json& row = rows.emplace_back();
    if (effort == Effort::seconds) {
      row["seconds"] = checkpoint.effort;
    } else {
      row["evaluations"] = static_cast<std::uint64_t>(checkpoint.effort);
    }
    row["mean"] = checkpoint.mean;
    row["median"] = checkpoint.median;
    row["worst"] = checkpoint.worst;
  }
  return rows;
}

}  // namespace

std::string replay_text(const RecordedSpace& recorded, const ReplayOptions& options,
                        const std::vector<ReplayTrial>& trials) {
  const ResultSet& set = recorded.set();
  std::string text = fmt::format(
      "{}{}{}: {} entries\n  optimum: {} {:.6g} with {}\n  {}, {} in flight: the fraction of the "
      "optimum over {} {}\n",
      set.describe(), set.device_name.empty() ? "" : " on ", set.device_name, set.records.size(),
      set.objective, recorded.optimum().score.value(),
      set.config_at(recorded.optimum().point).describe(), options.strategy, options.jobs,
      trials.size(), trials.size() == 1 ? "trial" : "trials");
  text += checkpoints_text(trials, Effort::evaluations) + checkpoints_text(trials, Effort::seconds);
  text += fmt::format("\n  {} of {} came within 2%", trials_near(trials), trials.size());
  if (const auto evaluations = effort_to_come_near(trials, Effort::evaluations)) {
    text += fmt::format(", the median after {:.0f} evaluations and {:.1f} s", *evaluations,
                        effort_to_come_near(trials, Effort::seconds).value_or(0));
  }
  return text + '\n';
}

Json replay_json(const RecordedSpace& recorded, const ReplayOptions& options,
                 const std::vector<ReplayTrial>& trials) {
  const ResultSet& set = recorded.set();
  const auto to_come_near = [&](Effort effort) {
    const auto middle = effort_to_come_near(trials, effort);
    return middle ? Json(*middle) : Json();
  };
  Json json = Json::object();
  json["strategy"] = options.strategy;
  json["jobs"] = options.jobs;
  json["entries"] = set.records.size();
  json["objective"] = set.objective;
  json["optimum"]["config"] = set.config_at(recorded.optimum().point);
  json["optimum"]["score"] = recorded.optimum().score.value();
  json["by_evaluations"] = checkpoints_json(trials, Effort::evaluations);
  json["by_seconds"] = checkpoints_json(trials, Effort::seconds);
  json["within_2_percent"]["trials"] = trials_near(trials);
  json["within_2_percent"]["evaluations"] = to_come_near(Effort::evaluations);
  json["within_2_percent"]["seconds"] = to_come_near(Effort::seconds);
  for (const ReplayTrial& trial : trials) {
    Json& keys = json["trials"].emplace_back(Json::array());
    for (const ReplayStep& step : trial) keys.push_back(set.key_of(step.record->point));
  }
  return json;
}

}  // namespace warptune
