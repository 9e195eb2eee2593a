#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sched.h>
#include <sys/utsname.h>

#include <cstdio>
#include <utility>

#include "core/backends/discovery.hpp"
#include "core/space/enumerate.hpp"
#include "core/support/hash.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/cluster/groups.hpp"
#include "tuner/cluster/rank_peers.hpp"
#include "tuner/cluster/shared_search.hpp"

namespace warptune {
namespace {

std::string host_name() {
  utsname names{};
  if (::uname(&names) != 0) throw_system_error("cannot read the host's name");
  return names.nodename;
}

std::string digest_of_cores() {
  cpu_set_t allowed{};
  if (::sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {};
  return digest({reinterpret_cast<const char*>(&allowed), sizeof allowed});
}

// Ranks may share a search only if their results can be ranked together.
std::string digest_of_plan(const std::vector<TuningJob>& jobs) {
  Digester plan;
  for (const TuningJob& job : jobs) {
    const Instance& instance = job.instance;
    plan.add(instance.device().identity()).add(instance.space().name).add(instance.problem().key());
    plan.add(digest_of(kernel_fingerprint(instance.space()))).add(digest_of(job.conditions));
    // Each rank verifies against its own default, and gives up at its own limits.
    const Limits& limits = instance.space().limits;
    plan.add(default_config(instance).key());
    plan.add(fmt::format("{} {}", limits.run_seconds, limits.compile_seconds));
  }
  return plan.finish();
}

std::vector<Json> assign_seats(const std::vector<Json>& ranks) {
  std::map<std::string, int> on_host;
  std::map<std::string, int> on_cores;
  for (const Json& rank : ranks) ++on_cores[rank.at("cores")];
  std::vector<Json> seats;
  for (const Json& rank : ranks)
    seats.push_back(
        {{"place", on_host[rank.at("host")]++}, {"sharers", on_cores[rank.at("cores")]}});
  return seats;
}

// The lowest rank of each group coordinates. If any rank could not plan, none has work.
std::vector<Json> assign_roles(const std::vector<Json>& ranks) {
  std::vector<Json> roles(ranks.size(), {{"helps", false}, {"helpers", Json::array()}});
  const auto failed =
      std::ranges::find_if(ranks, [](const Json& rank) { return rank.contains("error"); });
  if (failed != ranks.end()) {
    for (Json& role : roles) role["cancelled"] = true;
    roles[0]["cause"] = *failed;
    return roles;
  }
  std::map<std::string, std::size_t> coordinators;
  std::map<std::string, std::size_t> first_with_device;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const auto [group, is_new] = coordinators.try_emplace(ranks[rank].at("plan"), rank);
    if (!is_new) {
      roles[rank]["helps"] = true;
      roles[group->second]["helpers"].push_back(rank);
    } else if (const auto [like, is_first] =
                   first_with_device.try_emplace(ranks[rank].at("devices"), rank);
               !is_first) {
      roles[rank]["differs_from"] = like->second;
    }
  }
  roles[0]["other_groups"] = coordinators.size() - 1;
  return roles;
}

class RankGroup final : public DeviceGroup {
 public:
  explicit RankGroup(bool fixed_device)
      : messenger_(start_mpi()),
        mailbox_(*messenger_, Messenger::Topic::group),
        fixed_device_(fixed_device) {
    const Json seat = confer({{"host", host_}, {"cores", host_ + digest_of_cores()}}, assign_seats);
    place_on_host_ = seat.at("place");
    sharers_ = seat.at("sharers");
  }
  RankGroup(const RankGroup&) = delete;
  RankGroup& operator=(const RankGroup&) = delete;

  // An exception must not leave the other ranks waiting.
  ~RankGroup() override {
    try {
      finish({});
    } catch (const std::exception& error) {
      static_cast<void>(std::fprintf(stderr, "error: %s\n", error.what()));
    }
  }

  [[nodiscard]] std::vector<DeviceInfo> devices_for(const Space& /*space*/,
                                                    const DeviceInfo& chosen) const override {
    if (fixed_device_) return {chosen};
    std::vector<DeviceInfo> devices = list_devices(chosen.backend).devices;
    std::erase_if(devices,
                  [&](const DeviceInfo& device) { return device.is_cpu != chosen.is_cpu; });
    return {devices.empty() ? chosen : devices[place_on_host_ % devices.size()]};
  }

