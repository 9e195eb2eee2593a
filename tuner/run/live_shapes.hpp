#pragma once

#include "tuner/dispatch/survey.hpp"
#include "tuner/workers/shape_timer.hpp"

namespace warptune {

/// A survey's results from the device. It also decides whether the reference can be trusted at each
/// shape, and throws Error where it cannot: nothing could be verified there.
class LiveShapes final : public ShapeEvaluator {
 public:
  /// `first` is where the reference is likeliest to be right. With `counts_compiling`, seconds() is
  /// the wall's time.
  LiveShapes(const Instance& first, const Region& region, const BinaryStore& store,
             const WorkerOptions& options, Warn warn, bool counts_compiling);

  void compile_ahead(const Instance& instance, std::span<const Settings> configs) override {
    timer().compile_ahead(instance, configs);
  }
  std::optional<std::string> open(const Instance& instance) override;
  Result time(const Settings& config, std::optional<double> best_ms) override {
    return timer().time(config, best_ms);
  }
  [[nodiscard]] double seconds() const override;
  [[nodiscard]] double compile_seconds() const override;

  /// Starts one where there is none.
  ShapeTimer& timer();
  /// Lets another run have the device and the workers.
  void release();
  [[nodiscard]] std::size_t compiled() const;

 private:
  [[nodiscard]] std::optional<std::string> why_reference_is_doubtful(
      const Instance& instance) const;
  [[noreturn]] void refuse(const Instance& instance, const std::string& cause) const;

  const Instance& first_;
  const Region& region_;
  const BinaryStore& store_;
  const WorkerOptions& options_;
  Warn warn_;
  bool counts_compiling_;
  Stopwatch clock_;
  std::optional<ShapeTimer> timer_;
  std::optional<ReferenceReport> at_first_;
  // Of the timers that have been released.
  double compile_seconds_ = 0;
  std::size_t compiled_ = 0;
};

}  // namespace warptune
