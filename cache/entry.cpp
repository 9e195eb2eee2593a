#include "cache/entry.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "cache/known_results.hpp"
#include "cache/measurements.hpp"

namespace warptune {
namespace {

Entry make_entry(const History& history, const JournalHeader& header,
                 const KnownResults& known_results) {
  Entry entry;
  entry.run_identity = header.run_identity;
  entry.provisional = !known_results.finals;
  if (known_results.finals) {
    entry.ranking = known_results.finals->ranking;
    entry.displaced = known_results.displaced;
    std::ranges::stable_sort(entry.displaced, {}, &Finalist::cost);
    for (auto* list : {&entry.ranking, &entry.displaced}) {
      for (Finalist& finalist : *list) finalist.samples_ms.clear();
    }
  } else {
    entry.ranking = {as_finalist(*known_results.by_cost()[0])};
  }
  if (const Result* winner = known_results.find(entry.winner().config)) {
    entry.resources = winner->resources;
    entry.binaries = winner->binaries;
  }
  entry.default_config = known_results.finals
                             ? known_results.finals_default.value_or(header.default_config)
                             : header.default_config;
  const Result* by_default = known_results.find(entry.default_config);
  if (by_default != nullptr && by_default->ok()) entry.default_time_ms = by_default->time_ms;
  entry.journals = history.coverage;
  entry.wrong = wrong_configurations(history);
  keep_nearby_failures(history, entry.run_identity, entry.ranking);
  return entry;
}

}  // namespace

Entry parse_entry(const std::string& text, const fs::path& file) {
  const Json json = parse_stored_json(text);
  Entry entry;
  entry.run_identity = read_run_identity(json, file);
  json.at("provisional").get_to(entry.provisional);
  entry.ranking.push_back(json.at("best"));
  for (const Json& finalist : json.at("runners_up")) entry.ranking.push_back(finalist);
  json.at("displaced").get_to(entry.displaced);
  json.at("resources").get_to(entry.resources);
  json.at("binaries").get_to(entry.binaries);
  json.at("default").at("config").get_to(entry.default_config);
  const Json& default_time = json.at("default").at("time_ms");
  if (!default_time.is_null()) entry.default_time_ms = default_time.get<double>();
  entry.journals = coverage_from(json.at("journals"));
  entry.wrong.reset();
  if (json.contains("wrong")) json.at("wrong").get_to(entry.wrong.emplace());
  return entry;
}

std::optional<std::string> why_not_lent(const Entry& entry, const Settings& config,
                                        const Settings& problem) {
  const auto differs = [&](const std::string& dimension) {
    const Value* tuned = entry.run_identity.problem.find(dimension);
    const Value* wanted = problem.find(dimension);
    return tuned != nullptr && wanted != nullptr && *tuned != *wanted;
  };
  const Checks* own = nullptr;
  const Checks* first_failure = nullptr;
  const std::string key = config.key();
  for (const auto* list : {&entry.ranking, &entry.displaced}) {
    for (const Finalist& finalist : *list) {
      const Checks& checks = finalist.checks;
      if (own == nullptr && finalist.config.key() == key) own = &checks;
      if (first_failure == nullptr && std::ranges::any_of(checks.failing_dimensions, differs))
        first_failure = &checks;
    }
  }
  if (own != nullptr && std::ranges::any_of(own->failing_dimensions, differs))
    return "it " + own->nearby_failure;
  if (own != nullptr && own->plan.empty() && own->not_made.contains(check::nearby_sizes) &&
      problem.key() != entry.run_identity.problem.key())
    return "its check at nearby sizes was cut short, and the next 'warptune tune' makes it";
  const bool was_tried =
      own != nullptr && (own->has_passed(check::nearby_sizes) ||
                         own->has_passed(check::nearby_alone) || !own->nearby_failure.empty());
  if (was_tried || first_failure == nullptr) return std::nullopt;
  return "it was not checked at other sizes, and a finalist " + first_failure->nearby_failure;
}

void keep_nearby_failures(const History& history, const RunIdentity& run,
                          std::vector<Finalist>& ranking) {
  if (run.verified) return;
  const auto verified = std::ranges::find_if(
      history.journals.rbegin(), history.journals.rend(), [](const Journal& journal) {
        return journal.header.run_identity.verified && !journal.finals.empty();
      });
  if (verified == history.journals.rend()) return;
  for (const Finalist& earlier : verified->finals.back().ranking) {
    for (Finalist& finalist : ranking) {
      if (earlier.checks.nearby_failure.empty() || finalist.config.key() != earlier.config.key())
        continue;
      finalist.checks.nearby_failure = earlier.checks.nearby_failure;
      finalist.checks.failing_dimensions = earlier.checks.failing_dimensions;
    }
  }
}

std::optional<Entry> derive_entry(const History& history) {
  std::optional<Entry> provisional;
  std::set<Fingerprint> seen;
  std::set<std::string> faulty;
  for (auto journal = history.journals.rbegin(); journal != history.journals.rend(); ++journal) {
    const Fingerprint& conditions = journal->header.run_identity.conditions;
    if (!seen.insert(conditions).second) continue;
    KnownResults known_results = known_results_under(history, conditions);
    for (const std::string& key : faulty) {
      const auto known = known_results.results.find(key);
      if (known != known_results.results.end())
        known_results.add(failed(known->second.config, Status::wrong_result, {}));
    }
    for (const auto& [key, result] : known_results.results) {
      if (result.status >= Status::wrong_result && result.status <= Status::crashed &&
          result.condemns())
        faulty.insert(key);
    }
    if (known_results.finals) return make_entry(history, journal->header, known_results);
    if (!provisional && !known_results.by_cost().empty()) {
      provisional = make_entry(history, journal->header, known_results);
    }
  }
  return provisional;
}

void write_entry(const EntryFolder& folder, const Entry& entry) {
  Json json = entry.run_identity;
  json["provisional"] = entry.provisional;
  json["best"] = entry.winner();
  json["resources"] = entry.resources;
  json["binaries"] = entry.binaries;
  json["default"] = {{"config", entry.default_config},
                     {"time_ms", entry.default_time_ms ? Json(*entry.default_time_ms) : Json()}};
  json["runners_up"] = std::vector<Finalist>(entry.ranking.begin() + 1, entry.ranking.end());
  json["displaced"] = entry.displaced;
  json["journals"] = entry.journals;
  if (entry.wrong) json["wrong"] = *entry.wrong;
  replace_file(folder.entry_file(), to_indented(json));
}

std::optional<Entry> load_entry(const EntryFolder& folder, std::vector<std::string>& damage) {
  std::optional<Entry> stored;
  if (const auto text = read_file_if_present(folder.entry_file())) {
    try {
      stored = parse_entry(*text, folder.entry_file());
    } catch (const NewerFormat&) {
      throw;
    } catch (const std::exception&) {
      damage.push_back(fmt::format("{} is damaged", folder.entry_file().string()));
    }
  }
  // An entry that was copied without its journals stands by itself.
  const Coverage present = journals_in(folder);
  if (present.empty() || (stored && stored->journals == present)) return stored;
  const History history = read_history(folder);
  damage.insert(damage.end(), history.damage.begin(), history.damage.end());
  return derive_entry(history);
}

}  // namespace warptune
