// Sharing a search, and watching a device, with no real one.

#include <dlfcn.h>
#include <warptune/error.hpp>

#include <deque>

#include "core/support/hash.hpp"
#include "tests/support/project.hpp"
#include "tuner/cluster/local_peers.hpp"
#include "tuner/cluster/shared_evaluator.hpp"
#include "tuner/workers/device_watch.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;

/// Writes its name on each result. It needs `patience` calls for one, and dies after `life`
/// results.
class NamedDevice final : public Evaluator {
 public:
  NamedDevice(std::string name, int patience, int life = INT32_MAX)
      : name_(std::move(name)), patience_(patience), life_(life) {}

  [[nodiscard]] std::size_t capacity() const override { return 4; }
  void submit(const Settings& config) override { queue_.push_back(config); }
  void abandon() override { queue_.clear(); }
  Result retime(const Settings& config, double /*typical_ms*/) override {
    return failed(config, Status::ok, name_);
  }
  std::optional<Result> collect(std::optional<double> /*best_cost*/) override {
    if (queue_.empty() || ++calls_ % patience_ != 0) return std::nullopt;
    if (life_-- == 0) throw Error(name_ + " fell off the bus");
    const Settings config = queue_.front();
    queue_.pop_front();
    return retime(config, 0);
  }

 private:
  std::string name_;
  int patience_;
  int life_;
  int calls_ = 0;
  std::deque<Settings> queue_;
};

class Sharing : public ::testing::Test {
 protected:
  void hire(const std::string& name, int patience, int life = INT32_MAX) {
    peers.add(name,
              [=](const Warn&) { return std::make_unique<NamedDevice>(name, patience, life); });
  }

  /// How many each device measured. Expects each candidate once.
  std::map<std::string, int> measure(int candidates) {
    SharedEvaluator shared(own, peers, warn);
    std::map<std::string, int> by_device;
    std::set<std::string> seen;
    for (int submitted = 0, collected = 0; collected < candidates;) {
      while (submitted < candidates && submitted - collected < static_cast<int>(shared.capacity()))
        shared.submit({{{"x", submitted++}}});
      const auto result = shared.collect(std::nullopt);
      if (!result) continue;
      ++collected;
      ++by_device[result->message];
      EXPECT_TRUE(seen.insert(result->config.key()).second);
    }
    EXPECT_EQ(shared.retime({}, 1).message, "own");
    return by_device;
  }

  NamedDevice own{"own", 4};
  LocalPeers peers;
  std::vector<std::string> warnings;
  Warn warn = [this](const std::string& warning) { warnings.push_back(warning); };
};

TEST_F(Sharing, AFasterDeviceGetsMoreAndTheFinalsStayOnOne) {
  hire("quick", 4);
  hire("slow", 40);
  auto measured = measure(300);
  EXPECT_GT(measured["slow"], 0);
  EXPECT_GT(measured["quick"], 5 * measured["slow"]);
  EXPECT_GT(measured["own"], 5 * measured["slow"]);
}

TEST_F(Sharing, TheOthersTakeOverFromADeviceThatFails) {
  hire("doomed", 4, 7);
  peers.add("absent",
            [](const Warn&) -> std::unique_ptr<Evaluator> { throw Error("no such GPU"); });
  EXPECT_EQ(measure(100), (std::map<std::string, int>{{"doomed", 7}, {"own", 93}}));
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("no such GPU"), HasSubstr("doomed fell off the bus")));
}

TEST_F(Sharing, ACandidateThatDisablesDevicesIsNotHandedToAll) {
  for (int i = 0; i < 8; ++i) hire("fragile", 1, 0);
  own = NamedDevice("own", 1000);
  EXPECT_THROW(measure(2), Error);
  EXPECT_EQ(warnings.size(), 3);
}

TEST_F(Sharing, AResultThatWasOnItsWayWhenAllWasAbandonedIsDropped) {
  hire("first", 1);
  hire("second", 1);
  SharedEvaluator shared(own, peers, warn);
  for (int x = 0; x < 3; ++x) shared.submit({{{"x", x}}});
  ASSERT_EQ(shared.collect(std::nullopt).value().message, "first");
  shared.abandon();
  EXPECT_FALSE(shared.collect(std::nullopt));
}

class Watching : public Sharing {
 protected:
  Watching() { device.uuid = "test" + unique_token(); }

  DeviceWatch watch(const WorkerOptions& workers = {}) {
    return {device, GpuMonitor(device.uuid, library), warn, workers};
  }
  template <typename T>
  void set(const char* variable, T value) {
    *static_cast<T*>(::dlsym(nvml.get(), variable)) = value;
  }
  void TearDown() override {
    set("test_nvml_processes", 0U);
    set("test_nvml_throttling", 0ULL);
  }

  DeviceInfo device = imaginary_gpu();
  fs::path library = program("../lib/libtest_nvml.so");
  std::unique_ptr<void, int (*)(void*)> nvml{::dlopen(library.c_str(), RTLD_NOW), ::dlclose};
};

TEST_F(Watching, TwoTunersOnOneGpuBothWarnWhateverItsIndex) {
  { const DeviceWatch finished = watch(); }
  DeviceWatch first = watch();
  const std::string uuid = std::exchange(device.uuid, device.uuid + "other");
  const DeviceWatch elsewhere = watch();
  first.look();
  EXPECT_THAT(warnings, ElementsAre());

  device.uuid = uuid;
  device.index = 1;
  const DeviceWatch second = watch();
  first.look();
  first.look();
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("cuda:1 is busy: another warptune"),
                                    HasSubstr("cuda:0 is busy")));
}

TEST_F(Watching, AnotherProcessIsNoticedButNotTheRunsOwnWorker) {
  {
    DeviceWatch run = watch();
    for (const unsigned processes : {1U, 2U, 1U, 1U, 2U}) {
      set("test_nvml_processes", processes);
      run.ask_monitor();
    }
    EXPECT_THAT(warnings, ElementsAre());
    run.ask_monitor();
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("another process")));
  }
  set("test_nvml_processes", 1U);
  watch();
  EXPECT_EQ(warnings.size(), 2);
}

TEST_F(Watching, NeitherAnEarlierProblemsWorkerNorTheCallingApplicationIsAnotherProcess) {
  IdleWorkers idle;
  idle.keep(Role::measure, nullptr);
  set("test_nvml_processes", 1U);
  watch({.idle = &idle}).ask_monitor();
  DeviceWatch called = watch({.serves_application = true});
  for (const unsigned processes : {2U, 2U, 3U}) {
    set("test_nvml_processes", processes);
    called.ask_monitor();
  }
  EXPECT_THAT(warnings, ElementsAre());
  called.ask_monitor();
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("another process")));
}

TEST_F(Watching, ThrottlingIsNamedOnceAndIdlingIsNone) {
  DeviceWatch run = watch();
  for (const unsigned long long reasons : {0x1ULL, 0x2ULL, 0x4ULL, 0x4ULL, 0x48ULL}) {
    set("test_nvml_throttling", reasons);
    run.ask_monitor();
  }
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("throttled by its power limit"), HasSubstr("its temperature")));
  EXPECT_THROW(GpuMonitor("unknown", library), Error);
}

}  // namespace
}  // namespace warptune::test
