#pragma once

#include <functional>
#include <optional>

#include "cache/result.hpp"
#include "core/space/instance.hpp"

namespace warptune {

using Warn = std::function<void(const std::string&)>;

/// Whether a measurement needs the host's cores, so that nothing may compile meanwhile.
inline bool timed_on_host(const Instance& instance) {
  return instance.device().is_cpu || instance.space().driver;
}

/// A source of results. Many candidates are in flight at once, and finish in any order.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// How many candidates in flight keep it busy.
  [[nodiscard]] virtual std::size_t capacity() const = 0;
  /// How many devices it measures on at once.
  [[nodiscard]] virtual std::size_t devices() const { return 1; }
  /// The binaries of candidates that were compiled, or failed to, and not found on disk.
  [[nodiscard]] virtual std::size_t compiled() const { return 0; }
  virtual void submit(const Settings& config) = 0;
  /// Waits a moment at most, so that the caller can look at the clock. `best_cost` is the cost to
  /// beat, by which clear losers are dropped early.
  virtual std::optional<Result> collect(std::optional<double> best_cost) = 0;
  /// Forgets all that is in flight.
  virtual void abandon() = 0;

  /// One more sample, with nothing else in flight. Finalists that are to be compared closely get
  /// the same `typical_ms`.
  virtual Result retime(const Settings& config, double typical_ms) = 0;
};

}  // namespace warptune
