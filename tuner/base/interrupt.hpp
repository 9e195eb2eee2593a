#pragma once

#include <stdexcept>

namespace warptune {

/// The user, or a scheduler, asked the program to stop.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

/// For the program's start. A write past a limit on file sizes then fails with a message, and
/// children can be waited for although the parent ignored SIGCHLD.
void set_up_signals();
/// Whether SIGXFSZ was ignored before that.
bool inherits_ignored_file_size_signal();

/// From here on SIGINT, SIGTERM and SIGHUP set a flag, so that the run can store what it has.
/// Another one, two seconds or more later, ends the program at once.
void catch_interrupts();

/// From here on those signals end the program again. Throws Interrupted if one came before.
void release_interrupts();

/// The signal that came, or 0.
int interrupt_signal();

inline void throw_if_interrupted() {
  if (interrupt_signal() != 0) throw Interrupted();
}

}  // namespace warptune
