#pragma once

#include "tuner/run/dispatch_run.hpp"

namespace warptune {

struct LoggedRequest {
  fs::path log;
  /// Only these are tuned. Empty: every logged space, from the file that the application opened.
  std::vector<std::shared_ptr<const Space>> spaces;
  /// Empty: each problem goes to the device of the identity that met it.
  std::string device;
  std::optional<L2State> l2;
  /// False for `--verify none`.
  bool verifies = true;
};

struct LoggedJobs {
  std::vector<TuningJob> jobs;
  /// For the spaces that have ranges or `variants`, with each problem weighted by its use.
  std::vector<DispatchJob> dispatchers;
  /// Why a logged problem is left out. One such must not hold up the others.
  std::vector<std::string> faults;
  std::vector<std::string> warnings;
};

/// A job for each problem in a launcher's log, on its captured arguments where it has them. Throws
/// InputError where there is no log.
LoggedJobs plan_logged_jobs(const LoggedRequest& request);

}  // namespace warptune
