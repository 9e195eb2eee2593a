#include "tuner/workers/compile_pool.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include <algorithm>
#include <cmath>

#include "core/device/context.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

// The first errors explain the rest, and the end may hold advice.
std::string abridge(const std::string& log) {
  constexpr std::size_t head = 3000;
  constexpr std::size_t tail = 500;
  if (log.size() <= head + tail) return log;
  return log.substr(0, head) + "\n[...]\n" + log.substr(log.size() - tail);
}

std::string name_of_front_end(const std::string& source) {
  return "front-" + source;
}

}  // namespace

CompilePool::CompilePool(const Instance& instance, const BinaryStore& store,
                         CompilePoolOptions options)
    : options_(std::move(options)),
      device_(instance.device()),
      store_(store),
      limit_seconds_(instance.space().limits.compile_seconds),
      macro_facts_(macro_facts(instance)),
      slots_(options_.workers),
      expects_front_ends_(device_.traits().compiles_to_ptx),
      lost_binaries_(instance, options_.program) {
  for (Slot& slot : slots_) {
    if (options_.idle != nullptr) slot.worker = options_.idle->take(Role::compile, instance);
  }
}

std::string CompilePool::request(CompileJob job) {
  std::string digest = job.request.digest();
  if (outcomes_.contains(digest) || unfinished_.contains(digest)) return digest;
  lost_binaries_.note_request(digest, job);
  if (store_.find(digest)) {
    outcomes_[digest] = {};
    return digest;
  }
  if (auto log = options_.reuses_failures ? store_.find_failure(digest) : std::nullopt) {
    outcomes_[digest] = {Status::compile_error, std::move(*log)};
    return digest;
  }
  std::string source = preprocessed_digest(job.request, macro_facts_);
  const auto [leader, leads] = leaders_.try_emplace({source, job.request.max_registers}, digest);
  unfinished_.insert(digest);
  if (leads) {
    std::string family = BatchPlanner::family_of(job.request, job.kernel);
    waiting_.push_back({std::move(job), digest, std::move(source), std::move(family)});
  } else if (outcomes_.contains(leader->second)) {
    pass_on(leader->second, digest);
  } else {
    followers_[leader->second].push_back(digest);
  }
  return digest;
}

// The launcher looks a binary up by its own request, so each gets a copy.
void CompilePool::pass_on(const std::string& from, const std::string& to) {
  CompileOutcome outcome = outcomes_.at(from);
  if (outcome.status == Status::ok) store_.put(to, binary(from));
  outcome.milliseconds = 0;
  outcome.compiled_now = false;
  outcomes_[to] = std::move(outcome);
  unfinished_.erase(to);
}

const CompileOutcome* CompilePool::outcome(const std::string& digest) const {
  const auto found = outcomes_.find(digest);
  return found == outcomes_.end() ? nullptr : &found->second;
}

std::string CompilePool::binary(const std::string& digest) const {
  auto packed = store_.find(digest);
  if (!packed) store_.put(digest, packed.emplace(lost_binaries_.recover(digest)));
  return std::move(*packed);
}

bool CompilePool::awaits_front_end(const Task& task) const {
  return expects_front_ends_ && task.cap_varies &&
         std::ranges::any_of(slots_, [&](const Slot& slot) {
           return slot.size == 1 && slot.tasks.at(0).source == task.source &&
                  !slot.was_given_front_end;
         });
}

std::optional<CompilePool::Task> CompilePool::take_next(Order order) {
  auto next = waiting_.end();
  double longest = -HUGE_VAL;
  for (auto task = waiting_.begin(); task != waiting_.end(); ++task) {
    if (awaits_front_end(*task)) continue;
    const bool in_turn = order == Order::as_requested || !task->config;
    const double expected = in_turn ? HUGE_VAL : costs_.expected(*task->config);
    if (expected <= longest) continue;
    next = task;
    longest = expected;
  }
  if (next == waiting_.end()) return std::nullopt;
  Task task = std::move(*next);
  waiting_.erase(next);
  return task;
}

