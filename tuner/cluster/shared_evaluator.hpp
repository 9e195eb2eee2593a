#pragma once

#include <map>

#include "tuner/base/evaluator.hpp"
#include "tuner/cluster/peer_evaluators.hpp"
#include "tuner/cluster/poll_backoff.hpp"

namespace warptune {

/// Spreads candidates over its own device and its peers, which are like it. Finalists are re-timed
/// on its own alone. The candidates of a member that fails go to the others.
class SharedEvaluator final : public Evaluator {
 public:
  /// The collect() of `own` must not wait. Both must outlive this.
  SharedEvaluator(Evaluator& own, PeerEvaluators& peers, Warn warn);

  [[nodiscard]] std::size_t capacity() const override { return capacity_; }
  [[nodiscard]] std::size_t devices() const override { return working_; }
  [[nodiscard]] std::size_t compiled() const override;
  void submit(const Settings& config) override;
  std::optional<Result> collect(std::optional<double> best_cost) override;
  void abandon() override;
  Result retime(const Settings& config, double typical_ms) override;

 private:
  struct Task {
    Settings config;
    /// How many members have failed while they held it.
    int losses = 0;
  };
  struct Lane {
    /// How many tasks it should hold. 0 once it has failed.
    std::size_t depth = 0;
    /// By key.
    std::map<std::string, Task> tasks;
  };

  void assign(Task task);
  std::optional<Result> collect_own();
  std::optional<Result> collect_from_peers();
  void drop_member(std::size_t member, const std::string& cause);

  Evaluator& own_;
  PeerEvaluators& peers_;
  Warn warn_;
  /// Its own, then the members'.
  std::vector<Lane> lanes_;
  std::size_t capacity_ = 0;
  std::size_t working_ = 0;
  std::optional<double> best_cost_;
  bool own_goes_first_ = false;
  PollBackoff backoff_;
};

}  // namespace warptune
