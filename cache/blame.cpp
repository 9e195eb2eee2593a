#include "cache/blame.hpp"

#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr std::array blame_names{"kernel", "surroundings", "unknown"};
constexpr std::array disturbance_names{"none", "power_limit", "slowdown", "suspended", "no_gate"};

// Text is all that a compiler, a process that died, a host loop's library or a stored record gives.
// A false match costs no more than a second try.
constexpr std::array signs_of_surroundings{
    // CUDA.
    "out_of_memory", "cudaerrormemoryallocation", "_alloc_failed", "cuda_error_contained",
    "_uncorrectable", "cuda_error_mps_", "cuda_error_device_unavailable",
    "cuda_error_external_device", "cuda_error_operating_system",
    // OpenCL. The last is the assertion with which PoCL ends when it gets no memory.
    "cl_mem_object_allocation_failure", "cl_out_of_host_memory", "cl_device_not_available",
    "mem_ptr != null",
    // The system, and the C++ library.
    "out of memory", "cannot allocate memory", "memory exhausted", "bad_alloc",
    "failed to map segment", "resource temporarily unavailable", "too many open files",
    "no space left on device", "disk quota exceeded", "stale file handle", "input/output error",
    "cpu time limit exceeded", "file size limit exceeded"};

template <typename Enum, std::size_t count>
Enum named(const std::array<const char*, count>& names, const Json& name) {
  const auto* found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) throw Error("unknown word " + name.dump());
  return static_cast<Enum>(found - names.begin());
}

bool is_unexplained_hang(const Result& result) {
  return result.blame == Blame::unknown && result.overrun && !result.overrun->while_compiling;
}

}  // namespace

Blame blame_for(Status status, std::string_view message, Evidence evidence) {
  // Wrong outputs were seen, whatever else happened.
  if (status == Status::wrong_result || status == Status::out_of_bounds || status == Status::unfit)
    return Blame::kernel;
  const std::string text = lowercase(std::string(message));
  const auto is_in_text = [&](const char* sign) { return contains(text, sign); };
  if (evidence.is_external || std::ranges::any_of(signs_of_surroundings, is_in_text))
    return Blame::surroundings;
  return evidence.died_under_memory_limit ? Blame::unknown : Blame::kernel;
}

void write_blame(Json& record, Blame blame) {
  record["blame"] = name_of(blame);
  // A release that knows no "blame" may share the cache, and does not reuse what has this mark.
  if (blame == Blame::surroundings) record["killed"] = true;
}

Blame read_blame(const Json& record, const Result& failure) {
  if (record.contains("blame")) return named<Blame>(blame_names, record.at("blame"));
  const Blame blame =
      blame_for(failure.status, failure.message, {.is_external = record.value("killed", false)});
  // Its writer noticed neither suspensions, nor a gate that never opened, nor limits on memory.
  const bool is_doubtful = failure.status == Status::timeout ||
                           failure.message.starts_with("its process ended") ||
                           failure.message.starts_with("error: the compiler crashed");
  return blame == Blame::kernel && is_doubtful ? Blame::unknown : blame;
}

// A run in which even the default hung is one whose gate never opened.
void review_blame(Journal& journal) {
  std::vector<Result>& results = journal.results;
  const bool default_hung = std::ranges::any_of(results, [&](const Result& result) {
    return is_unexplained_hang(result) &&
           result.config.key() == journal.header.default_config.key();
  });
  for (Result& result : results) {
    if (default_hung && is_unexplained_hang(result)) result.blame = Blame::surroundings;
  }
}

std::string name_of(Blame blame) {
  return blame_names.at(static_cast<std::size_t>(blame));
}

std::string name_of(Disturbance disturbance) {
  return disturbance_names.at(static_cast<std::size_t>(disturbance));
}

Disturbance disturbance_from(const Json& name) {
  return named<Disturbance>(disturbance_names, name);
}

std::string describe(Disturbance disturbance) {
  switch (disturbance) {
    case Disturbance::none: break;
    case Disturbance::power_limit: return "timed while the GPU was throttled by its power limit";
    case Disturbance::slowdown: return "timed while heat or its hardware throttled the GPU";
    case Disturbance::suspended: return "timed while the process was suspended";
    case Disturbance::no_gate:
      return "timed without a gate, because launches were synchronous, as they are under "
             "CUDA_LAUNCH_BLOCKING=1 or a profiler";
  }
  return {};
}

// A heavy kernel reaches the power limit by itself, and would do so again.
bool calls_for_retiming(Disturbance disturbance) {
  return disturbance > Disturbance::power_limit;
}

}  // namespace warptune
