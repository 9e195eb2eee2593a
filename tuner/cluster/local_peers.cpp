#include "tuner/cluster/local_peers.hpp"

namespace warptune {

void LocalPeers::attempt(std::size_t member, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    evaluators_[member].reset();
    reports_.push_back({Report::Kind::failure, member, {}, error.what()});
  }
}

void LocalPeers::add(std::string name, const OpenEvaluator& open) {
  const std::size_t member = members_.size();
  members_.push_back({std::move(name)});
  evaluators_.emplace_back();
  attempt(member, [&] {
    evaluators_[member] = open([this, member](const std::string& warning) {
      reports_.push_back({Report::Kind::warning, member, {}, warning});
    });
    members_[member].capacity = evaluators_[member]->capacity();
  });
}

void LocalPeers::submit(std::size_t member, const Settings& config,
                        std::optional<double> best_cost) {
  best_cost_ = best_cost;
  if (evaluators_[member]) attempt(member, [&] { evaluators_[member]->submit(config); });
}

std::optional<PeerEvaluators::Report> LocalPeers::poll() {
  for (std::size_t member = reports_.empty() ? 0 : members_.size(); member < members_.size();
       ++member) {
    if (!evaluators_[member]) continue;
    attempt(member, [&] {
      auto result = evaluators_[member]->collect(best_cost_);
      if (!result) return;
      if (result->ok() && result->time_ms > 0)
        best_cost_ = std::min(best_cost_.value_or(result->cost()), result->cost());
      members_[member].compiled = evaluators_[member]->compiled();
      reports_.push_back({Report::Kind::result, member, std::move(*result)});
    });
  }
  if (reports_.empty()) return std::nullopt;
  Report report = std::move(reports_.front());
  reports_.pop_front();
  return report;
}

void LocalPeers::abandon() {
  for (const auto& evaluator : evaluators_) {
    if (evaluator) evaluator->abandon();
  }
}

}  // namespace warptune
