#include "tuner/tools/record/spaces.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <deque>

#include "core/backends/discovery.hpp"
#include "core/recording/data.hpp"
#include "core/recording/kernel_name.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/tools/record/folder.hpp"
#include "tuner/tools/record/launch_formulas.hpp"
#include "tuner/tools/record/listing.hpp"

namespace warptune::recorded {
namespace {

// Beyond this factor, the application runs the kernel under other conditions than the tuner.
constexpr double most_time_ratio = 1.5;

std::optional<DeviceInfo> device_for(const Launch& launch) {
  const std::vector<DeviceInfo> devices = list_devices(Backend::cuda).devices;
  if (devices.empty()) return std::nullopt;
  const auto same = std::ranges::find(devices, launch.device, &DeviceInfo::name);
  return same != devices.end() ? *same : find_device("cuda");
}

// A narrow integer, such as a bool, is no dimension of the problem, but may choose other code.
std::vector<Bytes> flags_of(const Plan& plan) {
  std::vector<Bytes> flags;
  for (const Argument& argument : plan.arguments) {
    for (const Part& part : argument.parts) {
      if (size_of(part.type) < 4 && !is_floating(part.type) && !part.is_unnamed())
        flags.push_back(part.bytes);
    }
  }
  return flags;
}

// Launches that differ only in how they divide the same work.
bool is_same_problem(const Plan& one, const Plan& other) {
  return one.launch->call.has_kernel_of(other.launch->call) && !one.dimensions.empty() &&
         flags_of(one) == flags_of(other) &&
         std::ranges::all_of(one.dimensions,
                             [&](const Dimension& dimension) {
                               return dimension.in(one.launch->call) ==
                                      dimension.in(other.launch->call);
                             }) &&
         std::ranges::equal(one.segments, other.segments, {}, &Segment::bytes, &Segment::bytes);
}

bool gives_only_zeros(const Plan& plan, const fs::path& recording) {
  return std::ranges::all_of(plan.segments, [&](const Segment& segment) {
    return !segment.is_output() ||
           read_data(recording, segment.memory->after, segment.begin, segment.bytes())
                   .find_first_not_of('\0') == std::string::npos;
  });
}

class SpacesWriter {
 public:
  SpacesWriter(fs::path recording, Manifest manifest, SourceRequest source)
      : recording_(std::move(recording)),
        manifest_(std::move(manifest)),
        source_(std::move(source)) {
    if (const auto device = device_for(manifest_.launches[0]))
      replayer_.emplace(*device, recording_);
  }

  WrittenSpaces write() {
    for (const Launch& launch : manifest_.launches) {
      try {
        add(launch);
      } catch (const Error& error) {
        add_once(written_.errors, fmt::format("{} has no space: {}", title(launch), error.what()));
      }
    }
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      WrittenSpace& space = written_.spaces[i];
      space.file = space_file(recording_, i);
      space.problems = groups_[i].size();
      replace_file(space.file, fill_slots(groups_[i]));
    }
    return std::move(written_);
  }

 private:
  static std::string title(const Launch& launch) {
    return fmt::format("{} with {}", name_of_symbol(launch.call.symbol),
                       describe(launch.call.shape));
  }

  const CompiledKernel& compiled(const KernelText& text, const Proposal& proposal,
                                 const Launch& launch) {
    const std::string key = launch.call.symbol + join(proposal.options, " ");
    if (!compiled_.contains(key)) {
      compiled_[key] =
          compile_recorded(text, proposal, launch, source_,
                           replayer_ ? replayer_->device() : stand_in_device(Backend::cuda));
    }
    return compiled_.at(key);
  }

  void add(const Launch& launch) {
    const KernelText text(sources_, found_, launch.call);
    const Proposal proposal = propose(text, launch, manifest_.calls, source_.options);
    const CompiledKernel& kernel = compiled(text, proposal, launch);
    std::set<std::string> taken{name_of_free_grid(text, launch).value_or("")};
    for (const Tunable& tunable : proposal.tunables) taken.insert(tunable.name);
    const Plan plan = plan_launch(launch, kernel.arguments, recording_, taken);
    if (std::ranges::any_of(plans_,
                            [&](const Plan& other) { return is_same_problem(plan, other); }))
      return;

    const SpaceSources from{recording_, manifest_, source_, text, proposal};
    const Reproduction outcome = replayer_ ? reproduce(from, kernel.builds, plan, *replayer_)
                                           : assume_reproduced(kernel.builds[0], plan);
    if (std::ranges::none_of(outcome.plan.segments, &Segment::is_output)) {
      throw Error(
          "the launch changed no memory, so nothing could tell a wrong candidate from a right "
          "one. Capture another with --skip");
    }
    plans_.push_back(plan);
    std::vector<std::string> remarks = remarks_on(outcome);
    for (const std::string& remark : remarks) add_once(written_.warnings, remark);
    const bool failed = outcome.match == Match::failed;
    if (!outcome.explanation.empty()) {
      add_once(failed ? written_.errors : written_.warnings,
               failed ? title(launch) + ": " + outcome.explanation : outcome.explanation);
      remarks.push_back(outcome.explanation);
    }
    compare_times(launch, outcome.time_ms);
    for (const std::string& gap : manifest_.gaps)
      remarks.push_back("the recording is incomplete: " + gap);
    join_group(write_space_lines(from, outcome.build, outcome.plan, true, remarks), launch,
               outcome.match);
  }

