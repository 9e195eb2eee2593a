#include "tuner/tools/upkeep/audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cache/dispatch.hpp"
#include "cache/entry.hpp"
#include "cache/known_results.hpp"
#include "cache/survey_journal.hpp"
#include "core/backends/discovery.hpp"
#include "core/program/compiler_identity.hpp"
#include "core/space/caller.hpp"
#include "core/space/enumerate.hpp"
#include "core/space/problems.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/measure/captured_arguments.hpp"
#include "tuner/measure/preflight.hpp"

namespace warptune {
namespace {

using State = Verdict::State;

struct Judgement {
  State state;
  std::string reason;
  bool kernel_changed = false;
};

std::optional<std::string> why_variant_is_lost(const Dispatcher& dispatcher,
                                               const Instance& any_problem,
                                               const CacheLayout& cache) {
  const Space& space = any_problem.space();
  std::vector<std::string> damage;
  CacheReader reader(cache, space.name, damage);
  for (const Dispatcher::Variant& variant : dispatcher.variants) {
    for (std::size_t i = 0; i < space.parameters.size(); ++i) {
      const Value* value = variant.config.find(space.parameters[i].name);
      if (value != nullptr && std::ranges::count(any_problem.values()[i], *value) == 0 &&
          !values_follow_problem(space, space.parameters[i]))
        return fmt::format("the space no longer offers the variant {}", variant.config.describe());
    }
    if (const auto problem = where_wrong(reader, {dispatcher.file.parent_path()}, any_problem,
                                         dispatcher.region, variant.config))
      return fmt::format("the variant {} was wrong at {}", variant.config.describe(), *problem);
  }
  return std::nullopt;
}

class Auditor {
 public:
  explicit Auditor(const CacheLayout& cache) : cache_(cache) {}

  /// Without `space`, the one that the entry names is loaded.
  void check(const EntryFolder& folder, const std::shared_ptr<const Space>& space) {
    Verdict verdict = verdict_for(folder.path);
    verdict.problem = folder.problem().value_or(Settings());

    std::vector<std::string> damage;
    std::optional<Entry> entry;
    try {
      entry = load_entry(folder, damage);
      for (const std::string& line : read_history(folder).damage) {
        add_once(damage, line);
      }
      if (entry) check_binaries(folder, entry->binaries, damage);
    } catch (const Error& error) {
      damage.emplace_back(error.what());
    }
    if (!entry && damage.empty()) return;
    if (entry) verdict.problem = entry->run_identity.problem;
    const auto judge_entry = [&](const std::shared_ptr<const Space>& present) {
      return judge_current(folder, *entry, present);
    };
    conclude(std::move(verdict), damage.empty() ? judge(entry->run_identity, space, judge_entry)
                                                : Judgement{State::damaged, join(damage, "; ")});
  }

  void check(const DispatchFolder& folder, const std::shared_ptr<const Space>& space) {
    Verdict verdict = verdict_for(folder.path);
    std::vector<std::string> damage;
    std::optional<RunIdentity> run;
    std::vector<Dispatcher> dispatchers;
    try {
      dispatchers = load_dispatchers(folder, damage);
      run = read_survey(folder, nullptr, damage).latest;
      if (!dispatchers.empty()) run = dispatchers[0].run_identity;
      for (const Dispatcher& dispatcher : dispatchers) {
        for (const Dispatcher::Variant& variant : dispatcher.variants)
          check_binaries({folder.path}, variant.binaries, damage);
      }
    } catch (const Error& error) {
      damage.emplace_back(error.what());
    }
    if (!run && damage.empty()) return;
    const auto judge_dispatcher = [&](const std::shared_ptr<const Space>& present) -> Judgement {
      if (!present->variants) return {State::superseded, "the space has no ranges or 'variants'"};
      if (dispatchers.empty())
        return {State::retune, "the run for its dispatcher was stopped early"};
      const DeviceInfo* device = find_present(run->device);
      const Instance instance(present, device != nullptr ? *device : run->device, {});
      Fingerprint conditions = stated_conditions(*present, instance.device());
      if (const auto compiler = device != nullptr ? installed_compiler(instance) : std::nullopt)
        conditions["compiler"] = *compiler;
      conditions.insert(run->conditions.begin(), run->conditions.end());
      if (auto changes = describe_changes(run->conditions, conditions); !changes.empty())
        return {State::retune, changes};
      if (const auto why = why_variant_is_lost(dispatchers[0], instance, cache_))
        return {State::retune, *why};
      return {State::ok, "a dispatcher for " + dispatchers[0].region.describe()};
    };
    conclude(std::move(verdict), damage.empty() ? judge(*run, space, judge_dispatcher)
                                                : Judgement{State::damaged, join(damage, "; ")});
  }

  std::vector<Verdict> verdicts;

 private:
  static Verdict verdict_for(const fs::path& folder) {
    Verdict verdict;
    verdict.folder = folder;
    const fs::path space_folder = folder.parent_path().parent_path();
    verdict.device = space_folder.parent_path().filename().string();
    verdict.space = space_folder.filename().string();
    return verdict;
  }

  void conclude(Verdict verdict, const Judgement& judgement) {
    verdict.state = judgement.state;
    verdict.reason = judgement.reason;
    verdict.kernel_changed = judgement.kernel_changed;
    verdicts.push_back(std::move(verdict));
  }

  // A missing binary is no damage: caches are often copied without them.
  static void check_binaries(const EntryFolder& folder, const std::vector<std::string>& binaries,
                             std::vector<std::string>& damage) {
    for (const std::string& digest : binaries) {
      const auto packed = read_file_if_present(folder.binary_file(digest));
      if (packed && !unpack_binary(*packed)) {
        damage.push_back(folder.binary_file(digest).string() + " fails its checksum");
      }
    }
  }

