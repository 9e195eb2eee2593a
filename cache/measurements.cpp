#include "cache/measurements.hpp"

#include <algorithm>

#include "cache/known_results.hpp"
#include "core/support/hash.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

void find_failures(const History& history, Measurements& measurements) {
  std::vector<std::pair<const Result*, const Journal*>> results;
  for (const Journal& journal : history.journals) {
    for (const Result& result : journal.results) {
      if (result.ok() || (result.condemns() && result.status != Status::unfit))
        results.emplace_back(&result, &journal);
    }
  }
  std::ranges::stable_sort(results, {}, [](const auto& record) -> const std::string& {
    return record.first->timestamp;
  });
  std::map<std::string, const Fingerprint*> valid_under;
  for (const auto& [result, journal] : results) {
    const std::string key = result->config.key();
    const Fingerprint& conditions = journal->header.run_identity.conditions;
    if (result->ok()) {
      // A run that compared no outputs cannot clear a wrong result.
      if (!journal->header.run_identity.verified && measurements.failed.contains(key) &&
          is_wrong(measurements.failed.at(key)))
        continue;
      measurements.failed.erase(key);
      valid_under[key] = &conditions;
      continue;
    }
    // A later timeout does not clear a wrong result.
    Status& status = measurements.failed[key];
    if (!is_wrong(status)) status = result->status;
    const auto valid = valid_under.find(key);
    if (is_wrong(result->status) && valid != valid_under.end() && *valid->second == conditions)
      measurements.has_overturned_result = true;
  }
}

}  // namespace

Measurements::Measurements(const History& history, const Fingerprint& conditions) {
  find_failures(history, *this);
  const KnownResults known_results = known_results_under(history, conditions);
  for (const Result* result : known_results.by_cost()) {
    if (!failed.contains(result->config.key())) valid.push_back(result->config);
  }
}

bool is_wrong(Status status) {
  return status == Status::wrong_result || status == Status::out_of_bounds ||
         status == Status::crashed;
}

std::vector<std::string> wrong_configurations(const History& history) {
  Measurements measurements;
  find_failures(history, measurements);
  std::vector<std::string> digests;
  for (const auto& [key, status] : measurements.failed) {
    if (is_wrong(status)) digests.push_back(digest(key));
  }
  std::ranges::sort(digests);
  return digests;
}

std::vector<std::string> read_wrong_configurations(const EntryFolder& folder) {
  for (const auto& [name, size] : journals_in(folder)) {
    const std::string text = read_file_if_present(folder.journal_folder() / name).value_or("");
    for (const Status status : tried_statuses) {
      if (is_wrong(status) && contains(text, name_of(status)))
        return wrong_configurations(read_history(folder));
    }
  }
  return {};
}

}  // namespace warptune
