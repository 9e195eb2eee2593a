#include "tuner/workers/worker_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "core/device/context.hpp"
#include "core/support/text.hpp"
#include "tuner/workers/host_limits.hpp"

namespace warptune {
namespace {

void check_spawn(int error) {
  errno = error;
  if (error != 0) throw_system_error("cannot start a worker");
}

class SpawnSettings {
 public:
  SpawnSettings() {
    check_spawn(::posix_spawn_file_actions_init(&actions));
    check_spawn(::posix_spawnattr_init(&attributes));
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

}  // namespace

void throw_if_disk_is_full(std::string_view log) {
  for (const int error : {ENOSPC, EDQUOT}) {
    if (!contains(log, std::generic_category().message(error))) continue;
    throw Error(fmt::format(
        "the compiler cannot write its own files, which lie in its cache or in TMPDIR: {}",
        trim(log)));
  }
}

WorkerProcess::WorkerProcess(const fs::path& program, const std::string& role)
    : error_output_(::memfd_create("worker-stderr", MFD_CLOEXEC)) {
  std::array<int, 2> ends{};
  if (!error_output_ || ::fcntl(error_output_.get(), F_SETFL, O_APPEND) != 0 ||
      ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_system_error("cannot start a worker");
  }
  channel_ = Channel(FileDescriptor(ends[0]));
  const FileDescriptor workers_end(ends[1]);

  SpawnSettings settings;
  auto* actions = &settings.actions;
  check_spawn(::posix_spawn_file_actions_adddup2(actions, error_output_.get(), STDERR_FILENO));
  check_spawn(::posix_spawn_file_actions_adddup2(actions, ends[1], worker_channel_descriptor));
  // A kernel's printf must not land in the results on standard output.
  check_spawn(::posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
  check_spawn(::posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0));
  // In a group of its own, Ctrl-C does not reach it and so cannot look like a crash.
  check_spawn(::posix_spawnattr_setflags(&settings.attributes, POSIX_SPAWN_SETPGROUP));

  std::array<std::string, 3> words{"warptune", worker_argument, role};
  const std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
  check_spawn(
      ::posix_spawn(&pid_, program.c_str(), actions, &settings.attributes, argv.data(), environ));
}

WorkerProcess::~WorkerProcess() {
  stop();
}

int WorkerProcess::stop() {
  int status = 0;
  if (pid_ == 0) return status;
  ::kill(-pid_, SIGKILL);
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return status;
}

void WorkerProcess::send(const Json& message) {
  // Only what it prints during this job can explain a death.
  if (::ftruncate(error_output_.get(), 0) != 0) throw_system_error("cannot reset a worker's log");
  channel_.send(message);
}

void WorkerProcess::set_limit(std::optional<double> seconds) {
  limit_seconds_ = seconds;
  since_limit_ = RunningTime();
}

bool WorkerProcess::is_stopped() {
  siginfo_t change{};
  if (::waitid(P_PID, static_cast<id_t>(pid_), &change, WSTOPPED | WCONTINUED | WNOHANG) == 0 &&
      change.si_pid != 0) {
    is_stopped_ = change.si_code != CLD_CONTINUED;
  }
  return is_stopped_;
}

WorkerProcess::Event WorkerProcess::poll(Json& message) {
  // The clock is read first: an answer that has arrived wins over a limit that has passed.
  since_limit_.tick(!is_stopped());
  const bool overdue = limit_seconds_ && since_limit_.seconds() > *limit_seconds_;
  pollfd socket{channel_.descriptor(), POLLIN, 0};
  const int ready = ::poll(&socket, 1, 0);
  if (ready < 0 && errno != EINTR) throw_system_error("cannot wait for a worker");
  if (ready <= 0) return ready == 0 && overdue ? Event::overdue : Event::none;
  if (!channel_.receive(message)) return Event::died;
  if (message.contains("input_error")) throw InputError(message["input_error"].get<std::string>());
  if (message.contains("device_error"))
    throw DeviceError(message["device_error"].get<std::string>());
  if (message.contains("error")) throw Error(message["error"].get<std::string>());
  return Event::message;
}

std::string WorkerProcess::cause_of_death() {
  const int status = stop();
  // No kernel or compiler sends these to itself. The out-of-memory killer and schedulers do.
  constexpr std::array from_outside{SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
  evidence_ = {
      .is_external = WIFSIGNALED(status) && std::ranges::count(from_outside, WTERMSIG(status)) > 0,
      .died_under_memory_limit = has_memory_limit()};
  std::string cause = WIFSIGNALED(status) ? std::string(::strsignal(WTERMSIG(status)))
                                          : fmt::format("exit status {}", WEXITSTATUS(status));
  constexpr off_t most_bytes = 1000;
  std::string tail(most_bytes, '\0');
  const off_t from = std::max<off_t>(::lseek(error_output_.get(), 0, SEEK_END) - most_bytes, 0);
  tail.resize(std::max<ssize_t>(::pread(error_output_.get(), tail.data(), tail.size(), from), 0));
  throw_if_disk_is_full(tail);
  if (!trim(tail).empty()) cause += fmt::format("\n{}", trim(tail));
  return cause;
}

void WorkerProcess::wait_for_any(const std::vector<WorkerProcess*>& workers) {
  constexpr int most_milliseconds = 50;
  std::vector<pollfd> sockets;
  sockets.reserve(workers.size());
  for (const WorkerProcess* worker : workers) {
    sockets.push_back({worker->channel_.descriptor(), POLLIN, 0});
  }
  if (::poll(sockets.data(), sockets.size(), most_milliseconds) < 0 && errno != EINTR) {
    throw_system_error("cannot wait for a worker");
  }
}

}  // namespace warptune
