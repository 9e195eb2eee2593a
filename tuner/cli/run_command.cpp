#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cache/blame.hpp"
#include "core/support/text.hpp"
#include "tuner/base/buffer_plan.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/measure/suspicions.hpp"
#include "tuner/run/single_run.hpp"
#include "tuner/tools/report/summary.hpp"

namespace warptune::cli {
namespace {

std::string describe_resources(const Resources& used) {
  std::vector<std::string> parts;
  if (used.registers) parts.push_back(fmt::format("{} registers", *used.registers));
  if (used.spill_bytes) parts.push_back(fmt::format("{} spill bytes", *used.spill_bytes));
  if (used.shared_bytes) parts.push_back(fmt::format("{} shared bytes", *used.shared_bytes));
  if (used.occupancy) parts.push_back(fmt::format("{:.0f}% occupancy", 100 * *used.occupancy));
  return join(parts, ", ");
}

class RunCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("space", space_, "FILE", "A YAML or T1 space").required = true;
    options.add("--config", config_, "NAME=VALUE,...",
                "This configuration, or 'default' (default: what the launcher would choose)");
    options.add("--problem", problem_, "NAME=VALUE", "The problem (default: the first)");
    options.add("--device", device_, "DEVICE",
                "cuda:0, opencl:1 or a back end (default: the best present)");
    options.add("--save", outputs_, "DIR", "Write each output there, as NAME.npy");
    options.add_flag("--once", once_, "Launch once in this process, for ncu or compute-sanitizer");
    options.add_cache(cache_);
  }

  int run() override {
    const auto space = load_space(space_);
    if (device_.empty()) device_ = environment_variable("WARPTUNE_DEVICE").value_or("");
    const TuningJob job(Instance(space, device_for(device_, *space), single_problem(problem_)));
    for (const std::string& message : suspicions(job.instance)) warn(message);
    const Selection chosen = choose(job);
    if (!outputs_.empty()) create_folders(outputs_);

    catch_interrupts();
    Result result;
    try {
      result = run_configuration(job, CacheLayout(cache_), chosen,
                                 {once_, outputs_.empty() ? fs::path() : fs::absolute(outputs_)});
    } catch (const Interrupted&) {
      return signal_base + interrupt_signal();
    }
    if (result.disturbance != Disturbance::none) warn("it was " + describe(result.disturbance));
    const bool verified = result.ok() && !once_ && space->reference != Reference::none;
    json ? print_as_json(job.instance, chosen, result, verified)
         : print_as_text(job.instance, chosen, result, verified);
    if (result.ok()) return done;
    fmt::print(stderr, "error: {}: {}\n", name_of(result.status), result.message);
    return job_failed;
  }

 private:
  [[nodiscard]] Selection choose(const TuningJob& job) const {
    const Space& space = job.instance.space();
    PolicyRequest request{cache_};
    request.config = config_;
    Selection chosen =
        Selector(space, resolve_policy(request, space), job.conditions).select(job.instance);
    for (const std::string& warning : chosen.warnings) warn(warning);
    if (chosen.is_empty) throw InputError(chosen.reason);
    if (const auto why = why_untunable(job.instance, chosen.config))
      throw InputError(fmt::format("{} cannot run: {}", chosen.config.describe(), *why));
    return chosen;
  }

  void print_as_json(const Instance& instance, const Selection& chosen, const Result& result,
                     bool verified) const {
    print_json({{"space", instance.space().name},
                {"device", instance.device().identity()},
                {"problem", instance.problem()},
                {"config", chosen.config},
                {"match", name_of(chosen.source)},
                {"status", name_of(result.status)},
                {"message", result.message},
                {"verified", verified},
                {"time_ms", result.ok() && !once_ ? Json(result.time_ms) : Json()},
                {"samples_ms", result.samples_ms},
                {"resources", result.resources}});
  }

  void print_as_text(const Instance& instance, const Selection& chosen, const Result& result,
                     bool verified) const {
    fmt::print("{}\nconfig  {}\nreason  {}\n", title_of(instance), chosen.config.describe(),
               chosen.reason);
    if (const std::string used = describe_resources(result.resources); !used.empty())
      fmt::print("uses    {}\n", used);
    if (!result.ok()) return;
    fmt::print("result  {}\n", verified ? "verified"
                               : once_  ? "launched once, and not verified"
                                        : "not verified: the space has no reference");
    if (!once_) {
      fmt::print("time    {}, the median of {} samples\n", format_duration(result.time_ms),
                 result.samples_ms.size());
    }
    if (!outputs_.empty()) fmt::print("saved   {}\n", outputs_);
  }

  std::string space_;
  std::string config_;
  std::vector<std::string> problem_;
  std::string device_;
  std::string outputs_;
  bool once_ = false;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Command> make_run_command() {
  return std::make_unique<RunCommand>();
}

}  // namespace warptune::cli
