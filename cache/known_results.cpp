#include "cache/known_results.hpp"

#include <algorithm>
#include <utility>

namespace warptune {
namespace {

// A valid result is not replaced by a fault of the surroundings, or by a timeout under a limit that
// the candidate is known to need.
bool is_overruled(const Result& later, const KnownResults& known_results) {
  const Result* known = known_results.find(later.config);
  if (later.ok() || known == nullptr || !known->ok() || known_results.is_void(*known)) return false;
  if (!later.condemns()) return true;
  if (!later.overrun) return false;
  return later.overrun->while_compiling || 2 * known->time_ms > 1e3 * later.overrun->limit_seconds;
}

}  // namespace

void KnownResults::restart(const std::string& timestamp) {
  restarted = timestamp;
  displaced.clear();
}

void KnownResults::note_attempt(const Result& result) {
  if (!finals || finals->ranking[0].config.key() != result.config.key()) return;
  winner_was_prevented = !result.ok() && !result.condemns();
}

void KnownResults::add(Result result) {
  const std::string key = result.config.key();
  if (result.ok() || result.condemns())
    std::erase_if(displaced, [&](const Finalist& old) { return old.config.key() == key; });
  if (finals && result.condemns() && finals->ranking[0].config.key() == key) finals.reset();
  note_attempt(result);
  results.insert_or_assign(key, std::move(result));
}

bool KnownResults::add(const Finals& later) {
  for (const Finalist& finalist : later.ranking) {
    const auto known = results.find(finalist.config.key());
    if (known == results.end() || !known->second.ok()) continue;
    known->second.time_ms = finalist.time_ms;
    known->second.samples_ms = finalist.samples_ms;
    known->second.watts = finalist.watts;
    known->second.objective_cost = finalist.objective_cost;
    known->second.disturbance = finalist.disturbance;
  }
  const bool was_prevented = std::exchange(winner_was_prevented, false);
  if (finals) {
    // A run that met the standing winner has the last word. One that ran beside it, unaware, or
    // whose surroundings kept it from racing, must be faster.
    const Finalist& standing = finals->ranking[0];
    const std::string key = standing.config.key();
    const bool met = (later.incumbent == key && !was_prevented) || later.find(key) != nullptr;
    if (!met && later.ranking[0].cost() >= standing.cost()) return false;
    if (finals->timestamp >= restarted) displaced.push_back(standing);
  }
  std::erase_if(displaced, [&](const Finalist& old) {
    return later.find(old.config.key()) != nullptr || old.cost() >= later.ranking[0].cost();
  });
  finals = later;
  return true;
}

const Result* KnownResults::find(const Settings& config) const {
  const auto found = results.find(config.key());
  return found == results.end() ? nullptr : &found->second;
}

std::vector<const Result*> KnownResults::by_cost() const {
  std::vector<const Result*> valid;
  for (const auto& [key, result] : results) {
    if (result.ok() && !is_void(result)) valid.push_back(&result);
  }
  std::ranges::stable_sort(valid, {}, &Result::cost);
  return valid;
}

KnownResults known_results_under(const History& history, const Fingerprint& conditions) {
  struct Record {
    std::string_view timestamp;
    const Result* result;
    const Finals* finals;
    const JournalHeader* header = nullptr;
  };
  std::vector<Record> records;
  for (const Journal& journal : history.journals) {
    if (journal.header.run_identity.conditions != conditions) continue;
    for (const Result& result : journal.results) {
      records.push_back({result.timestamp, &result, nullptr});
    }
    for (const Finals& finals : journal.finals) {
      records.push_back({finals.timestamp, nullptr, &finals, &journal.header});
    }
    for (const std::string& restart : journal.restarts)
      records.push_back({restart, nullptr, nullptr});
  }
  std::ranges::stable_sort(records, {}, &Record::timestamp);

  KnownResults known_results;
  for (const Record& record : records) {
    if (record.result != nullptr) {
      if (is_overruled(*record.result, known_results)) {
        known_results.note_attempt(*record.result);
      } else {
        known_results.add(*record.result);
      }
    } else if (record.finals != nullptr) {
      if (known_results.add(*record.finals))
        known_results.finals_default = record.header->default_config;
    } else {
      known_results.restart(std::string(record.timestamp));
    }
  }
  return known_results;
}

}  // namespace warptune
