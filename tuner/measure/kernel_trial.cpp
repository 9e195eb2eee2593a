#include <algorithm>

#include "core/space/occupancy.hpp"
#include "tuner/base/statistics.hpp"
#include "tuner/measure/converted_arguments.hpp"
#include "tuner/measure/trial.hpp"

namespace warptune {
namespace {

class KernelTrial final : public Trial {
 public:
  KernelTrial(const TrialContext& trial_context, const KernelSpec& kernel, const Settings& config,
              const Binary& binary)
      : trial_context_(trial_context),
        queue_(trial_context.resources.queue),
        bindings_(trial_context.resources.instance.bind(config)),
        variant_(trial_context.kept.load(binary),
                 trial_context.resources.instance.space().arguments),
        shape_(launch_of_loaded(trial_context.resources.instance, kernel.launch, variant_.kernel(),
                                bindings_)) {
    const Instance& instance = trial_context.resources.instance;
    if (auto typed = instance.space_for(bindings_); typed.get() != &instance.space())
      converted_.emplace(trial_context.resources, trial_context.arguments, std::move(typed));
  }

  void describe_resources(Result& result) override {
    result.resources = variant_.kernel().resources(shape_);
  }

  void prepare() override {
    trial_context_.announce(Activity::housekeeping);
    trial_context_.arguments.prepare(bindings_);
    trial_context_.arguments.load_variables(variant_);
    if (converted_) converted_->prepare(bindings_);
    // A graph costs more to build than to time, so a finalist keeps its own. But it holds copies
    // of the arguments, and another candidate may have made the buffers move.
    std::string values;
    for (const RawArgument& argument : arguments())
      values.append(static_cast<const char*>(argument.data), argument.size);
    if (std::exchange(argument_values_, values) != values) batch_.reset();
  }

  double first_run() override {
    // Launching may itself block while the kernel runs, but on a CPU it may compile first.
    trial_context_.announce(trial_context_.resources.context.info().is_cpu ? Activity::compiling
                                                                           : Activity::running);
    return queue_.time({.prepare = {},
                        .work = [&] { launch(); },
                        .gated = false,
                        .started = [&] { trial_context_.announce(Activity::running); }});
  }

  [[nodiscard]] std::size_t batch_length(double expected_ms) const override {
    const bool alone = trial_context_.flush_cache || trial_context_.arguments.works_in_place();
    return alone ? 1 : launches_per_sample(expected_ms);
  }

  double sample(double expected_ms) override {
    trial_context_.announce(Activity::running);
    const std::size_t launches = batch_length(expected_ms);
    // Launches in a graph follow each other sooner than any that the host queues.
    if (launches > 1 && (!batch_ || recorded_launches_ != launches)) {
      batch_ = queue_.record([this, launches] {
        for (std::size_t i = 0; i < launches; ++i) launch();
      });
      recorded_launches_ = launches;
    }
    const double total_ms =
        queue_.time({.prepare = [&] { prepare_caches_and_buffers(expected_ms); },
                     .work = [&] { launches > 1 ? batch_->replay() : launch(); },
                     .gated = true,
                     .started = {}});
    return total_ms / static_cast<double>(launches);
  }

  void keep_busy(double expected_ms) override {
    constexpr double stretch_ms = 20;
    trial_context_.announce(Activity::running);
    const double step_ms = expected_ms * static_cast<double>(batch_ ? recorded_launches_ : 1);
    const auto steps = static_cast<int>(std::clamp(stretch_ms / step_ms, 1.0, 256.0));
    for (int step = 0; step < steps; ++step) {
      restore();
      batch_ ? batch_->replay() : launch();
    }
    queue_.synchronize();
  }

  void run_as_reference() override {
    first_run();
    if (const auto fault = conclude()) throw Rejection(*fault);
  }

  std::optional<Fault> conclude() override {
    trial_context_.arguments.fetch_variables(variant_);
    if (!converted_) return std::nullopt;
    trial_context_.announce(Activity::housekeeping);
    return converted_->conclude();
  }

 private:
  void restore() {
    trial_context_.arguments.restore();
    trial_context_.arguments.restore_variables(variant_);
    if (converted_) converted_->restore();
  }

  [[nodiscard]] std::span<const RawArgument> arguments() const {
    return converted_ ? converted_->raw() : trial_context_.arguments.raw();
  }

  void launch() { variant_.launch(queue_, shape_, arguments()); }

  void prepare_caches_and_buffers(double expected_ms) {
    // What ran before has emptied the caches, which matters little to a long kernel.
    constexpr double longest_warmed_ms = 5;
    trial_context_.announce(Activity::running);  // The queue may repeat a sample.
    restore();
    if (trial_context_.flush_cache) return trial_context_.flush_cache();
    if (expected_ms >= longest_warmed_ms) return;
    launch();
    restore();
  }

  const TrialContext& trial_context_;
  DeviceQueue& queue_;
  Bindings bindings_;
  Variant variant_;
  LaunchShape shape_;
  std::optional<ConvertedArguments> converted_;
  std::string argument_values_;
  std::unique_ptr<Recording> batch_;
  std::size_t recorded_launches_ = 0;
};

}  // namespace

std::unique_ptr<Trial> make_kernel_trial(const TrialContext& trial_context,
                                         const KernelSpec& kernel, const Settings& config,
                                         const Binary& binary) {
  return std::make_unique<KernelTrial>(trial_context, kernel, config, binary);
}

}  // namespace warptune