  std::vector<TuningJob> take_jobs(const std::function<std::vector<TuningJob>()>& plan,
                                   const CacheLayout& cache,
                                   const WorkerOptions& workers) override {
    std::vector<TuningJob> jobs;
    const Json role = confer(attempt_plan(plan, jobs), assign_roles);
    if (role.contains("cause")) throw_failure(role.at("cause"));
    if (role.contains("cancelled")) return {};
    if (role.at("helps")) {
      help_with(jobs, cache, workers);
      return {};
    }
    if (role.contains("differs_from")) {
      fmt::print(
          stderr,
          "warning: {} has the device of rank {}, but another driver, compiler or copy of the "
          "files, so it searches separately\n",
          name(), role.at("differs_from").get<int>());
    }
    role.at("helpers").get_to(helpers_);
    other_groups_ = role.value("other_groups", 0);
    owes_reports_ = !prints_results();
    return jobs;
  }

  TuningOutcome tune(const TuningJob& job, const CacheLayout& cache, const TuningOptions& given,
                     TuningObserver& observer) override {
    TuningOptions options = given;
    options.workers.sharers = sharers_;
    try {
      const auto peers =
          helpers_.empty() ? nullptr : std::make_unique<RankPeers>(*messenger_, helpers_);
      return tune_with(peers.get(), job, cache, options, observer);
    } catch (const Error& error) {
      if (prints_results()) throw;
      TuningOutcome outcome;
      outcome.error = fmt::format("{}: {}", name(), error.what());
      return outcome;
    }
  }

  [[nodiscard]] bool prints_results() const override { return messenger_->rank() == 0; }

  std::vector<RunReport> finish(const std::vector<RunReport>& unprinted) override {
    dismiss(*messenger_, std::exchange(helpers_, {}));
    Json message = Json::array();
    for (const RunReport& report : unprinted)
      message.push_back(Json::array({report.json, report.text, report.error}));
    if (std::exchange(owes_reports_, false)) mailbox_.send(0, message);

    std::map<int, Json> by_rank;
    for (; other_groups_ > 0; --other_groups_) {
      const int sender = mailbox_.wait(message);
      by_rank[sender] = message;
    }
    std::vector<RunReport> reports;
    for (const auto& [rank, list] : by_rank) {
      for (const Json& report : list) reports.push_back({report.at(0), report.at(1), report.at(2)});
    }
    return reports;
  }

 private:
  [[nodiscard]] std::string name() const {
    return fmt::format("rank {} on {}", messenger_->rank(), host_);
  }

  /// Every rank tells rank 0 something, and gets its part of what that makes of it all.
  Json confer(const Json& own, std::vector<Json> (*decide)(const std::vector<Json>&)) {
    Json message;
    if (!prints_results()) {
      mailbox_.send(0, own);
      mailbox_.wait(message);
      return message;
    }
    std::vector<Json> all(messenger_->size(), own);
    for (std::size_t heard = 1; heard < all.size(); ++heard) {
      const int sender = mailbox_.wait(message);
      all.at(sender) = message;
    }
    const std::vector<Json> answers = decide(all);
    for (int rank = 1; rank < messenger_->size(); ++rank) mailbox_.send(rank, answers[rank]);
    return answers[0];
  }

  Json attempt_plan(const std::function<std::vector<TuningJob>()>& plan,
                    std::vector<TuningJob>& jobs) const {
    try {
      jobs = plan();
    } catch (const std::exception& error) {
      return {
          {"error", prints_results() ? error.what() : fmt::format("{}: {}", name(), error.what())},
          {"bad_input", dynamic_cast<const InputError*>(&error) != nullptr}};
    }
    Digester devices;
    for (const TuningJob& job : jobs) devices.add(job.instance.device().identity());
    return {{"plan", digest_of_plan(jobs)}, {"devices", devices.finish()}};
  }

  [[noreturn]] static void throw_failure(const Json& cause) {
    const std::string message = cause.at("error");
    if (cause.at("bad_input")) throw InputError(message);
    throw Error(message);
  }

  void help_with(const std::vector<TuningJob>& jobs, const CacheLayout& cache,
                 WorkerOptions workers) {
    catch_interrupts();
    workers.sharers = sharers_;
    for (const TuningJob& job : jobs) {
      if (!serve_search(*messenger_, name(),
                        evaluator_for(job, job.instance.device(), cache, workers)))
        return;
    }
    Json dismissal;
    Mailbox(*messenger_, Messenger::Topic::search).wait(dismissal);
  }

  std::unique_ptr<Messenger> messenger_;
  Mailbox mailbox_;
  bool fixed_device_;
  std::string host_ = host_name();
  std::size_t place_on_host_ = 0;
  /// The ranks that may run on the same cores as this one.
  std::size_t sharers_ = 1;
  std::vector<int> helpers_;
  /// For rank 0: the other coordinators, whose reports are still to come.
  int other_groups_ = 0;
  bool owes_reports_ = false;
};

}  // namespace

std::unique_ptr<DeviceGroup> make_rank_group(bool fixed_device) {
  return std::make_unique<RankGroup>(fixed_device);
}

}  // namespace warptune
