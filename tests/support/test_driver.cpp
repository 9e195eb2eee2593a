// A host loop that misbehaves in whichever way its `fault` parameter says.

#include <dlfcn.h>
#include <unistd.h>
#include <warptune/driver.hpp>

#include <chrono>
#include <fstream>
#include <thread>
#include <utility>

namespace {

using namespace std::chrono_literals;

// The nanoseconds on a CPU of the tuner's other workers, which are its compilers.
long long siblings_cpu_time() {
  const std::string parent = std::to_string(::getppid());
  std::ifstream children("/proc/" + parent + "/task/" + parent + "/children");
  long long total = 0;
  for (pid_t child = 0; children >> child;) {
    long long nanoseconds = 0;
    std::ifstream("/proc/" + std::to_string(child) + "/schedstat") >> nanoseconds;
    if (child != ::getpid()) total += nanoseconds;
  }
  return total;
}

bool has_cuda_context() {
  const auto get = reinterpret_cast<int (*)(void**)>(
      ::dlsym(::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuCtxGetCurrent"));
  void* context = nullptr;
  return get != nullptr && get(&context) == 0 && context != nullptr;
}

/// out = 2 * (in + 1), through a buffer of its own and two streams.
class TestDriver final : public warptune::Driver {
 public:
  TestDriver(const warptune::Plan& plan, const warptune::Arguments& arguments)
      : plan_(plan),
        fault_(plan.choice().text("fault")),
        n_(arguments.value<int>("n")),
        in_(arguments.buffer<float>("in")),
        out_(arguments.buffer<float>("out")),
        between_(plan.device(), n_),
        first_(plan.device()),
        second_(plan.device()) {
    if (fault_ == "calls_cuda" && !has_cuda_context()) throw std::runtime_error("no context");
  }

  void reset() override {
    if (fault_ == "slow_start") std::this_thread::sleep_for(50ms);
  }

  void run() override {
    if (fault_ == "throws") throw std::runtime_error("no luck");
    if (fault_ == "aborts") std::abort();
    if (fault_ == "hangs") std::this_thread::sleep_for(15s);
    if (fault_ == "idle") return;
    if (fault_ == "slow_start" && !std::exchange(has_run_, true))
      std::this_thread::sleep_for(600ms);
    if (fault_ == "slow_run") std::this_thread::sleep_for(50ms);
    if (fault_ == "slow_to_queue") std::this_thread::sleep_for(1ms);
    if (fault_ == "calls_cuda" && !has_cuda_context()) throw std::runtime_error("no context");
    if (fault_ == "listens") {
      const long long before = siblings_cpu_time();
      std::this_thread::sleep_for(20ms);
      disturbed_ = disturbed_ || siblings_cpu_time() - before > 10'000'000;
    }
    const warptune::Step add = plan_.kernel("add");
    const warptune::Step twice = plan_.kernel("twice");
    add.launch(first_, add.blocks_for(n_ + 1), between_, in_, fault_ == "overruns" ? n_ + 1 : n_);
    if (fault_ == "waits") {
      first_.synchronize();
      std::this_thread::sleep_for(2ms);
    }
    second_.wait_for(first_);
    // The tuner waits for the streams.
    twice.launch(second_, twice.blocks_for(n_), out_, between_, n_);
  }

  std::string check() override {
    if (disturbed_) return "a compiler ran during the measurement";
    return fault_ == "complains" ? "I do not like it" : "";
  }

  void reference() override {
    std::vector<float> values = in_.read();
    for (float& value : values) value = 2 * (value + 1);
    out_.write(values);
  }

 private:
  warptune::Plan plan_;
  std::string fault_;
  int n_;
  warptune::Buffer<float> in_;
  warptune::Buffer<float> out_;
  warptune::Buffer<float> between_;
  warptune::Stream first_;
  warptune::Stream second_;
  bool disturbed_ = false;
  bool has_run_ = false;
};

}  // namespace

WARPTUNE_DRIVER(TestDriver)
