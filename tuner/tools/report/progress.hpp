#pragma once

#include <string>

#include "core/support/clock.hpp"
#include "tuner/run/tuning_run.hpp"

namespace warptune {

/// Shows a run on standard error: a bar that redraws itself on a terminal, plain lines elsewhere.
class Progress final : public TuningObserver {
 public:
  explicit Progress(const std::string& title);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() override;

  void on_progress(const Tally& tally) override;
  void on_finals() override;
  void on_checks() override;
  void on_step(const std::string& step, std::size_t measured, bool begins) override;
  void on_warning(const std::string& message) override;

 private:
  [[nodiscard]] std::string status_line(const Tally& tally) const;
  [[nodiscard]] bool is_due() const;
  void show(const std::string& line);
  void erase_bar() const;

  bool on_terminal_;
  Stopwatch since_start_;
  Stopwatch since_shown_;
  std::size_t tried_when_shown_ = 0;
};

}  // namespace warptune
