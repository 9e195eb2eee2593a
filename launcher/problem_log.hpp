#pragma once

// <log>/<device>/<space>/<problem>/ holds problem.json, a file uses-<token> from each process that
// counted its launches and, after a capture, arguments/<name>.bin. Each appears by a rename, so any
// number of processes may share a log.

#include <warptune/options.hpp>

#include <atomic>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/space/instance.hpp"
#include "core/support/files.hpp"
#include "launcher/capture.hpp"
#include "launcher/log.hpp"

namespace warptune {

/// How often one problem was used. Any thread may add to it.
class UseCount {
 public:
  explicit UseCount(fs::path file) : file_(std::move(file)) {}
  UseCount(const UseCount&) = delete;
  UseCount& operator=(const UseCount&) = delete;
  ~UseCount() { write(); }

  /// An application may be killed, so the count is also written each time that it doubles.
  void add() {
    constexpr std::uint64_t first_written = 256;
    const std::uint64_t count = count_.fetch_add(1, std::memory_order_relaxed) + 1;
    if (count >= first_written && (count & (count - 1)) == 0) write();
  }

 private:
  void write() noexcept;

  fs::path file_;
  std::atomic<std::uint64_t> count_ = 0;
};

/// Writes the problems that an application met. A failure costs a warning, never a launch.
class ProblemLog {
 public:
  ProblemLog(const Options& options, Log& log);

  /// Null where the problem is not logged.
  UseCount* note(const Instance& instance);
  /// Whether a new problem would be logged, or else draw the warning that none is.
  [[nodiscard]] bool takes_more() const { return !root_.empty() && !is_full_; }

  [[nodiscard]] bool captures() const { return captures_; }
  /// Has `read` save the arguments, unless the problem has a capture already.
  void capture(const Instance& instance, const std::function<void(const SaveCaptured&)>& read);

 private:
  [[nodiscard]] fs::path folder_of(const Instance& instance) const;

  fs::path root_;
  bool captures_;
  Log& log_;
  std::map<std::string, UseCount> noted_;
  bool is_full_ = false;
  std::size_t captured_ = 0;
};

struct LoggedProblem {
  std::string space;
  fs::path space_file;
  std::string device;
  Settings problem;
  /// The folder of its captured arguments. Empty where there is none.
  fs::path arguments;
  /// By all processes, and at least 1.
  double uses = 1;
};

/// Adds a line to `damage` for each file that it cannot read.
std::vector<LoggedProblem> read_problem_log(const fs::path& root, std::vector<std::string>& damage);

}  // namespace warptune
