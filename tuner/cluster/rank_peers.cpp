#include "tuner/cluster/rank_peers.hpp"

#include <nlohmann/json.hpp>

#include <cstdio>

#include "tuner/cluster/poll_backoff.hpp"

namespace warptune {
namespace {

Json report_json(const PeerEvaluators::Report& report, std::size_t compiled) {
  if (report.kind == PeerEvaluators::Report::Kind::result)
    return {{"result", report.result}, {"compiled", compiled}};
  return {{report.kind == PeerEvaluators::Report::Kind::warning ? "warning" : "failure",
           report.message}};
}

/// False at the end of the search.
bool follow_order(const Json& order, PeerEvaluators& peers) {
  if (order.contains("abandon")) peers.abandon();
  if (order.contains("config")) {
    const Json& best_cost = order.at("best_cost");
    peers.submit(0, order.at("config"),
                 best_cost.is_null() ? std::nullopt : std::optional(best_cost.get<double>()));
  }
  return !order.contains("end");
}

}  // namespace

RankPeers::RankPeers(Messenger& messenger, std::vector<int> ranks)
    : mailbox_(messenger, Messenger::Topic::search),
      ranks_(std::move(ranks)),
      members_(ranks_.size()) {
  for (std::size_t member = 0; member < ranks_.size(); ++member)
    member_of_rank_[ranks_[member]] = member;
  tell_all("start");
  Json message;
  for (std::size_t joined = 0; joined < ranks_.size();) {
    const std::size_t member = member_of_rank_.at(mailbox_.wait(message));
    if (message.contains("capacity")) {
      members_[member] = {message.at("name"), message.at("capacity")};
      ++joined;
    } else {
      early_reports_.push_back(read_report(member, message));
    }
  }
}

RankPeers::~RankPeers() {
  try {
    tell_all("end");
    Json message;
    for (std::size_t ended = 0; ended < ranks_.size(); ended += message.count("ended"))
      mailbox_.wait(message);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "error: %s\n", error.what()));
  }
}

void RankPeers::tell_all(const char* order) {
  for (const int rank : ranks_) mailbox_.send(rank, {{order, true}});
}

void RankPeers::submit(std::size_t member, const Settings& config,
                       std::optional<double> best_cost) {
  mailbox_.send(ranks_[member],
                {{"config", config}, {"best_cost", best_cost ? Json(*best_cost) : Json()}});
}

void RankPeers::abandon() {
  tell_all("abandon");
}

PeerEvaluators::Report RankPeers::read_report(std::size_t member, const Json& message) {
  if (message.contains("warning"))
    return {Report::Kind::warning, member, {}, message.at("warning")};
  if (message.contains("failure"))
    return {Report::Kind::failure, member, {}, message.at("failure")};
  members_[member].compiled = message.at("compiled");
  return {Report::Kind::result, member, message.at("result")};
}

std::optional<PeerEvaluators::Report> RankPeers::poll() {
  if (!early_reports_.empty()) {
    Report report = std::move(early_reports_.front());
    early_reports_.pop_front();
    return report;
  }
  Json message;
  const auto sender = mailbox_.poll(message);
  if (!sender) return std::nullopt;
  return read_report(member_of_rank_.at(*sender), message);
}

bool serve_search(Messenger& messenger, const std::string& name, const OpenEvaluator& open) {
  Mailbox mailbox(messenger, Messenger::Topic::search);
  Json order;
  const int coordinator = mailbox.wait(order);
  if (order.contains("dismissed")) return false;
  {
    LocalPeers peers;
    peers.add(name, open);
    mailbox.send(coordinator, {{"capacity", peers.members()[0].capacity}, {"name", name}});
    for (PollBackoff backoff;;) {
      if (mailbox.poll(order)) {
        if (!follow_order(order, peers)) break;
      } else if (const auto report = peers.poll()) {
        mailbox.send(coordinator, report_json(*report, peers.members()[0].compiled));
      } else {
        backoff.sleep();
        continue;
      }
      backoff.note_event();
    }
  }
  mailbox.send(coordinator, {{"ended", true}});
  return true;
}

void dismiss(Messenger& messenger, const std::vector<int>& ranks) {
  Mailbox mailbox(messenger, Messenger::Topic::search);
  for (const int rank : ranks) mailbox.send(rank, {{"dismissed", true}});
}

}  // namespace warptune
