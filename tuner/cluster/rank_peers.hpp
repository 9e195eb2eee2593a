#pragma once

#include <deque>
#include <map>

#include "tuner/cluster/local_peers.hpp"
#include "tuner/cluster/mailbox.hpp"

// Both ends of one search over MPI.
//
//   coordinator -> rank   start; then any of config (with best_cost) and abandon; then end
//   rank -> coordinator   capacity; then any reports; then ended
//
// In place of start, dismissed says that no search will follow.
namespace warptune {

class RankPeers final : public PeerEvaluators {
 public:
  /// Waits until each of the ranks has joined, in serve_search().
  RankPeers(Messenger& messenger, std::vector<int> ranks);
  RankPeers(const RankPeers&) = delete;
  RankPeers& operator=(const RankPeers&) = delete;
  /// Waits until each has stopped, so that no report strays into the next search.
  ~RankPeers() override;

  [[nodiscard]] const std::vector<Member>& members() const override { return members_; }
  void submit(std::size_t member, const Settings& config, std::optional<double> best_cost) override;
  std::optional<Report> poll() override;
  void abandon() override;

 private:
  void tell_all(const char* order);
  Report read_report(std::size_t member, const Json& message);

  Mailbox mailbox_;
  std::vector<int> ranks_;
  std::map<int, std::size_t> member_of_rank_;
  std::vector<Member> members_;
  /// Those that came while others were still joining.
  std::deque<Report> early_reports_;
};

/// Works for the coordinator's next search, to its end. False where it dismissed this rank instead.
bool serve_search(Messenger& messenger, const std::string& name, const OpenEvaluator& open);

void dismiss(Messenger& messenger, const std::vector<int>& ranks);

}  // namespace warptune
