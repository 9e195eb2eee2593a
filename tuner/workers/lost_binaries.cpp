#include "tuner/workers/lost_binaries.hpp"

#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include "tuner/base/interrupt.hpp"
#include "tuner/workers/worker_process.hpp"

namespace warptune {
namespace {

[[noreturn]] void throw_lost(const std::string& cause) {
  throw Error("a binary left the cache during the run, and cannot be compiled again: " + cause);
}

}  // namespace

void LostBinaries::note_request(const std::string& digest, const CompileJob& job) {
  if (job.kernel.empty()) {
    origins_.try_emplace(digest, job.request);
  } else {
    origins_.try_emplace(digest, *job.config);
  }
}

const std::string& LostBinaries::recover(const std::string& digest) {
  if (!recovered_.contains(digest)) recovered_.emplace(digest, compile(request_for(digest)));
  return recovered_.at(digest);
}

CompileRequest LostBinaries::request_for(const std::string& digest) const {
  const auto& origin = origins_.at(digest);
  if (const auto* request = std::get_if<CompileRequest>(&origin)) return *request;
  for (CompileJob& job : compile_jobs(instance_, std::get<Settings>(origin))) {
    if (job.request.digest() == digest) return std::move(job.request);
  }
  throw_lost("its source is not known");
}

std::string LostBinaries::compile(const CompileRequest& request) const {
  using Event = WorkerProcess::Event;
  WorkerProcess worker(program_, "compile");
  worker.send({{"device", instance_.device()}, {"index", instance_.device().index}});
  worker.send({{"requests", Json::array({request})}, {"shares_front_end", false}});
  for (Json reply;; WorkerProcess::wait_for_any({&worker})) {
    throw_if_interrupted();
    const Event event = worker.poll(reply);
    if (event == Event::died) throw_lost(worker.cause_of_death());
    if (event != Event::message || reply.contains("started")) continue;
    if (!reply.contains("binary")) throw_lost(reply.at("log"));
    return reply.at("binary");
  }
}

}  // namespace warptune