std::vector<CompilePool::Task> CompilePool::take_batch(Task first) {
  const std::string family = first.family;
  std::vector<Task> tasks;
  tasks.push_back(std::move(first));
  if (family.empty()) return tasks;
  std::size_t unfinished = 1 + std::ranges::count(waiting_, family, &Task::family);
  for (const Slot& slot : slots_) unfinished += slot.family == family ? slot.tasks.size() : 0;
  const std::size_t size = batches_.batch_size(family, unfinished, slots_.size());
  for (auto task = waiting_.begin(); task != waiting_.end() && tasks.size() < size;) {
    if (task->family != family) {
      ++task;
      continue;
    }
    tasks.push_back(std::move(*task));
    task = waiting_.erase(task);
  }
  return tasks;
}

void CompilePool::start(Slot& slot, std::vector<Task> tasks) {
  if (!slot.worker) {
    slot.worker = std::make_unique<WorkerProcess>(options_.program, "compile");
    slot.worker->send({{"device", device_}, {"index", device_.index}});
  }
  const Task& first = tasks[0];
  Json job{{"requests", Json::array()}, {"shares_front_end", first.cap_varies}};
  const auto front_end =
      first.cap_varies ? store_.find(name_of_front_end(first.source)) : std::nullopt;
  if (front_end) job["front_end"] = *front_end;
  if (first.request.compiler == CudaCompiler::nvcc) {
    if (!temporary_folder_) temporary_folder_.emplace();
    job["temporary_folder"] = temporary_folder_->path().string();
  }
  if (tasks.size() > 1) {
    job["control"] = batches_.control_of(first.family).request;
    job["control_binary"] = binary(batches_.control_of(first.family).digest);
  }
  slot.size = tasks.size();
  slot.family = first.family;
  for (Task& task : tasks) {
    job["requests"].push_back(task.request);
    slot.tasks.emplace(slot.tasks.size(), std::move(task));
  }
  slot.started = false;
  slot.was_given_front_end = front_end.has_value();
  slot.worker->set_limit(std::nullopt);
  slot.worker->send(job);
}

void CompilePool::dispatch(Order order) {
  for (Slot& slot : slots_) {
    if (slot.size > 0) continue;
    auto task = take_next(order);
    if (!task) return;
    start(slot, take_batch(std::move(*task)));
  }
}

void CompilePool::collect() {
  try {
    for (Slot& slot : slots_) collect_from(slot);
  } catch (const DeviceError&) {
    if (uses_one_process_ || !device_.traits().compiles_in_driver) throw;
    use_one_process();
  }
}

void CompilePool::use_one_process() {
  uses_one_process_ = true;
  for (Slot& slot : slots_) {
    for (auto& [index, task] : slot.tasks) waiting_.push_front(std::move(task));
  }
  slots_ = std::vector<Slot>(1);
  if (options_.idle != nullptr) options_.idle->stop();
}

void CompilePool::release_idle_workers() {
  for (Slot& slot : slots_) {
    if (slot.size == 0) slot.worker.reset();
  }
}

void CompilePool::collect_from(Slot& slot) {
  using Event = WorkerProcess::Event;
  for (Json message; slot.size > 0;) {
    const Event event = slot.worker->poll(message);
    if (event == Event::none) return;
    if (event == Event::overdue) {
      note_timeout(slot);
    } else if (event == Event::died) {
      note_death(slot);
    } else if (message.contains("started")) {
      slot.started = true;
      if (slot.size > 1 || slot.tasks.at(0).config) slot.worker->set_limit(limit_seconds_);
    } else if (message.contains("outcome")) {
      end_batch(slot, message.at("outcome"));
    } else {
      note_reply(slot, message);
    }
  }
}

