#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "core/space/instance.hpp"
#include "tuner/workers/worker_process.hpp"

namespace warptune {

enum class Role : std::uint8_t { compile, measure };

/// The processes that one problem's run leaves for the next. Starting one, with its context and its
/// compiler, can take longer than timing all candidates.
class IdleWorkers {
 public:
  /// Null where there is none. Those of another space or device are ended.
  std::unique_ptr<WorkerProcess> take(Role role, const Instance& instance) {
    const std::string purpose = instance.device().selector() + instance.space().path.string();
    if (std::exchange(purpose_, purpose) != purpose) stop();
    auto& workers = workers_.at(static_cast<std::size_t>(role));
    if (workers.empty()) return nullptr;
    auto worker = std::move(workers.back());
    workers.pop_back();
    return worker;
  }

  /// One that served the instance of the last take().
  void keep(Role role, std::unique_ptr<WorkerProcess> worker) {
    has_kept_any_ = true;
    workers_.at(static_cast<std::size_t>(role)).push_back(std::move(worker));
  }

  void stop() { workers_ = {}; }
  [[nodiscard]] bool has_kept_any() const { return has_kept_any_; }

 private:
  std::string purpose_;
  bool has_kept_any_ = false;
  std::array<std::vector<std::unique_ptr<WorkerProcess>>, 2> workers_;
};

}  // namespace warptune