  [[nodiscard]] std::vector<std::string> remarks_on(const Reproduction& outcome) const {
    std::vector<std::string> remarks = outcome.plan.notes;
    if (outcome.match == Match::exact && !outcome.build.has_recorded_code &&
        outcome.plan.launch->device == replayer_->device().name) {
      remarks.emplace_back(
          "the default's machine code differs from the application's, so your build may rank the "
          "candidates differently. Give its options, its target among them, with --options");
    }
    if (gives_only_zeros(outcome.plan, recording_)) {
      remarks.emplace_back(
          "the recorded output is all zeros, which a wrong candidate may well give too. Capture a "
          "later launch with --skip");
    }
    return remarks;
  }

  void compare_times(const Launch& launch, double replay_ms) {
    // A launch that follows a capture finds cold caches, so a few say little.
    constexpr std::uint64_t least_launches = 5;
    constexpr double least_difference_ms = 0.005;
    const Usage usage = manifest_.usage_of(launch.call);
    if (replay_ms == 0 || usage.launches < least_launches) return;
    const double own_ms =
        static_cast<double>(usage.nanoseconds) / 1e6 / static_cast<double>(usage.launches);
    if (own_ms < most_time_ratio * replay_ms + least_difference_ms) return;
    written_.warnings.push_back(fmt::format(
        "{} took {} in the application, and takes {} alone. If its data is not in the cache there, "
        "tune with --l2 cold",
        title(launch), format_duration(own_ms), format_duration(replay_ms)));
  }

  void join_group(SpaceTemplate space, const Launch& launch, Match match) {
    const SpaceTemplate& own = templates_.emplace_back(std::move(space));
    for (std::vector<const SpaceTemplate*>& group : groups_) {
      if (std::ranges::all_of(group,
                              [&](const SpaceTemplate* other) { return own.can_join(*other); }))
        return group.push_back(&own);
    }
    groups_.push_back({&own});
    written_.spaces.push_back({{}, name_of_symbol(launch.call.symbol), 0, match});
  }

  const fs::path recording_;
  const Manifest manifest_;
  const SourceRequest source_;
  const SourceSet sources_{source_.file, source_.include_dirs};
  const init::Declarations found_ = init::read_declarations(sources_, source_.options);
  std::optional<Replayer> replayer_;
  std::map<std::string, CompiledKernel> compiled_;
  /// Of the launches that have a space, as they were before any replay.
  std::vector<Plan> plans_;
  std::deque<SpaceTemplate> templates_;
  /// As the written spaces.
  std::vector<std::vector<const SpaceTemplate*>> groups_;
  WrittenSpaces written_;
};

}  // namespace

WrittenSpaces write_spaces(const fs::path& recording, const SourceRequest& source) {
  const PrivateFiles private_files;
  const fs::path folder = fs::canonical(recording);
  Manifest manifest = read_manifest(folder / manifest_name);
  if (manifest.launches.empty()) throw InputError(recording.string() + " holds no captured launch");
  std::set<std::string> files;
  for (const Launch& launch : manifest.launches) {
    for (const auto& [name, bytes] : launch.files()) files.insert(name);
  }
  for (const std::string& name : files) check_data(data_folder(folder) / name);

  retire_spaces(folder);
  const SourceRequest copied = copy_source(source, folder);
  if (copied.file != source.file) manifest.source = source.file;
  replace_file(folder / manifest_name, to_text(manifest));
  WrittenSpaces written = SpacesWriter(folder, std::move(manifest), copied).write();
  for (WrittenSpace& space : written.spaces)
    space.file = recording.parent_path() / space.file.filename();
  return written;
}

}  // namespace warptune::recorded
