#include "tuner/tools/record/application.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warptune/error.hpp>

#include <array>
#include <csignal>
#include <cstring>

#include "core/backends/discovery.hpp"
#include "core/cuda/toolkit.hpp"
#include "core/support/subprocess.hpp"
#include "tuner/base/installation.hpp"
#include "tuner/base/interrupt.hpp"

namespace warptune::recorded {
namespace {

constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";

fs::path find_cupti() {
  if (const auto named = environment_variable("WARPTUNE_CUPTI")) {
    if (is_file(*named)) return fs::absolute(*named);
    throw Error(fmt::format("CUPTI is missing: WARPTUNE_CUPTI names {}, which is no file", *named));
  }
  // CUPTI refuses a driver of an earlier major release.
  const std::vector<DeviceInfo> devices = list_devices(Backend::cuda).devices;
  for (const cuda::Toolkit& toolkit : cuda::list_toolkits()) {
    for (const int major : {13, 12}) {
      const auto library = toolkit.library(fmt::format("libcupti.so.{}", major));
      if (library && (devices.empty() || cuda::driver_loads({major, 0}, devices[0])))
        return *library;
    }
  }
  throw Error(
      "recording needs CUPTI, and no CUDA Toolkit here has a libcupti.so that suits the driver. "
      "Install the toolkit's package cuda-cupti, or name the library in WARPTUNE_CUPTI");
}

class BlockedSignals {
 public:
  BlockedSignals() {
    sigemptyset(&blocked_);
    for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
      sigaddset(&blocked_, signal);
    ::pthread_sigmask(SIG_BLOCK, &blocked_, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() {
    // One that came with the application's end must not cost the recording.
    for (const timespec now{}; ::sigtimedwait(&blocked_, nullptr, &now) > 0;) {
    }
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

  [[nodiscard]] const sigset_t& before() const { return before_; }
  /// A signal of 0 where none has come for a while.
  [[nodiscard]] siginfo_t next() const {
    const timespec limit{0, 100'000'000};
    siginfo_t signal{};
    return ::sigtimedwait(&blocked_, &signal, &limit) > 0 ? signal : siginfo_t{};
  }

 private:
  sigset_t blocked_{};
  sigset_t before_{};
};

}  // namespace

RecordingTools find_recording_tools() {
  for (const char* variable :
       {injection_variable, "NV_NSIGHT_INJECTION_PORT_BASE", "NV_SANITIZER_INJECTION_PORT_BASE"}) {
    if (!environment_variable(variable)) continue;
    throw Error(fmt::format(
        "another profiler is active, since {} is set, and CUDA serves only one at a time. Run "
        "'warptune record' without it",
        variable));
  }
  const fs::path recorder = installed_libraries() / "libwarptune_record.so";
  if (!is_file(recorder)) {
    throw Error(fmt::format(
        "this warptune was built without CUPTI's headers: there is no {}. Install them, from CUDA "
        "12.4 or later, and build again",
        recorder.string()));
  }
  return {recorder, find_cupti()};
}

ApplicationEnd run_application(const std::vector<std::string>& command, const fs::path& recorder,
                               const Request& request) {
  std::vector<std::string> words = command;
  std::vector<std::string> variables{fmt::format("{}={}", injection_variable, recorder.string()),
                                     fmt::format("{}={}", Request::variable, to_text(request))};
  inherit_other_variables(variables);

  const BlockedSignals signals;
  posix_spawnattr_t attributes{};
  ::posix_spawnattr_init(&attributes);
  const std::shared_ptr<posix_spawnattr_t> owned(&attributes, ::posix_spawnattr_destroy);
  ::posix_spawnattr_setsigmask(&attributes, &signals.before());
  sigset_t ignored_here;
  sigemptyset(&ignored_here);
  if (!inherits_ignored_file_size_signal()) sigaddset(&ignored_here, SIGXFSZ);
  ::posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  if (const int error = ::posix_spawnp(&child, command[0].c_str(), nullptr, &attributes,
                                       pointers_to(words).data(), pointers_to(variables).data())) {
    throw InputError(
        fmt::format("cannot start {}: {}", command[0], std::generic_category().message(error)));
  }

  int status = 0;
  for (pid_t ended = 0; (ended = ::waitpid(child, &status, WNOHANG)) != child;) {
    if (ended < 0) throw_system_error("cannot wait for " + command[0]);
    // The terminal's own signals reach the application by themselves.
    const siginfo_t signal = signals.next();
    if (signal.si_signo != 0 && signal.si_signo != SIGCHLD && signal.si_code != SI_KERNEL)
      ::kill(child, signal.si_signo);
  }
  constexpr int signal_base = 128;
  if (WIFSIGNALED(status)) return {signal_base + WTERMSIG(status), WTERMSIG(status)};
  return {WEXITSTATUS(status), 0};
}

}  // namespace warptune::recorded
