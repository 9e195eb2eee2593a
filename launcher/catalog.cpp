#include "launcher/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/device/context.hpp"

namespace warptune {
namespace {

Policy policy_from(const Options& options, const Space& space) {
  return resolve_policy(
      {options.cache, options.shipped_caches, options.as_device, options.config, options.strict},
      space);
}

}  // namespace

Catalog::Catalog(std::shared_ptr<const Space> space, DeviceInfo device, const Options& options)
    : space_(std::move(space)),
      device_(std::move(device)),
      log_(options),
      problem_log_(options, log_),
      selector_(*space_, policy_from(options, *space_), stated_conditions(*space_, device_)) {
  if (!device_.why_not_cuda.empty()) log_.warn(device_.why_not_cuda);
  require_backend(*space_, device_);
}

void Catalog::check_complete(const Settings& problem) const {
  for (const Variable& dimension : space_->problem) {
    const auto given = std::ranges::count(problem.items, dimension.name, &Setting::name);
    if (given == 1) continue;
    throw InputError(fmt::format("the problem {} '{}' ({})", given == 0 ? "lacks" : "repeats",
                                 dimension.name, dimension.where.describe()));
  }
}

void Catalog::select(Chosen& chosen, const Refusals& refused) {
  auto& [instance, selection, uses] = chosen;
  selection = selector_.select(instance, refused);
  if (selection.is_empty) return;
  for (const std::string& warning : selection.warnings) log_.warn(warning);
  if (selection.source != Source::exact && selection.source != Source::forced)
    uses = problem_log_.note(instance);
  selector_.enforce(instance, selection);
}

std::optional<Dispatch::Pick> Catalog::choose_quickly(std::span<const Value> problem) {
  Dispatch* dispatch = selector_.dispatch();
  if (dispatch == nullptr || log_.wants_info() || problem_log_.takes_more()) return std::nullopt;
  return dispatch->choose(problem);
}

Catalog::Chosen Catalog::choose(const Settings& problem,
                                const std::function<void(const Chosen&)>& load) {
  Chosen chosen{Instance(space_, device_, problem, sibling_ ? &*sibling_ : nullptr), {}};
  if (!sibling_) sibling_ = chosen.instance;
  check_complete(problem);
  const Selection& selection = chosen.selection;
  for (Refusals refused;;) {
    select(chosen, refused);
    try {
      if (load) load(chosen);
      break;
    } catch (const DeviceFault&) {
      throw;
    } catch (const Error& error) {
      if (selection.origin() == nullptr) throw;
      const std::string_view cause = error.what();
      (selection.is_runner_up ? refused.runners_up : refused.winners)[selection.config.key()] =
          fmt::format("it cannot run ({})", cause.substr(0, cause.find(":\n")));
      log_.warn(fmt::format("passing over {} from {}: {}", selection.config.describe(),
                            selection.file().string(), cause));
    }
  }
  if (log_.wants_info()) {
    log_.info(
        fmt::format("{}: {}: {}", space_->name, selection.config.describe(), selection.reason));
  }
  return chosen;
}

}  // namespace warptune
