#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cache/dispatcher.hpp"
#include "cache/entry.hpp"
#include "cache/measurements.hpp"
#include "cache/problem_index.hpp"
#include "cache/survey_journal.hpp"

namespace warptune {

/// What a cache holds for one space. It reads a folder or an entry when that is first asked for,
/// and never again. What cannot be read counts as absent, and adds a line to `warnings`.
class CacheReader {
 public:
  CacheReader(CacheLayout cache, std::string space, std::vector<std::string>& warnings)
      : cache_(std::move(cache)), space_(std::move(space)), warnings_(warnings) {}

  [[nodiscard]] EntryFolder folder(const std::string& device, const std::string& version,
                                   const std::string& problem);

  const std::vector<std::string>& devices();
  /// The digests of the kernel's versions.
  const std::vector<std::string>& versions(const std::string& device);
  const ProblemIndex& problems(const std::string& device, const std::string& version);
  /// Newest first. They are read anew each time.
  std::vector<Dispatcher> dispatchers(const std::string& device, const std::string& version);
  /// Null where there is none.
  std::shared_ptr<const Entry> entry(const EntryFolder& folder);
  /// Reads the journals whole, so it is slow.
  const Measurements& measurements(const EntryFolder& folder);

  // `key` is a configuration's.
  bool was_valid(const EntryFolder& folder, const std::string& key);
  bool was_wrong(const EntryFolder& folder, const std::string& key);
  /// Those under which the problem was last tuned.
  Fingerprint conditions_of(const EntryFolder& folder);

  struct IndexedFault {
    EntryFolder folder;
    /// Null where the folder's own files record it.
    const SurveyFault* in_survey = nullptr;
  };
  /// The problems of look_up_wrong_index() at which it still counts as wrong. The index is read
  /// anew each time.
  std::vector<IndexedFault> indexed_as_wrong(const EntryFolder& folder, const std::string& key);

 private:
  template <typename Read>
  auto or_nothing(Read read) -> decltype(read());
  /// Null where the surveys have none, or the problem's own entry has verified it since.
  const SurveyFault* survey_fault(const EntryFolder& folder, const std::string& key);
  /// Remembered, since joining paths was a quarter of the work of choosing for an untuned size.
  const fs::path& version_folder(const std::string& device, const std::string& version);

  CacheLayout cache_;
  std::string space_;
  std::vector<std::string>& warnings_;
  std::optional<std::vector<std::string>> devices_;
  std::map<std::string, std::vector<std::string>> versions_;
  std::map<std::string, std::map<std::string, fs::path>> version_folders_;
  std::map<std::pair<std::string, std::string>, ProblemIndex> problems_;
  std::map<std::string, std::shared_ptr<const Entry>> entries_;
  /// One choice asks for its own problem several times. An application may ask for any number of
  /// untuned problems, so only the last is remembered.
  std::string last_absent_;
  std::map<std::string, Measurements> measurements_;
  /// For folders without an entry that lists them.
  std::map<std::string, std::vector<std::string>> wrong_;
  /// By the kernel's folder. A survey is read only once the index points to it.
  std::map<std::string, std::vector<SurveyFault>> survey_faults_;
};

}  // namespace warptune
