#include "tuner/results/synthesised_journals.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "cache/entry.hpp"
#include "core/support/hash.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/results/cached_sets.hpp"

namespace warptune {
namespace {

// The start of the last run, from its journal's name.
std::string moment_of(const Coverage& journals) {
  constexpr std::string_view pattern = "####-##-## ##:##:##.000000+00:00";
  const std::string name = journals.empty() ? "" : journals.rbegin()->first;
  std::string moment(pattern);
  std::size_t taken = 0;
  for (char& c : moment) {
    if (c != '#') continue;
    if (taken == name.size() || !is_digit(name[taken])) return utc_timestamp({});
    c = name[taken++];
  }
  return moment;
}

// It has no timestamp, so any record of a real run overrides it.
Result& add_copy(Journal& journal, const Settings& config, double time_ms) {
  Result& result = journal.results.emplace_back();
  result.config = config;
  result.time_ms = time_ms;
  result.copied = true;
  return result;
}

Journal journal_of_set(const ResultSet& set) {
  Journal journal;
  journal.header.run_identity = *set.run_identity;
  for (std::size_t i = 0; i < set.names.size(); ++i)
    journal.header.parameters.items.push_back({set.names[i], set.values[i]});
  if (set.default_point) journal.header.default_config = set.config_at(*set.default_point);
  for (const Record& record : set.records) {
    if (record.foreign) continue;  // The launcher must never take it for a verified result.
    Result& result = add_copy(journal, set.config_at(record.point), record.score.value_or(0));
    result.status = record.status;
    result.samples_ms = record.samples_ms;
    result.message = record.message;
    result.compile_ms = record.compile_ms;
    result.verify_ms = record.verify_ms;
    result.sampling_ms = record.sampling_ms;
    const Json extras = record.extras.empty() ? Json::object() : Json::parse(record.extras);
    if (const Json cost = extras.value("warptune_cost", Json()); cost.is_number() && cost > 0)
      result.objective_cost = cost.get<double>();
  }
  return journal;
}

void list_values_of(const Settings& config, Settings& parameters) {
  for (const auto& [name, value] : config.items) {
    auto known = std::ranges::find(parameters.items, name, &Setting::name);
    if (known == parameters.items.end())
      known = parameters.items.insert(known, {name, Value::List()});
    Value::List values = known->value.list();
    add_once(values, value);
    known->value = std::move(values);
  }
}

Result& result_for(Journal& journal, const Settings& config, double time_ms) {
  const auto known = std::ranges::find(journal.results, config.key(),
                                       [](const Result& result) { return result.config.key(); });
  if (known != journal.results.end()) return *known;
  list_values_of(config, journal.header.parameters);
  return add_copy(journal, config, time_ms);
}

void add_entry(const Entry& entry, Journal& journal) {
  journal.header.run_identity = entry.run_identity;
  journal.header.default_config = entry.default_config;
  // Under an objective, a time alone cannot be ranked.
  if (entry.default_time_ms && !entry.winner().objective_cost)
    result_for(journal, entry.default_config, *entry.default_time_ms);
  for (const Finalist& finalist : entry.ranking)
    result_for(journal, finalist.config, finalist.time_ms).objective_cost = finalist.objective_cost;
  Result& winner = result_for(journal, entry.winner().config, entry.winner().time_ms);
  winner.resources = entry.resources;
  winner.binaries = entry.binaries;
  if (entry.provisional) return;

  // A winner is displaced by finals that name it without racing it.
  std::string incumbent;
  const std::string moment = moment_of(entry.journals);
  for (const Finalist& displaced : entry.displaced) {
    journal.finals.push_back({{displaced}, incumbent, {}, moment});
    incumbent = displaced.config.key();
  }
  journal.finals.push_back({entry.ranking, incumbent, {}, moment});
}

}  // namespace

std::map<std::string, std::string> synthesise_journals(const EntryFolder& folder,
                                                       std::vector<std::string>& damage) {
  if (!journals_in(folder).empty()) return {};
  const auto entry = load_entry(folder, damage);
  const auto set = is_file(folder.results_file()) ? read_cached_set(folder, damage) : std::nullopt;
  std::vector<Journal> journals;
  if (set && set->run_identity) journals.push_back(journal_of_set(*set));
  if (entry) {
    // The results are those of the last run, and the entry may be from before a change.
    if (journals.empty() || set->run_identity->conditions != entry->run_identity.conditions)
      journals.emplace_back();
    add_entry(*entry, journals.back());
  }
  std::map<std::string, std::string> texts;
  for (Journal& journal : journals) {
    if (entry) journal.header.stands_for = entry->journals;
    journal.header.started = moment_of(journal.header.stands_for);
    std::string text = journal_text(journal);
    const std::string name = journal_name(journal.header.started, digest(text));
    texts[name] = std::move(text);
  }
  return texts;
}

History read_history_to_extend(const EntryFolder& folder) {
  std::vector<std::string> reported_by_readers;
  for (const auto& [name, text] : synthesise_journals(folder, reported_by_readers))
    replace_file(folder.journal_folder() / name, text);
  return read_history(folder);
}

}  // namespace warptune
