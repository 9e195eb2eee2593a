#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/support/text.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/cli/failure.hpp"
#include "tuner/cli/result_options.hpp"
#include "tuner/tools/compare/cross_timing.hpp"
#include "tuner/tools/report/diff.hpp"
#include "tuner/tools/report/progress.hpp"
#include "tuner/tools/report/summary.hpp"

namespace warptune::cli {
namespace {

// A bare 0.05 could be a share or a percentage, and a wrong guess would let regressions through.
double allowed_share(const std::string& text) {
  const Value number = parse_setting_value(text.substr(0, text.size() - 1));
  if (text.ends_with('%') && number.is_number() && number.real() >= 0) return number.real() / 100;
  throw InputError(
      fmt::format("--fail-above takes a percentage with its sign, such as 5%, not '{}'", text));
}

// Returns whether every run reached its end.
bool measure_winners(const std::vector<DeviceResults>& columns, const ResultFilter& filter) {
  const CrossTimingPlan plan = plan_cross_timings(columns, labels_of(columns), filter.space);
  for (const std::string& obstacle : plan.obstacles) warn(obstacle);
  catch_interrupts();
  bool complete = true;
  for (const CrossTiming& timing : plan.timings) {
    if (interrupt_signal() != 0) break;
    TuningOptions options;
    options.extra_finalists = timing.extra_finalists;
    Progress progress(title_of(timing.job.instance));
    const TuningOutcome outcome = tune(timing.job, CacheLayout(timing.cache), options, progress);
    if (outcome.error.empty()) continue;
    fmt::print(stderr, "error: {}\n", outcome.error);
    complete = false;
  }
  return complete;
}

class DiffCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    results_.declare(
        options,
        "Devices in the cache, cache folders or result files (default: the cache's devices)");
    options.add_flag("--measure", measure_,
                     "First time the others' winners on this machine's device");
    options.add("--fail-above", fail_above_, "PERCENT",
                "Exit with 1 where a later column is slower than the first by more, such as 5%");
    options.add_flag("--markdown", markdown_, "Print Markdown");
    options.add("--html", html_, "FILE", "Also write a page");
  }

  int run() override {
    if (json && markdown_) throw InputError("choose one of --json and --markdown");
    check_page_file(html_);
    const bool is_check = !fail_above_.empty();
    const double allowed = is_check ? allowed_share(fail_above_.back()) : 0;
    const ResultFilter filter = results_.filter();
    int status = done;
    if (measure_ && !measure_winners(choose_columns(results_.read(filter, true)), filter))
      status = job_failed;
    if (interrupt_signal() != 0) status = signal_base + interrupt_signal();

    const Diff diff(choose_columns(results_.read(filter)));
    const std::vector<std::string> found =
        is_check ? regressions(diff.comparisons, diff.labels, allowed) : std::vector<std::string>();
    if (!html_.empty()) write_output(html_, diff_page(diff));
    if (json) {
      Json whole = diff_json(diff);
      if (is_check) whole["regressions"] = found;
      print_json(whole);
    } else {
      fmt::print("{}",
                 markdown_ ? as_markdown(diff_sheet(diff)) : as_terminal_text(diff_sheet(diff)));
    }
    flush_output();
    for (const std::string& line : found) fmt::print(stderr, "regression: {}\n", printable(line));
    return status == done && !found.empty() ? job_failed : status;
  }

 private:
  ResultOptions results_;
  bool measure_ = false;
  /// A list, so that an empty value, as from an unset variable, is told from none.
  std::vector<std::string> fail_above_;
  bool markdown_ = false;
  std::string html_;
};

}  // namespace

std::unique_ptr<Command> make_diff_command() {
  return std::make_unique<DiffCommand>();
}

}  // namespace warptune::cli
