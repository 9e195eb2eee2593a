#pragma once

#include <string>
#include <vector>

#include "cache/journal_file.hpp"
#include "cache/layout.hpp"
#include "cache/result.hpp"
#include "cache/run_identity.hpp"

namespace warptune {

/// One configuration's result at one shape, on the way to a dispatcher.
struct SurveyRecord {
  Settings problem;
  bool held_out = false;
  /// Of a valid one, the time and the objective alone are kept.
  Result result;
};

struct StoredSurvey {
  /// Of the runs under the conditions that were asked for, since the last that began afresh.
  std::vector<SurveyRecord> records;
  /// Of the latest run, whatever its conditions.
  std::optional<RunIdentity> latest;
  std::string started;
};

/// Without `conditions` it takes those of the latest run. Adds a line to `damage` for each journal
/// with records that it cannot read. Throws NewerFormat.
StoredSurvey read_survey(const DispatchFolder& folder, const Fingerprint* conditions,
                         std::vector<std::string>& damage);

class SurveyWriter : public JournalFile {
 public:
  /// With `restarts`, this run voids the records of earlier ones.
  SurveyWriter(const DispatchFolder& folder, const RunIdentity& run_identity, bool restarts);

  void append(const SurveyRecord& record);
};

}  // namespace warptune