void CompilePool::note_reply(Slot& slot, const Json& reply) {
  const std::size_t index = reply.at("index");
  const Task& task = slot.tasks.at(index);
  const double milliseconds = reply.at("milliseconds");
  if (reply.contains("front_end"))
    store_.put(name_of_front_end(task.source), reply.at("front_end").get_ref<const std::string&>());
  if (!reply.contains("binary")) {
    const std::string log = abridge(reply.at("log"));
    throw_if_disk_is_full(log);
    // PoCL gives no diagnostic where it cannot write its cache.
    const bool unexplained = !contains(lowercase(log), "error") && !contains(log, "fatal");
    const Blame blame =
        blame_for(Status::compile_error, log, {.is_external = unexplained || reply.at("killed")});
    return finish(slot, index, {Status::compile_error, log, milliseconds, true, blame});
  }
  if (!slot.was_given_front_end) {
    if (task.cap_varies && !reply.contains("front_end")) expects_front_ends_ = false;
    if (task.config) costs_.note(*task.config, milliseconds);
  }
  store_.put(task.digest, reply.at("binary").get_ref<const std::string&>());
  if (slot.size == 1)
    batches_.note_single(task.family, {task.request, task.digest},
                         milliseconds / 1e3 / limit_seconds_);
  finish(slot, index, {Status::ok, {}, milliseconds, true});
}

void CompilePool::note_timeout(Slot& slot) {
  slot.worker.reset();
  if (slot.size > 1) {
    // Either the batch was too long, or one request never ends and must not hold up another batch.
    batches_.note_batch(slot.family, slot.size, BatchOutcome::too_large);
    return end_batch(slot, BatchOutcome::done);
  }
  finish(slot, 0,
         {Status::timeout, fmt::format("compiling outlasted compile_seconds ({})", limit_seconds_),
          limit_seconds_ * 1e3, true});
}

void CompilePool::note_death(Slot& slot) {
  const std::string cause = slot.worker->cause_of_death();
  const Blame blame = blame_for(Status::compile_error, cause, slot.worker->evidence());
  const bool is_external = blame == Blame::surroundings;
  slot.worker.reset();
  if (slot.size > 1) return end_batch(slot, BatchOutcome::too_large);
  if (is_external && retried_.insert(slot.tasks.at(0).digest).second) {
    waiting_.push_back(std::move(slot.tasks.extract(0).mapped()));
    slot.size = 0;
    return;
  }
  if (!slot.started) throw Error("a compiler process died before its job: " + cause);
  const char* advice = is_external ? ". If memory ran out, lower --jobs" : "";
  finish(slot, 0,
         {Status::compile_error, "error: the compiler crashed: " + cause + advice, 0, true, blame});
}

void CompilePool::finish(Slot& slot, std::size_t index, CompileOutcome outcome) {
  const std::string digest = slot.tasks.extract(index).mapped().digest;
  if (slot.size == 1) slot.size = 0;
  unfinished_.erase(digest);
  outcomes_[digest] = std::move(outcome);
  for (const std::string& follower : followers_[digest]) pass_on(digest, follower);
  followers_.erase(digest);
}

// Only a request's own compilation may condemn it, so those without a result wait again.
void CompilePool::end_batch(Slot& slot, BatchOutcome outcome) {
  batches_.note_batch(slot.family, std::exchange(slot.size, 0), outcome);
  for (auto& [index, task] : std::exchange(slot.tasks, {})) {
    if (outcome != BatchOutcome::too_large) task.family.clear();
    waiting_.push_front(std::move(task));
  }
}

void CompilePool::stop() {
  waiting_.clear();
  unfinished_.clear();
  leaders_.clear();
  followers_.clear();
  // A worker that has run nvcc has this pool's folder as its TMPDIR.
  const bool keeps = options_.idle != nullptr && !uses_one_process_ && !temporary_folder_;
  for (Slot& slot : slots_) {
    if (keeps && slot.worker && slot.size == 0)
      options_.idle->keep(Role::compile, std::move(slot.worker));
    slot = {};
  }
}

std::vector<WorkerProcess*> CompilePool::busy_workers() const {
  std::vector<WorkerProcess*> workers;
  for (const Slot& slot : slots_) {
    if (slot.size > 0) workers.push_back(slot.worker.get());
  }
  return workers;
}

}  // namespace warptune
