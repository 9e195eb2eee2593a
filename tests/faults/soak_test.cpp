// Writers and readers on one cache, killed at random moments, where file locks do not work.
// WARPTUNE_SOAK_KILLS sets the length.

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "core/support/hash.hpp"
#include "tests/faults/stored_runs.hpp"
#include "tuner/results/publish.hpp"

namespace warptune::test {
namespace {

constexpr int soak_writers = 32;
constexpr int soak_readers = 8;
constexpr int results_in_a_run = 4;
// All move on to another problem together, so that the last kill meets as short a history as the
// first.
constexpr int kills_for_a_problem = 25;

// The kernel answers every request for a lock as an NFS mount without a lock manager does.
bool take_away_file_locks() {
  const auto load = [](std::uint32_t offset) {
    return sock_filter{BPF_LD | BPF_W | BPF_ABS, 0, 0, offset};
  };
  const auto jump_if = [](std::uint32_t value, std::uint8_t yes, std::uint8_t no) {
    return sock_filter{BPF_JMP | BPF_JEQ | BPF_K, yes, no, value};
  };
  std::array filter{load(offsetof(seccomp_data, nr)),
                    jump_if(SYS_flock, 7, 0),
                    jump_if(SYS_fcntl, 0, 5),
                    load(offsetof(seccomp_data, args) + sizeof(std::uint64_t)),
                    jump_if(F_SETLK, 4, 0),
                    jump_if(F_SETLKW, 3, 0),
                    jump_if(F_OFD_SETLK, 2, 0),
                    jump_if(F_OFD_SETLKW, 1, 0),
                    sock_filter{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
                    sock_filter{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | ENOLCK}};
  const sock_fprog program{filter.size(), filter.data()};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0 &&
         ::flock(STDERR_FILENO, LOCK_SH) != 0 && errno == ENOLCK &&
         ::lockf(STDERR_FILENO, F_TLOCK, 0) != 0 && errno == ENOLCK;
}

/// In memory that all the processes share.
struct SoakBoard {
  static constexpr int most_runs = 1 << 20;
  std::atomic<int> problem = 1;
  std::atomic<int> runs = 0;
  std::atomic<int> entries_read = 0;
  std::atomic<int> runs_finished = 0;
  /// For each run: how many of its results append() has returned from.
  std::array<std::atomic<int>, most_runs> acknowledged{};
};

class Soak : public ScaleSpace {
 protected:
  Soak()
      : memory_(::mmap(nullptr, sizeof(SoakBoard), PROT_READ | PROT_WRITE,
                       MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                [](void* memory) { ::munmap(memory, sizeof(SoakBoard)); }),
        board(*new (memory_.get()) SoakBoard) {}

  ~Soak() override {
    for (const pid_t child : children) stop(child);
  }

  static Settings numbered(int run, int serial) {
    Settings settings = config(32 * (1 + serial));
    settings.items.push_back({"run", run});
    return settings;
  }
  [[nodiscard]] Instance problem(int n) const { return {space_, imaginary_gpu(), {{{"n", n}}}}; }

  void write_one_run() {
    const int run = board.runs++;
    const Instance instance = problem(board.problem);
    const EntryFolder folder = cache.folder_of(instance);
    JournalWriter journal(folder, journal_header(instance, {}));
    const double time_ms = 1.0 / (1 + run);
    for (int serial = 0; serial < results_in_a_run; ++serial) {
      journal.append(timed_result(numbered(run, serial), time_ms + serial));
      ++board.acknowledged.at(run);
      std::this_thread::sleep_for(std::chrono::milliseconds(run % 16 * 10));
    }
    journal.append(
        Finals{{{numbered(run, 0), time_ms, 0, false, {time_ms}}}, "", "", utc_timestamp()});
    publish(folder, [](const Entry&, const std::string& name) {
      Binary binary;
      binary.image = std::string(50'000, 'x') + name;
      return pack(binary);
    });
    ++board.runs_finished;
  }

  // Throws for a file that is not whole.
  void read_once() {
    const EntryFolder folder = cache.folder_of(problem(board.problem));
    std::vector<std::string> damage;
    const auto entry = load_entry(folder, damage);
    if (!damage.empty()) throw Error(damage[0]);
    const auto results = read_file_if_present(folder.results_file());
    if (results && !Json::accept(*results)) throw Error("a reader saw a part of results.json");
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (!entry) return;
    const auto binary = read_file_if_present(folder.binary_file(entry->binaries.at(0)));
    if (binary && !unpack_binary(*binary)) throw Error("a reader saw a part of a binary");
    if (entry->binaries[0] != digest(entry->winner().config.key()))
      throw Error("an entry mixes two winners");
    ++board.entries_read;
  }

  /// The process ends by itself only if it meets a fault.
  pid_t start(bool writes) {
    const pid_t child = ::fork();
    if (child < 0) throw_system_error("cannot fork");
    if (child > 0) return child;
    try {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (!take_away_file_locks()) throw Error("file locks still work");
      for (;;) writes ? write_one_run() : read_once();
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
    ::_exit(1);
  }

  /// Whether it was still running.
  static bool stop(pid_t child) {
    int status = 0;
    return ::kill(child, SIGKILL) == 0 && ::waitpid(child, &status, 0) == child &&
           WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  }

  std::shared_ptr<const Space> space_ = load_space(project.space());
  std::shared_ptr<void> memory_;
  SoakBoard& board;
  CacheLayout cache{project.cache()};
  std::vector<pid_t> children;
};

TEST_F(Soak, KilledWritersLoseNoAcknowledgedResultAndReadersSeeWholeEntries) {
  const int kills = std::stoi(environment_variable("WARPTUNE_SOAK_KILLS").value_or("75"));
  for (int i = 0; i < soak_writers + soak_readers; ++i) children.push_back(start(i < soak_writers));
  std::mt19937 random(1);
  for (int kill = 1; kill <= kills; ++kill) {
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 100'000));
    pid_t& victim = children[random() % soak_writers];
    const bool was_running = stop(victim);
    victim = start(true);
    ASSERT_TRUE(was_running);
    if (kill % kills_for_a_problem == 0 && kill < kills) ++board.problem;
  }
  for (const Stopwatch clock;
       clock.seconds() < 60 && (board.runs_finished == 0 || board.entries_read == 0);)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  for (const pid_t child : std::exchange(children, {})) EXPECT_TRUE(stop(child));

  std::set<std::string> stored;
  for (const EntryFolder& folder : cache.folders(imaginary_gpu().identity())) {
    const History history = read_history(folder);
    EXPECT_EQ(history.damage, std::vector<std::string>());
    std::optional<double> best_cost;
    for (const Journal& journal : history.journals) {
      for (const Result& result : journal.results) stored.insert(result.config.key());
      for (const Finals& finals : journal.finals)
        best_cost = std::min(best_cost.value_or(1), finals.ranking[0].time_ms);
    }
    std::vector<std::string> damage;
    const auto entry = load_entry(folder, damage);
    EXPECT_TRUE(damage.empty());
    EXPECT_TRUE(!best_cost || entry.value().winner().time_ms == best_cost)
        << "the last writer hid a better one";
  }
  int acknowledged = 0;
  for (int run = 0; run < board.runs; ++run) {
    for (int serial = 0; serial < board.acknowledged.at(run); ++serial, ++acknowledged)
      ASSERT_TRUE(stored.contains(numbered(run, serial).key()))
          << "run " << run << " lost a result";
  }
  EXPECT_GT(board.runs_finished, 0);
  EXPECT_GT(board.entries_read, 0);
  fmt::print(
      "{} kills, {} runs finished, {} results acknowledged and found, {} whole entries read\n",
      kills, board.runs_finished.load(), acknowledged, board.entries_read.load());
}

}  // namespace
}  // namespace warptune::test
