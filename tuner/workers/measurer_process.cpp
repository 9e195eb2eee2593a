#include "tuner/workers/measurer_process.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "launcher/embedded.hpp"
#include "tuner/measure/callers_space.hpp"

namespace warptune {
namespace {

// A launch that ends within this after its limit is judged by the device's own clock.
constexpr double grace_seconds = 0.5;

// For filling and checking buffers: only a device or a runtime that is stuck takes this long.
constexpr double most_housekeeping_seconds = 600;

// Changes when a file that a worker reads by itself does.
std::string stamp_of_files(const Space& space) {
  std::vector<fs::path> files;
  if (space.driver) files.push_back(find_driver(space));
  for (const BufferSpec& buffer : space.buffers) {
    for (const DataFile* file : files_of(buffer)) files.push_back(file->path);
  }
  std::string stamp;
  for (const fs::path& file : files) {
    std::error_code gone;
    stamp += fmt::format("{} {};", fs::file_size(file, gone),
                         fs::last_write_time(file, gone).time_since_epoch().count());
  }
  return stamp;
}

}  // namespace

MeasurerProcess::MeasurerProcess(fs::path program, const Instance& instance, IdleWorkers* idle)
    : program_(std::move(program)),
      instance_(instance),
      files_stamp_(stamp_of_files(instance.space())),
      idle_(idle),
      spare_(idle != nullptr ? idle->take(Role::measure, instance) : nullptr) {}

MeasurerProcess::~MeasurerProcess() {
  reset();
  if (idle_ != nullptr && spare_) idle_->keep(Role::measure, std::move(spare_));
}

void MeasurerProcess::warm_up() {
  if (worker_) return;
  if (stamp_of_files(instance_.space()) != files_stamp_) {
    throw Error("a data file or the driver changed during the run. Run it again.");
  }
  is_reused_ = spare_ != nullptr;
  worker_ = spare_ ? std::move(spare_) : std::make_unique<WorkerProcess>(program_, "measure");
  // The text travels, so that a worker started after an edit still measures the same space.
  worker_->send({{"device", instance_.device()},
                 {"index", instance_.device().index},
                 {"uuid", instance_.device().uuid},
                 {"text", instance_.space().document->text},
                 {"path", instance_.space().path.string()},
                 // A host loop's constants are checked against the sources.
                 {"packed", instance_.space().driver ? pack_space(instance_.space()) : ""},
                 {"l2", instance_.space().l2},  // The command line may override the text.
                 {"verifies", instance_.space().reference != Reference::none},
                 {"captured", instance_.space().captured_arguments.string()},
                 {"caller", instance_.space().caller ? Json(*instance_.space().caller) : Json()},
                 {"problem", instance_.problem()}});
}

// A host loop's library may keep its inputs in static variables, so its process serves one problem.
void MeasurerProcess::reset() {
  if (!worker_) return;
  auto kept = busy() || instance_.space().driver ? nullptr : std::move(worker_);
  stop();
  spare_ = std::move(kept);
}

void MeasurerProcess::stop() {
  worker_.reset();
  spare_.reset();
  job_.reset();
  jobs_started_ = 0;
  has_run_any_ = false;
  loaded_finalists_.clear();
}

void MeasurerProcess::start(const Settings& config, Json& job) {
  warm_up();
  job["config"] = config;
  job_ = config;
  run_seconds_ = instance_.space().limits.run_seconds;
  had_predecessors_ = jobs_started_++ > 1 || is_reused_;
  in_activity_ = {};
  watch(Activity::housekeeping);
  reached_kernel_ = ran_kernel_ = false;
  worker_->send(job);
}

void MeasurerProcess::start_reference(const Settings& config, const std::string& support_kernel,
                                      const std::vector<std::string>& binaries) {
  Json job{{"support", support_kernel}, {"binaries", binaries}};
  start(config, job);
}

void MeasurerProcess::start_measure(const Settings& config,
                                    const std::vector<std::string>& binaries,
                                    const Sampling& sampling, const fs::path& outputs_folder) {
  Json job{{"binaries", binaries},
           {"outputs_folder", outputs_folder.string()},
           {"most_samples", sampling.most_samples}};
  if (sampling.best_ms) job["best_ms"] = *sampling.best_ms;
  start(config, job);
}

void MeasurerProcess::start_retime(const Settings& config,
                                   const std::function<std::vector<std::string>()>& binaries,
                                   double typical_ms) {
  Json job{{"typical_ms", typical_ms}, {"binaries", Json::array()}};
  if (loaded_finalists_.insert(config.key()).second) job["binaries"] = binaries();
  start(config, job);
}

void MeasurerProcess::start_check(const Settings& config, Json job, double run_seconds) {
  start(config, job);
  run_seconds_ = run_seconds;
}

// A kernel on the host can overwrite the runtime's own memory, after which any call may block. The
// limit then follows what such steps have taken so far, so that one candidate does not end the run.
double MeasurerProcess::housekeeping_seconds() const {
  if (!may_be_damaged()) return most_housekeeping_seconds;
  return std::min(
      most_housekeeping_seconds,
      std::max({5.0, 3 * instance_.space().limits.run_seconds, 20 * longest_housekeeping_}));
}

bool MeasurerProcess::may_be_damaged() const {
  return has_run_any_ && instance_.device().is_cpu;
}

void MeasurerProcess::watch(Activity activity) {
  const Limits& limits = instance_.space().limits;
  if (activity_ == Activity::housekeeping)
    longest_housekeeping_ = std::max(longest_housekeeping_, in_activity_.seconds());
  in_activity_ = {};
  activity_ = activity;
  reached_kernel_ = true;
  ran_kernel_ = ran_kernel_ || activity == Activity::running;
  has_run_any_ = has_run_any_ || activity == Activity::running;
  if (activity == Activity::housekeeping) return worker_->set_limit(housekeeping_seconds());
  worker_->set_limit(grace_seconds +
                     (activity == Activity::running ? run_seconds_ : limits.compile_seconds));
}

Result MeasurerProcess::lose_worker(Status status, std::string message, Evidence evidence) {
  Result result = failed(*job_, status, std::move(message));
  result.blame = blame_for(status, result.message, evidence);
  stop();
  return result;
}

std::optional<Result> MeasurerProcess::poll() {
  using Event = WorkerProcess::Event;
  for (Json message; job_;) {
    const Event event = worker_->poll(message);
    if (event == Event::none) break;
    if (event == Event::died) {
      const std::string cause = worker_->cause_of_death();
      if (!reached_kernel_ && jobs_started_ == 1) {
        throw Error("the measuring process died before it ran a kernel: " + cause);
      }
      Evidence evidence = worker_->evidence();
      const bool was_preparing = activity_ == Activity::housekeeping && !ran_kernel_;
      evidence.is_external = evidence.is_external || was_preparing;
      return lose_worker(
          Status::crashed,
          fmt::format("its process ended{}: {}",
                      was_preparing ? " while the buffers were being prepared" : "", cause),
          evidence);
    }
    if (event == Event::overdue && activity_ == Activity::housekeeping) {
      if (may_be_damaged()) {
        return lose_worker(
            Status::crashed,
            fmt::format("its process stopped answering for {:.0f} s, as it can after "
                        "a write far out of bounds",
                        housekeeping_seconds()),
            {.is_external = !ran_kernel_});
      }
      stop();
      throw Error(fmt::format("the device has not answered for {} s", most_housekeeping_seconds));
    }
    if (event == Event::overdue) {
      const Limits& limits = instance_.space().limits;
      const bool compiling = activity_ == Activity::compiling;
      const double limit = compiling ? limits.compile_seconds : run_seconds_;
      Result result = lose_worker(
          Status::timeout,
          fmt::format("{} outlasted {}_seconds ({})",
                      compiling ? "loading it, or an untimed step of its driver," : "a run",
                      compiling ? "compile" : "run", limit));
      result.overrun = Overrun{compiling, limit};
      return result;
    }
    if (message.contains("activity")) {
      watch(message.at("activity"));
      continue;
    }
    if (message.contains("question")) {
      worker_->send({{"answer", instance_.space().caller->ask(message.at("question"))}});
      watch(Activity::housekeeping);  // The caller's time does not count.
      continue;
    }
    if (message.contains("mps")) {
      is_mps_client_ = true;
      continue;
    }
    watch(Activity::housekeeping);  // Counts the job's last step among the others.
    job_.reset();
    if (message.contains("reference")) message.at("reference").get_to(reference_report_);
    if (message.at("is_corrupted")) stop();
    return message.at("result").get<Result>();
  }
  return std::nullopt;
}

}  // namespace warptune