  /// `if_current` has the last word where the space's kernel is still the one that was tuned.
  Judgement judge(const RunIdentity& run_identity, std::shared_ptr<const Space> space,
                  const std::function<Judgement(const std::shared_ptr<const Space>&)>& if_current) {
    if (!space && !is_file(run_identity.space_file)) {
      return {State::unchecked,
              fmt::format("there is no {}; name the space", run_identity.space_file)};
    }
    try {
      if (!space) space = load_space(run_identity.space_file);
      if (space->name != run_identity.space) {
        return {State::unchecked,
                fmt::format("{} now holds another space", run_identity.space_file)};
      }
      const std::string changes = describe_changes(run_identity.kernel, kernel_fingerprint(*space));
      if (!changes.empty()) {
        return {is_superseded(run_identity, space) ? State::superseded : State::stale, changes,
                true};
      }
      return if_current(space);
    } catch (const InputError& error) {
      return {State::stale, error.what()};
    }
  }

  // Once the present kernel is tuned, an old entry matters only if it came from this very file and
  // the space still lists its problem.
  [[nodiscard]] bool is_superseded(const RunIdentity& run_identity,
                                   const std::shared_ptr<const Space>& space) const {
    const auto current =
        cache_.folders(run_identity.device.identity(), space->name, kernel_fingerprint(*space));
    if (current.empty()) return false;
    if (run_identity.space_file != space->path.string() || space->variants) return true;
    const auto listed = list_problems(*space, run_identity.device);
    return std::ranges::count(listed, run_identity.problem.key(), &Settings::key) == 0 ||
           is_file(
               cache_.folder_of({space, run_identity.device, run_identity.problem}).entry_file());
  }

  Judgement judge_current(const EntryFolder& folder, const Entry& entry,
                          const std::shared_ptr<const Space>& space) {
    const RunIdentity& run_identity = entry.run_identity;
    const DeviceInfo* present = find_present(run_identity.device);
    const Instance instance(space, present != nullptr ? *present : run_identity.device,
                            run_identity.problem);
    if (const auto why = instance.why_excluded(entry.winner().config)) {
      return {State::stale,
              fmt::format("its winner is {}, and {}", entry.winner().config.describe(), *why)};
    }
    // A capture or a caller's data may be long gone, and the space's own inputs played no part.
    const bool had_other_inputs = run_identity.conditions.contains(captured_condition) ||
                                  !callers_parts(run_identity.conditions).empty();
    Fingerprint conditions = stated_conditions(*space, instance.device());
    conditions.merge(had_other_inputs ? Fingerprint(run_identity.conditions) : preflight(instance));
    // Another machine's compiler cannot be known from here.
    const auto compiler = present != nullptr ? installed_compiler(instance) : std::nullopt;
    const auto stored = run_identity.conditions.find("compiler");
    if (stored != run_identity.conditions.end())
      conditions["compiler"] = compiler.value_or(stored->second);

    const std::string changes = describe_changes(run_identity.conditions, conditions);
    if (!changes.empty()) return {State::retune, changes};
    const KnownResults known_results =
        known_results_under(read_history(folder), run_identity.conditions);
    const Result* by_default = known_results.find(default_config(instance));
    if (space->reference == Reference::default_config &&
        !has_callers_reference(run_identity.conditions) && by_default != nullptr &&
        by_default->status == Status::wrong_result &&
        by_default->config.key() != entry.default_config.key()) {
      return {State::retune, "the default, which is the reference, now gives another output"};
    }
    if (entry.provisional || known_results.is_restarting())
      return {State::retune, "its run was stopped early"};
    return {State::ok, {}};
  }

  const DeviceInfo* find_present(const DeviceInfo& tuned) {
    if (!present_.contains(tuned.backend)) {
      present_[tuned.backend] = list_devices(tuned.backend).devices;
    }
    const std::vector<DeviceInfo>& devices = present_[tuned.backend];
    const auto found = std::ranges::find(devices, tuned.identity(), &DeviceInfo::identity);
    return found == devices.end() ? nullptr : &*found;
  }

  const CacheLayout& cache_;
  std::map<Backend, std::vector<DeviceInfo>> present_;
};

}  // namespace

std::string name_of(Verdict::State state) {
  constexpr std::array names{"ok",         "stale",     "retune", "damaged",
                             "superseded", "unchecked", "untuned"};
  return names.at(static_cast<std::size_t>(state));
}

std::vector<Verdict> audit(const CacheLayout& cache, const std::vector<fs::path>& spaces,
                           const std::string& device) {
  const std::vector<std::string> devices = device.empty() ? cache.devices() : std::vector{device};
  Auditor auditor(cache);
  for (const fs::path& path : spaces) {
    const auto space = load_space(path);
    const std::size_t before = auditor.verdicts.size();
    for (const std::string& identity : devices) {
      for (const EntryFolder& folder : cache.folders(identity, space->name)) {
        auditor.check(folder, space);
      }
      for (const DispatchFolder& folder : cache.dispatch_folders(identity, space->name))
        auditor.check(folder, space);
    }
    if (auditor.verdicts.size() == before) {
      auditor.verdicts.push_back(
          {State::untuned, {}, device, space->name, {}, "it has no winner in this cache"});
    }
  }
  for (const std::string& identity : spaces.empty() ? devices : std::vector<std::string>()) {
    for (const EntryFolder& folder : cache.folders(identity)) auditor.check(folder, nullptr);
    for (const DispatchFolder& folder : cache.dispatch_folders(identity))
      auditor.check(folder, nullptr);
  }
  return std::move(auditor.verdicts);
}

}  // namespace warptune
