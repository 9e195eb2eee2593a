#include "tuner/cluster/shared_evaluator.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <utility>

#include "tuner/base/interrupt.hpp"

namespace warptune {
namespace {

// A candidate that disables every device it meets must not be handed round a whole cluster.
constexpr int most_losses = 3;

}  // namespace

SharedEvaluator::SharedEvaluator(Evaluator& own, PeerEvaluators& peers, Warn warn)
    : own_(own), peers_(peers), warn_(std::move(warn)) {
  // Half the capacity keeps a device busy, and leaves less waiting behind one slow candidate when
  // the search ends.
  const auto add_lane = [&](std::size_t capacity) {
    capacity_ += lanes_.emplace_back(Lane{(capacity + 1) / 2, {}}).depth;
    ++working_;
  };
  add_lane(own.capacity());
  for (const PeerEvaluators::Member& member : peers.members()) add_lane(member.capacity);
}

std::size_t SharedEvaluator::compiled() const {
  std::size_t count = own_.compiled();
  for (const PeerEvaluators::Member& member : peers_.members()) count += member.compiled;
  return count;
}

void SharedEvaluator::submit(const Settings& config) {
  assign({config});
}

void SharedEvaluator::assign(Task task) {
  std::size_t emptiest = 0;
  for (std::size_t i = 1; i < lanes_.size(); ++i) {
    if (lanes_[i].tasks.size() * lanes_[emptiest].depth <
        lanes_[emptiest].tasks.size() * lanes_[i].depth)
      emptiest = i;
  }
  emptiest == 0 ? own_.submit(task.config) : peers_.submit(emptiest - 1, task.config, best_cost_);
  std::string key = task.config.key();
  lanes_[emptiest].tasks.emplace(std::move(key), std::move(task));
}

std::optional<Result> SharedEvaluator::collect(std::optional<double> best_cost) {
  throw_if_interrupted();
  best_cost_ = best_cost;
  // In turns, so that a stream of reports does not starve this process's own device.
  own_goes_first_ = !own_goes_first_;
  auto result = own_goes_first_ ? collect_own() : collect_from_peers();
  if (!result) result = own_goes_first_ ? collect_from_peers() : collect_own();
  result ? backoff_.note_event() : backoff_.sleep();
  return result;
}

std::optional<Result> SharedEvaluator::collect_own() {
  auto result = own_.collect(best_cost_);
  if (result) lanes_[0].tasks.erase(result->config.key());
  return result;
}

std::optional<Result> SharedEvaluator::collect_from_peers() {
  while (auto report = peers_.poll()) {
    if (report->kind == PeerEvaluators::Report::Kind::failure) {
      drop_member(report->member, report->message);
    } else if (report->kind == PeerEvaluators::Report::Kind::warning) {
      warn_(fmt::format("{}: {}", peers_.members()[report->member].name, report->message));
    } else if (lanes_[report->member + 1].tasks.erase(report->result.config.key()) > 0) {
      return std::move(report->result);
    }
  }
  return std::nullopt;
}

void SharedEvaluator::drop_member(std::size_t member, const std::string& cause) {
  // A scheduler signals all ranks at once, and that is no failure.
  throw_if_interrupted();
  Lane lost = std::exchange(lanes_[member + 1], {});
  capacity_ -= lost.depth;
  --working_;
  warn_(fmt::format("{} has left the search, and the others take over its candidates: {}",
                    peers_.members()[member].name, cause));
  for (auto& [key, task] : lost.tasks) {
    if (++task.losses == most_losses) {
      throw Error(fmt::format("{} devices in a row have failed while they held {}. The last: {}",
                              most_losses, task.config.describe(), cause));
    }
    assign(std::move(task));
  }
}

void SharedEvaluator::abandon() {
  own_.abandon();
  peers_.abandon();
  for (Lane& lane : lanes_) lane.tasks.clear();
}

Result SharedEvaluator::retime(const Settings& config, double typical_ms) {
  return own_.retime(config, typical_ms);
}

}  // namespace warptune
