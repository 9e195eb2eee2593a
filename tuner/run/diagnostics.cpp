#include <fmt/core.h>

#include "tuner/run/run_state.hpp"
#include "tuner/run/sanitizer.hpp"

namespace warptune {
namespace {

void inspect_cap(RunState& run, const KernelSpec& kernel, const Result& result) {
  const std::uint64_t cap = kernel.max_registers.count(run.instance.bind(result.config));
  const auto own = result.kernel_resources.find(kernel.name);
  const Resources& used = own == result.kernel_resources.end() ? result.resources : own->second;
  const std::uint64_t registers = used.registers.value_or(0);
  if (cap != 0 && !run.instance.device().honours_register_cap()) {
    run.warn("this device has no register cap, so compile.max_registers has no effect");
  } else if (cap != 0 && registers > cap && run.caps_missed.insert(cap).second) {
    run.warn(fmt::format("the register cap of {} did not hold: {} uses {} with {}", cap,
                         kernel.name, registers, result.config.describe()));
  }
}

}  // namespace

void inspect(RunState& run, const Result& result) {
  if (result.status == Status::unfit) return;
  const Space& space = run.instance.space();
  for (const KernelSpec* kernel : run.instance.kernels_of(result.config))
    inspect_cap(run, *kernel, result);
  if (result.status == Status::wrong_result && space.reference == Reference::default_config &&
      result.config.key() == run.default_config.key() &&
      !result.message.starts_with(sanitizer_program)) {
    run.warn(
        "the default does not repeat its own output. Look for a race, or for an output that "
        "is read and so needs 'access: read_write', or loosen the tolerance");
  }
}

std::string first_diagnostic(const RunState& run) {
  const Result* first = run.result_log.known_results().find(run.default_config);
  if (first == nullptr) return {};
  return fmt::format(". The first, {}, failed with {}: {}", first->config.describe(),
                     name_of(first->status), first->message);
}

}  // namespace warptune
