#include "tuner/base/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <ctime>

#include "core/support/files.hpp"

namespace warptune {
namespace {

std::atomic<int> received_signal = 0;
std::atomic<std::time_t> received_at = 0;
bool file_size_signal_was_ignored = false;

// `timeout` and some schedulers signal the process and then its group: that is one request.
void note_signal(int number) {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  if (received_signal.exchange(number) == 0) received_at = now.tv_sec;
  if (now.tv_sec - received_at < 2) return;
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

}  // namespace

void set_up_signals() {
  file_size_signal_was_ignored = std::signal(SIGXFSZ, SIG_IGN) == SIG_IGN;
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
}

bool inherits_ignored_file_size_signal() {
  return file_size_signal_was_ignored;
}

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before {};
    if (::sigaction(number, nullptr, &before) != 0) throw_system_error("cannot catch signals");
    if (number == SIGHUP && before.sa_handler == SIG_IGN) continue;  // Under nohup.
    if (::sigaction(number, &action, nullptr) != 0) throw_system_error("cannot catch signals");
  }
}

void release_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) static_cast<void>(std::signal(number, SIG_IGN));
  }
  throw_if_interrupted();
}

int interrupt_signal() {
  return received_signal;
}

}  // namespace warptune
