#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "tuner/base/evaluator.hpp"
#include "tuner/workers/compile_pool.hpp"
#include "tuner/workers/device_watch.hpp"
#include "tuner/workers/measurer_process.hpp"
#include "tuner/workers/worker_options.hpp"

namespace warptune {

/// Verifies and times a few configurations at one problem after another, in one process.
class ShapeTimer {
 public:
  /// `any_problem` stands for the space and the device.
  ShapeTimer(const Instance& any_problem, const BinaryStore& store, const WorkerOptions& options,
             Warn warn);
  ShapeTimer(const ShapeTimer&) = delete;
  ShapeTimer& operator=(const ShapeTimer&) = delete;
  ~ShapeTimer() { pool_.stop(); }

  /// Lets these compile while others are timed.
  void compile_ahead(const Instance& instance, std::span<const Settings> configs);
  /// Gives the device the instance's inputs, and runs the reference. time() is then for it.
  Result run_reference(const Instance& instance);
  [[nodiscard]] const ReferenceReport& report_on_reference() const { return report_; }
  /// Throws Error where the reference has to run again, and now fails.
  Result time(const Settings& config, std::optional<double> best_ms);

  /// The digests of a configuration's compile requests. They are compiled on return.
  const std::vector<std::string>& compile(const Instance& instance, const Settings& config);
  [[nodiscard]] std::string binary(const std::string& digest) const { return pool_.binary(digest); }
  [[nodiscard]] std::size_t compiled() const;
  /// How long it has waited for the compilers.
  [[nodiscard]] double compile_seconds() const { return compile_seconds_; }

 private:
  using Digests = std::vector<std::string>;

  /// Of the reference where `config` is null.
  const Digests& request(const Instance& instance, const Settings* config);
  void await_compilers(const Digests& digests);
  /// Unset where all compiled.
  std::optional<Result> read_binaries(const Settings& config, const Digests& digests,
                                      std::vector<std::string>& binaries) const;
  Result prepare();
  Result await_measurer();

  CompilePool pool_;
  MeasurerProcess measurer_;
  DeviceWatch watch_;
  bool takes_turns_;
  std::vector<std::string> compiled_dimensions_;
  /// By the configuration and the values of those dimensions.
  std::map<std::string, Digests> digests_;
  std::optional<Instance> instance_;
  ReferenceReport report_;
  double compile_seconds_ = 0;
};

}  // namespace warptune
