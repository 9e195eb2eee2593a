#pragma once

#include <deque>
#include <memory>

#include "tuner/base/evaluator.hpp"
#include "tuner/cluster/peer_evaluators.hpp"

namespace warptune {

/// Opens a source of results whose collect() does not wait.
using OpenEvaluator = std::function<std::unique_ptr<Evaluator>(const Warn&)>;

/// Evaluators in this process. Whatever one of them throws becomes its failure.
class LocalPeers final : public PeerEvaluators {
 public:
  LocalPeers() = default;
  LocalPeers(const LocalPeers&) = delete;
  LocalPeers& operator=(const LocalPeers&) = delete;

  void add(std::string name, const OpenEvaluator& open);

  [[nodiscard]] const std::vector<Member>& members() const override { return members_; }
  void submit(std::size_t member, const Settings& config, std::optional<double> best_cost) override;
  std::optional<Report> poll() override;
  void abandon() override;

 private:
  void attempt(std::size_t member, const std::function<void()>& action);

  std::deque<Report> reports_;
  std::vector<Member> members_;
  /// Null once it has failed.
  std::vector<std::unique_ptr<Evaluator>> evaluators_;
  std::optional<double> best_cost_;
};

}  // namespace warptune
