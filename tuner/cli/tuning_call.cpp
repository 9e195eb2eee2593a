#include "tuner/cli/tuning_call.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstdlib>

#include "core/program/compiler_identity.hpp"
#include "core/space/enumerate.hpp"
#include "core/support/hash.hpp"
#include "core/support/subprocess.hpp"
#include "launcher/tuning_client.hpp"
#include "tuner/base/buffer_plan.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/cli/call_plan.hpp"
#include "tuner/cli/command.hpp"
#include "tuner/measure/callers_functions.hpp"
#include "tuner/run/single_run.hpp"
#include "tuner/tools/report/dispatch_summary.hpp"
#include "tuner/tools/report/summary.hpp"

namespace warptune::cli {
namespace {

class ServedCall {
 public:
  explicit ServedCall(CallerLink& link)
      : link_(link), cache_(link.request().at("cache").get<std::string>()), plan_(link) {
    plan_.options.workers.idle = &idle_;
    plan_.options.workers.serves_application = true;
    done_["left_out"] = left_out_json(plan_.jobs);
    done_["cache"] = fs::absolute(cache_.root()).string();
  }

  Json run() {
    try {
      if (link_.request().contains("run")) {
        launch_once(plan_.jobs.problems.at(0));
      } else {
        for (TuningJob& job : plan_.jobs.problems) tune_problem(job);
        for (DispatchJob& job : plan_.jobs.dispatchers) tune_shapes(job);
      }
    } catch (const Interrupted&) {
      done_["interrupted"] = true;
    }
    return std::move(done_);
  }

 private:
  struct HasLaunched : std::exception {};

  // The caller removes the folder where it has to kill this process, and this one where the caller
  // is killed.
  void gather_temporary_files(const Space& space) {
    if (temporary_ || !may_use_nvcc(space)) return;
    link_.tell({{"temporary", temporary_.emplace().path().string()}});
    if (::setenv("TMPDIR", temporary_->path().c_str(), 1) != 0)
      throw_system_error("cannot set TMPDIR");
  }

  // A function has no fingerprint, so its outputs stand for it. They must be known before the
  // cache is read, which decides what is reused.
  void prepare(TuningJob& job) {
    throw_if_interrupted();
    const Instance& instance = job.instance;
    gather_temporary_files(instance.space());
    if (instance.space().reference != Reference::caller) return;
    link_.forget_reference();
    if (has_inputs_of_its_own(instance.space())) {
      run_reference_alone(job, cache_, idle_);
    } else {
      ask_for_reference(instance, default_config(instance), nullptr);
    }
    // Where it could not be asked, no earlier result may count as verified by it.
    const std::string& outputs = link_.reference_digest();
    const std::string name = std::string(callers_condition) + "reference";
    job.conditions[name] = plan_.caller->conditions[name] =
        outputs.empty() ? unique_token() : outputs;
  }

  Json run_json(const Instance& instance, const TuningOutcome& outcome,
                const std::vector<Settings>& met) const {
    Json run = summary_json(instance, outcome);
    Json& candidates = run["candidates"] = Json::array();
    std::set<std::string> listed;
    const auto add = [&](const Settings& config) {
      const Result* result = outcome.known_results.find(config);
      if (result != nullptr && listed.insert(config.key()).second)
        candidates.push_back(candidate_json(instance, *result));
    };
    for (const Settings& config : met) add(config);
    // A finalist may come from an earlier run with a larger budget.
    for (const Finalist& finalist : outcome.ranking) add(finalist.config);
    return run;
  }

  void conclude(const std::string& summary, const std::string& error, bool interrupted) {
    done_["summary"].get_ref<std::string&>() += summary;
    if (!error.empty() && !done_.contains("failure")) done_["failure"] = error;
    if (interrupted) throw Interrupted();
  }

  void tune_problem(TuningJob& job) {
    CallerObserver observer(link_, job.instance, title_of(job.instance));
    prepare(job);
    std::function<std::unique_ptr<Evaluator>(Evaluator&)> wrap;
    if (link_.request().value("score", false))
      wrap = [&](Evaluator& live) { return scored_by_caller(live, link_, job.instance); };
    const TuningOutcome outcome = tune(job, cache_, plan_.options, observer, wrap);
    done_["runs"].push_back(run_json(job.instance, outcome, observer.met()));
    conclude(summary_text(job.instance, outcome), outcome.error, outcome.interrupted);
  }

  void tune_shapes(DispatchJob& job) {
    CallerObserver observer(link_, job.first.instance, title_of(job));
    prepare(job.first);
    const DispatchOutcome outcome = tune_dispatcher(job, cache_, plan_.options, observer);
    for (const auto& [instance, check] : outcome.checks)
      done_["runs"].push_back(run_json(instance, check, {}));
    done_["dispatchers"].push_back(summary_json(job, outcome));
    conclude(summary_text(job, outcome), outcome.error, outcome.interrupted);
  }

  // The outputs reach the caller as its comparison's question, after which nothing need be timed.
  void launch_once(TuningJob& job) {
    prepare(job);
    Selection chosen;
    link_.request().at("run").get_to(chosen.config);
    std::optional<std::string> why = job.instance.why_excluded(chosen.config);
    if (!why) why = why_untunable(job.instance, chosen.config);
    if (why) throw InputError(fmt::format("{} cannot run: {}", chosen.config.describe(), *why));
    plan_.caller->ask = [&](const Json& question) -> Json {
      link_.ask(question);
      throw HasLaunched();
    };
    try {
      const Result failure = run_configuration(job, cache_, chosen, {});
      done_["failure"] = fmt::format("{}: {}", name_of(failure.status), failure.message);
    } catch (const HasLaunched&) {
      return;
    }
  }

  CallerLink& link_;
  CacheLayout cache_;
  /// It outlives the workers.
  std::optional<TemporaryFolder> temporary_;
  IdleWorkers idle_;
  CallPlan plan_;
  Json done_{{"runs", Json::array()},
             {"dispatchers", Json::array()},
             {"summary", ""},
             {"interrupted", false}};
};

}  // namespace

bool is_tuning_call(std::string_view argument) {
  return argument == detail::call_argument;
}

int serve_tuning_call(const char* socket) {
  const int number = static_cast<int>(std::strtol(socket, nullptr, 10));
  CallerLink link{FileDescriptor(number)};
  try {
    // The caller sees this process end by its socket, which the workers must therefore not hold.
    if (::fcntl(number, F_SETFD, FD_CLOEXEC) != 0) return bad_input;
    catch_interrupts();
    // The caller's death ends the run as Ctrl-C would.
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    set_up_signals();
    link.open();
    ServedCall call(link);
    link.tell({{"done", call.run()}});
    return done;
  } catch (const InputError& error) {
    link.tell({{"input_error", error.what()}});
    return bad_input;
  } catch (const std::exception& error) {
    link.tell({{"error", error.what()}});
    return job_failed;
  }
}

}  // namespace warptune::cli
