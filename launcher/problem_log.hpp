#pragma once

// <log>/<device>/<space>/<problem>/ holds problem.json and, after a capture, arguments/<name>.bin.
// Each appears by a rename, so any number of processes may share a log.

#include <warptune/options.hpp>

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "core/space/instance.hpp"
#include "core/support/files.hpp"
#include "launcher/capture.hpp"
#include "launcher/log.hpp"

namespace warptune {

/// Writes the problems that an application met. A failure costs a warning, never a launch.
class ProblemLog {
 public:
  ProblemLog(const Options& options, Log& log);

  void note(const Instance& instance);

  [[nodiscard]] bool captures() const { return captures_; }
  /// Has `read` save the arguments, unless the problem has a capture already.
  void capture(const Instance& instance, const std::function<void(const SaveCaptured&)>& read);

 private:
  [[nodiscard]] fs::path folder_of(const Instance& instance) const;

  fs::path root_;
  bool captures_;
  Log& log_;
  std::set<std::string> noted_;
  std::size_t captured_ = 0;
};

struct LoggedProblem {
  std::string space;
  fs::path space_file;
  std::string device;
  Settings problem;
  /// The folder of its captured arguments. Empty where there is none.
  fs::path arguments;
};

/// Adds a line to `damage` for each file that it cannot read.
std::vector<LoggedProblem> read_problem_log(const fs::path& root, std::vector<std::string>& damage);

}  // namespace warptune
