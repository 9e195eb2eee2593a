#pragma once

#include "tuner/workers/idle_workers.hpp"

namespace warptune {

struct WorkerOptions {
  /// The warptune executable.
  fs::path program = "/proc/self/exe";
  /// Compiler processes. 0: as many as suit the machine and the device.
  std::size_t jobs = 0;
  /// How many evaluators run on the same cores.
  std::size_t sharers = 1;
  /// False for a caller that has others to attend to: collect() then returns at once.
  bool collect_waits = true;
  /// As in CompilePoolOptions.
  bool reuses_failures = true;
  /// Where set, processes are taken from here and left here.
  IdleWorkers* idle = nullptr;
  /// An application waits for the run, and may hold a context on the device meanwhile.
  bool serves_application = false;
};

}  // namespace warptune
