#include "tuner/tools/report/progress.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "core/support/text.hpp"

namespace warptune {
namespace {

// A terminal that has gone must not cost the run its results, so failures are ignored.
void write_error_stream(const std::string& text) {
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string format_wait(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress(const std::string& title)
    : on_terminal_(::isatty(STDERR_FILENO) == 1 && environment_variable("TERM") != "dumb") {
  write_error_stream(fmt::format("tuning {}\n", title));
}

Progress::~Progress() {
  erase_bar();
}

std::string Progress::status_line(const Tally& tally) const {
  std::string line;
  if (const auto done = tally.fraction_done) {
    constexpr std::size_t bar_width = 20;
    const auto filled = static_cast<std::size_t>(*done * bar_width);
    if (on_terminal_) line = fmt::format("[{:-<{}}] ", std::string(filled, '#'), bar_width);
    line += fmt::format("{:3.0f}%  ", 100 * *done);
  }
  line += fmt::format("{} tried", tally.statuses.size());
  if (const double done = tally.fraction_done.value_or(0); done > 0 && done < 1) {
    line += fmt::format(", {} left", format_wait(since_start_.seconds() * (1 - done) / done));
  }
  if (tally.best) {
    line += fmt::format("  best {}  {}", format_duration(tally.best->time_ms),
                        tally.best->config.describe());
  }
  return line;
}

// Plain lines grow rarer as a run goes on, so that a log of hours stays short.
bool Progress::is_due() const {
  return since_shown_.seconds() >=
         (on_terminal_ ? 0.1 : std::clamp(since_start_.seconds() / 10, 2.0, 60.0));
}

void Progress::on_progress(const Tally& tally) {
  if (!is_due() || (!on_terminal_ && tally.statuses.size() == tried_when_shown_)) return;
  tried_when_shown_ = tally.statuses.size();
  show(status_line(tally));
}

void Progress::on_step(const std::string& step, std::size_t measured, bool begins) {
  if (begins || is_due()) show(fmt::format("{}: {} measured", step, measured));
}

void Progress::on_finals() {
  show("re-timing the finalists");
}

void Progress::on_checks() {
  show("checking the finalists");
}

void Progress::on_warning(const std::string& message) {
  erase_bar();
  write_error_stream(fmt::format("warning: {}\n", message));
}

void Progress::show(const std::string& line) {
  since_shown_ = Stopwatch();
  write_error_stream(on_terminal_ ? fmt::format("\r{}\033[K", line.substr(0, terminal_width() - 1))
                                  : fmt::format("  {}\n", line));
}

void Progress::erase_bar() const {
  if (on_terminal_) write_error_stream("\r\033[K");
}

}  // namespace warptune
