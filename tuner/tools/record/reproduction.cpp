#include "tuner/tools/record/reproduction.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/device/launch_shape.hpp"
#include "core/support/text.hpp"
#include "tuner/tools/record/launch_formulas.hpp"

namespace warptune::recorded {
namespace {

std::string possible_causes(const SpaceSources& from, const Reproduction& outcome, bool is_steady,
                            const DeviceInfo& device) {
  const Launch& launch = *outcome.plan.launch;
  std::vector<std::string> causes;
  if (!is_steady)
    causes.emplace_back("the kernel's output differs from run to run, as with atomics or a race");
  if (device.name != launch.device) {
    causes.push_back(
        fmt::format("it was recorded on {}, and this is {}", launch.device, device.name));
  } else if (!outcome.build.has_recorded_code) {
    causes.emplace_back(
        "the machine code differs from the application's, so the source, a macro, an option or the "
        "compiler's version is another. Give your build's with -D and --options");
  }
  if (outcome.match == Match::within_tolerance && !causes.empty()) return join(causes, "; or ");
  causes.insert(causes.end(), outcome.plan.notes.begin(), outcome.plan.notes.end());
  if (from.text.mentions("clock") || from.text.mentions("clock64") || from.text.mentions("malloc"))
    causes.emplace_back("the kernel reads the clock or allocates memory");
  causes.emplace_back("another stream, thread or process changed its memory during the capture");
  causes.emplace_back(
      "it reads memory beyond its allocations, or through a pointer that is unaligned or computed");
  return join(causes, "; or ");
}

// A kernel that strides over its grid, and leaves one number for each block. Where an argument
// equals that count, they are more likely the results of rows, which a total would not verify.
Segment* partial_results_in(Plan& plan) {
  const std::uint64_t blocks = volume(plan.launch->call.shape.grid);
  const auto output = std::ranges::find_if(plan.segments, &Segment::is_output);
  if (std::ranges::count_if(plan.segments, &Segment::is_output) != 1 || blocks < 2 ||
      output->role != Segment::Role::written || output->bytes() != blocks * size_of(output->type) ||
      plan.plain_name(*output).empty() ||
      std::ranges::any_of(plan.dimensions, [&](const Dimension& one) {
        return one.in(plan.launch->call) == blocks;
      }))
    return nullptr;
  return &*output;
}

// The guess stands only if another number of blocks comes to the same total.
void try_partial_results(const SpaceSources& from, Reproduction& outcome, Replayer& replayer) {
  const auto free_grid = name_of_free_grid(from.text, *outcome.plan.launch);
  Segment* output = free_grid ? partial_results_in(outcome.plan) : nullptr;
  if (output == nullptr) return;
  const Setting fewer{*free_grid, outcome.plan.launch->call.shape.grid[0] / 2};
  for (const Reduce reduce : {Reduce::sum, Reduce::max, Reduce::min}) {
    output->reduce = reduce;
    if (replayer.verify(from, outcome.build, outcome.plan, fewer).ok()) return;
  }
  output->reduce.reset();
}

/// Widens the plan's tolerance only if that is needed.
Result verify_leniently(const SpaceSources& from, Reproduction& outcome, Replayer& replayer) {
  Result result = replayer.verify(from, outcome.build, outcome.plan);
  if (result.status != Status::wrong_result) return result;
  outcome.plan.allows_cancelling = true;
  if (Result lenient = replayer.verify(from, outcome.build, outcome.plan); lenient.ok())
    return lenient;
  outcome.plan.allows_cancelling = false;
  return result;
}

}  // namespace

std::string name_of(Match match) {
  switch (match) {
    case Match::exact: return "exact";
    case Match::within_tolerance: return "within_tolerance";
    case Match::failed: return "failed";
    case Match::not_tried: break;
  }
  return "not_tried";
}

Reproduction reproduce(const SpaceSources& from, const std::vector<Build>& builds, const Plan& plan,
                       Replayer& replayer) {
  Reproduction outcome{builds[0], plan, Match::within_tolerance};
  Replayed baseline;
  for (const Build& build : builds) {
    Replayed replayed = replayer.run(from, build, plan);
    const bool exact =
        replayed.result.ok() && inexact_outputs(plan, replayed, from.recording).empty();
    if (exact || &build == builds.data()) baseline = std::move(replayed);
    if (!exact) continue;
    outcome = {build, plan, Match::exact};
    break;
  }
  const Replay replay = [&](const Plan& tried) { return replayer.run(from, outcome.build, tried); };
  Result result = baseline.result;
  if (result.ok()) {
    outcome.plan = find_outputs(plan, baseline, replay, from.recording);
    if (std::ranges::none_of(outcome.plan.segments, &Segment::is_output)) return outcome;
    result = verify_leniently(from, outcome, replayer);
    if (!result.ok() && std::ranges::any_of(plan.segments, &Segment::is_output)) {
      outcome.plan = plan;
      outcome.plan.notes.emplace_back(
          "its outputs start as recorded and not as poison, so an element that a candidate fails "
          "to write may go unseen");
      result = verify_leniently(from, outcome, replayer);
    }
  }
  if (result.ok()) {
    outcome.time_ms = result.time_ms;
    try_partial_results(from, outcome, replayer);
    if (outcome.match == Match::exact) return outcome;
  } else {
    outcome.match = Match::failed;
    outcome.plan = plan;
  }
  if (!result.ok() && !result.condemns()) {
    outcome.explanation = "the default could not be replayed: " + result.message;
    return outcome;
  }
  const bool is_steady = !baseline.result.ok() || replay(plan).outputs == baseline.outputs;
  outcome.explanation = fmt::format(
      "{}. Perhaps {}",
      result.ok()
          ? fmt::format(
                "the default gives the recorded '{}' within the tolerance, but not bit for bit",
                excerpt(join(inexact_outputs(plan, baseline, from.recording), "', '")))
          : fmt::format("the default does not reproduce the recording ({}: {})",
                        name_of(result.status), result.message),
      possible_causes(from, outcome, is_steady, replayer.device()));
  return outcome;
}

Reproduction assume_reproduced(const Build& build, Plan plan) {
  for (Segment& segment : plan.segments) {
    if (segment.may_be_written && std::ranges::any_of(plan.segments, &Segment::is_output))
      segment.role = Segment::Role::updated;
  }
  return {build, std::move(plan), Match::not_tried,
          "there is no CUDA device here, so the default was not replayed, and an element that a "
          "candidate fails to write may go unseen. Write the space again where there is one"};
}

}  // namespace warptune::recorded
