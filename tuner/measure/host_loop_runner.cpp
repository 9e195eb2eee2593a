#include "tuner/measure/host_loop_runner.hpp"

#include "core/support/clock.hpp"
#include "launcher/plan_state.hpp"
#include "tuner/measure/watched_context.hpp"

namespace warptune {

using detail::Access;

struct HostLoopRunner::Shared {
  explicit Shared(const TrialContext& on)
      : trial_context(on),
        current(on.resources.context.make_current()),
        library(on.resources.instance.space()),
        context(std::make_shared<WatchedContext>(on)),
        device(std::make_shared<detail::DeviceState>(context)),
        default_stream(on.resources.instance.space().times_loop_on_device
                           ? on.resources.context.borrow_queue(nullptr)
                           : nullptr) {}

  const TrialContext& trial_context;
  /// For a driver that calls CUDA or one of its libraries itself.
  std::shared_ptr<void> current;
  DriverLibrary library;
  std::shared_ptr<WatchedContext> context;
  std::shared_ptr<detail::DeviceState> device;
  /// Set for timing on the device. Every stream of the plan, also one that a run creates, waits
  /// for CUDA's default stream and is waited for by it. So two events there enclose a whole run.
  std::unique_ptr<DeviceQueue> default_stream;
};

namespace {

class DriverTrial final : public Trial {
 public:
  DriverTrial(HostLoopRunner::Shared& host, const Settings& config,
              const std::vector<Binary>& binaries)
      : host_(host), trial_context_(host.trial_context), config_(config) {
    const Instance& instance = trial_context_.resources.instance;
    std::map<std::string, Binary> by_name;
    for (const KernelSpec* kernel : instance.kernels_of(config)) {
      by_name.emplace(kernel->name, binaries.at(by_name.size()));
    }
    Selection candidate;
    candidate.config = config;
    candidate.reason = "it is being tuned";
    plan_ = std::make_shared<detail::PlanState>(
        Access::device(host.device), Catalog::Chosen{instance, candidate},
        [by_name](const std::shared_ptr<DeviceContext>& context, const KernelSpec& kernel) {
          return context->load(by_name.at(kernel.name));
        });
  }

  void describe_resources(Result& result) override {
    for (const KernelSpec* kernel : trial_context_.resources.instance.kernels_of(config_)) {
      const auto step = plan_->step(kernel->name);
      const Resources resources = step->kernel->resources(step->shape);
      if (result.kernel_resources.empty()) result.resources = resources;
      result.kernel_resources[kernel->name] = resources;
    }
  }

  void prepare() override {
    trial_context_.announce(Activity::housekeeping);
    trial_context_.arguments.prepare(config_);
    if (driver_ && generation_ == trial_context_.arguments.generation()) return;
    // A driver that was set up before the arguments moved would use memory that is gone.
    generation_ = trial_context_.arguments.generation();
    if (driver_) plan_ = plan_->on(plan_->device());  // Its kernels hold the old one's constants.
    driver_.reset();
    untimed([&] { driver_ = host_.library.create(Access::plan(plan_), lend_arguments()); });
  }

  double first_run() override {
    const double compiling_before = host_.context->compiling_ms();
    host_.context->watch_first_launches(true);
    const double elapsed_ms = sample(0);
    host_.context->watch_first_launches(false);
    return elapsed_ms - (host_.context->compiling_ms() - compiling_before);
  }

  double sample(double /*expected_ms*/) override {
    trial_context_.arguments.restore();
    trial_context_.resources.queue.synchronize();
    untimed([&] { driver_->reset(); });
    if (trial_context_.flush_cache) trial_context_.flush_cache();
    trial_context_.resources.queue.synchronize();
    trial_context_.announce(Activity::running);
    if (host_.default_stream) return run_on_device_clock();
    const Stopwatch watch;
    call([&] { driver_->run(); });
    return watch.milliseconds();
  }

  void run_as_reference() override {
    if (trial_context_.resources.instance.space().reference != Reference::driver) {
      first_run();
      if (const auto fault = conclude()) throw Rejection(*fault);
      return;
    }
    untimed([&] { driver_->reference(); });
  }

  std::optional<Fault> conclude() override {
    std::string complaint;
    untimed([&] { driver_->outputs(); });
    untimed([&] { complaint = driver_->check(); });
    if (auto overrun = host_.context->check_guards()) return overrun;
    if (complaint.empty()) return std::nullopt;
    return Fault{Status::wrong_result, complaint};
  }

 private:
  double run_on_device_clock() {
    double elapsed_ms = 0;
    call([&] {
      elapsed_ms = host_.default_stream->time({.prepare = {},
                                               .work = [&] { driver_->run(); },
                                               .gated = true,
                                               .started = {},
                                               .may_wait = true});
    });
    return elapsed_ms;
  }

  // Setting up and checking are no part of a run, but must not hang the tuner either.
  void untimed(const std::function<void()>& step) {
    trial_context_.announce(Activity::compiling);
    call(step);
  }

  void call(const std::function<void()>& step) {
    try {
      step();
      host_.device->synchronize_all();
    } catch (const DeviceFault&) {
      throw;
    } catch (const std::exception& error) {
      reject(error.what());
    } catch (...) {
      reject("it threw something that is no std::exception");
    }
  }

  [[noreturn]] void reject(const std::string& cause) {
    host_.context->watch_first_launches(false);
    host_.device->synchronize_all();
    throw Rejection({Status::launch_error, "the driver stopped: " + cause});
  }

  [[nodiscard]] Arguments lend_arguments() const {
    auto lent = std::make_shared<detail::ArgumentsState>();
    const std::vector<ArgumentSpec>& specs = trial_context_.resources.instance.space().arguments;
    for (std::size_t i = 0; i < specs.size(); ++i) {
      auto& item = lent->items.emplace_back();
      item.spec = &specs[i];
      if (const GuardedBuffer* buffer = trial_context_.arguments.buffer(i)) {
        item.memory = std::make_shared<detail::MemoryState>(
            detail::MemoryState{host_.device, nullptr, buffer->handle(), buffer->bytes()});
      } else {
        const RawArgument& value = trial_context_.arguments.raw()[i];
        item.bytes.assign(static_cast<const char*>(value.data), value.size);
      }
    }
    return Access::arguments(lent);
  }

  HostLoopRunner::Shared& host_;
  const TrialContext& trial_context_;
  Settings config_;
  std::shared_ptr<detail::PlanState> plan_;
  std::unique_ptr<Driver> driver_;
  std::size_t generation_ = 0;
};

}  // namespace

HostLoopRunner::HostLoopRunner(const TrialContext& trial_context)
    : shared_(std::make_unique<Shared>(trial_context)) {}

HostLoopRunner::~HostLoopRunner() = default;

std::unique_ptr<Trial> HostLoopRunner::make_trial(const Settings& config,
                                                  const std::vector<Binary>& binaries) {
  return std::make_unique<DriverTrial>(*shared_, config, binaries);
}

}  // namespace warptune
