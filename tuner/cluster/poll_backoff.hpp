#pragma once

#include <algorithm>
#include <thread>

#include "core/support/clock.hpp"

namespace warptune {

/// For loops that poll several sources. It sleeps for a small share of the time that nothing has
/// happened, which delays the next event by that share at most and leaves the core to others.
class PollBackoff {
 public:
  void sleep() const {
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::clamp(idle_.seconds() / 32, 50e-6, 5e-3)));
  }
  void note_event() { idle_ = Stopwatch(); }

 private:
  Stopwatch idle_;
};

}  // namespace warptune
