#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tuner/base/evaluator.hpp"

namespace warptune {

/// The other devices that work on one search. No call waits.
class PeerEvaluators {
 public:
  struct Member {
    /// For messages.
    std::string name;
    std::size_t capacity = 0;
    /// As Evaluator::compiled().
    std::size_t compiled = 0;
  };

  struct Report {
    /// After a failure the member reports nothing more.
    enum class Kind { result, warning, failure };
    Kind kind = Kind::result;
    std::size_t member = 0;
    Result result{};
    std::string message{};
  };

  virtual ~PeerEvaluators() = default;
  [[nodiscard]] virtual const std::vector<Member>& members() const = 0;
  /// `best_cost` is the cost to beat, as for Evaluator::collect().
  virtual void submit(std::size_t member, const Settings& config,
                      std::optional<double> best_cost) = 0;
  virtual std::optional<Report> poll() = 0;
  /// Results that are already on their way may still arrive.
  virtual void abandon() = 0;
};

}  // namespace warptune
