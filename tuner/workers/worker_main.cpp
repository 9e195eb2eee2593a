#include "tuner/workers/worker_main.hpp"

#include <nlohmann/json.hpp>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>

#include "cache/blame.hpp"
#include "core/backends/discovery.hpp"
#include "launcher/embedded.hpp"
#include "tuner/measure/callers_space.hpp"
#include "tuner/measure/captured_arguments.hpp"
#include "tuner/measure/measurer.hpp"
#include "tuner/workers/compile_worker.hpp"
#include "tuner/workers/suspension.hpp"

namespace warptune {
namespace {

DeviceInfo device_in(const Json& opening) {
  DeviceInfo device = opening.at("device");
  device.index = opening.at("index");
  return device;
}

// On a CPU, and for a host loop, the time spent suspended is in the measurement.
void note_suspension(Result& result) {
  if (result.ok()) result.disturbance = std::max(result.disturbance, Disturbance::suspended);
  if (result.status == Status::timeout)
    result.blame = blame_for(result.status, result.message, {.is_external = true});
}

Caller caller_in(const Json& opening, Channel& channel) {
  auto caller = opening.at("caller").get<Caller>();
  caller.ask = [&channel](const Json& question) {
    Json reply;
    if (!channel.send({{"question", question}}) || !channel.receive(reply))
      throw Error("the tuner has gone");
    return reply.at("answer");
  };
  return caller;
}

Instance instance_in(const Json& opening, DeviceInfo device, Channel& channel) {
  const std::string with_sources = opening.at("packed");
  Space space = !with_sources.empty()
                    ? *unpack_space(with_sources)
                    : reload_space(opening.at("text"), opening.at("path").get<std::string>());
  space.l2 = opening.at("l2");
  if (const std::string captured = opening.at("captured"); !captured.empty()) {
    space = Instance(std::make_shared<const Space>(space), device, opening.at("problem")).space();
    use_captured_arguments(space, captured);
  }
  if (!opening.at("caller").is_null()) {
    const Instance written(std::make_shared<const Space>(space), device, opening.at("problem"));
    space = *with_caller(written.space(), caller_in(opening, channel));
  }
  if (!opening.at("verifies")) drop_reference(space);
  device.uuid = opening.at("uuid");
  return {std::make_shared<const Space>(std::move(space)), device, opening.at("problem")};
}

/// Does the jobs for one space and problem. Gives the message that opens the next, if one comes.
std::optional<Json> serve_problem(Channel& channel, const Instance& instance, KeptResources& kept) {
  const auto announce = [&](Activity activity) { channel.send({{"activity", activity}}); };
  if (kept.context().is_mps_client()) channel.send({{"mps", true}});

  SuspensionWatch suspensions;
  std::optional<Instance> varied;
  std::optional<Measurer> measurer;
  for (Json job; channel.receive(job);) {
    if (job.contains("device")) return job;
    suspensions.take();
    const Settings config = job.at("config");
    std::vector<Binary> binaries;
    for (const Json& packed : job.at("binaries")) binaries.push_back(binary_in(packed));
    Result result;
    Json reply;
    if (job.contains("variation")) {
      const auto variation = job.at("variation").get<Variation>();
      measurer.reset();  // Its buffers make room for the next one's.
      varied = instance_of(variation, instance);
      measurer.emplace(*varied, kept, binary_in(job.at("support")), announce);
      result = measurer->run_reference(config, binaries, variation);
    } else if (!measurer) {
      measurer.emplace(instance, kept, binary_in(job.at("support")), announce);
      result = measurer->run_reference(config, binaries);
    } else if (job.contains("examine")) {
      result = measurer->examine_reference(config, binaries);
    } else if (job.contains("other_poisons")) {
      result = measurer->check_finalist(config, binaries, job.at("other_poisons"));
    } else if (job.contains("typical_ms")) {
      result = measurer->retime(config, binaries, job.at("typical_ms"));
    } else {
      Sampling sampling{std::nullopt, job.at("most_samples")};
      if (job.contains("best_ms")) sampling.best_ms = job.at("best_ms").get<double>();
      result = measurer->measure(config, binaries, sampling,
                                 job.at("outputs_folder").get<std::string>());
    }
    if (suspensions.take()) note_suspension(result);
    if (job.contains("report") && result.ok()) reply["reference"] = measurer->report_on_reference();
    reply.update({{"result", result}, {"is_corrupted", measurer->is_corrupted()}});
    channel.send(reply);
  }
  return std::nullopt;
}

void serve_measurements(Channel& channel, const Json& first_opening) {
  // The context opens while the first kernels compile.
  const auto context = open_device(device_in(first_opening));
  KeptResources kept(*context);
  for (std::optional<Json> opening = first_opening; opening;)
    opening = serve_problem(channel, instance_in(*opening, context->info(), channel), kept);
}

}  // namespace

int run_worker(std::string_view role) {
  // A worker in a hung kernel must not outlive a parent that was killed, and a crash is an
  // ordinary result that needs no core file.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);

  Channel channel{FileDescriptor(worker_channel_descriptor)};
  try {
    Json opening;
    if (!channel.receive(opening)) return 1;
    role == "compile" ? serve_compiles(channel, device_in(opening))
                      : serve_measurements(channel, opening);
    return 0;
  } catch (const InputError& error) {
    channel.send({{"input_error", error.what()}});
  } catch (const DeviceError& error) {
    channel.send({{"device_error", error.what()}});
  } catch (const Error& error) {
    channel.send({{"error", error.what()}});
  }
  return 1;
}

}  // namespace warptune
