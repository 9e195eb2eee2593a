#include "cache/cache_reader.hpp"

#include <algorithm>

#include "cache/wrong_index.hpp"
#include "core/support/hash.hpp"

namespace warptune {

template <typename Read>
auto CacheReader::or_nothing(Read read) -> decltype(read()) {
  try {
    return read();
  } catch (const std::exception& error) {
    warnings_.emplace_back(error.what());
    return {};
  }
}

const fs::path& CacheReader::version_folder(const std::string& device, const std::string& version) {
  const auto [known, is_new] = version_folders_[device].try_emplace(version);
  if (is_new) known->second = cache_.space_folder(device, space_) / version;
  return known->second;
}

EntryFolder CacheReader::folder(const std::string& device, const std::string& version,
                                const std::string& problem) {
  return {version_folder(device, version) / problem};
}

const std::vector<std::string>& CacheReader::devices() {
  if (!devices_) devices_ = or_nothing([&] { return cache_.devices(); });
  return *devices_;
}

const std::vector<std::string>& CacheReader::versions(const std::string& device) {
  const auto [known, is_new] = versions_.try_emplace(device);
  if (!is_new) return known->second;
  for (const fs::path& version :
       or_nothing([&] { return list_folder(cache_.space_folder(device, space_)); })) {
    known->second.push_back(version.filename().string());
  }
  return known->second;
}

const ProblemIndex& CacheReader::problems(const std::string& device, const std::string& version) {
  const auto [known, is_new] = problems_.try_emplace({device, version});
  if (is_new) {
    known->second = or_nothing([&] { return ProblemIndex(version_folder(device, version)); });
  }
  return known->second;
}

std::vector<Dispatcher> CacheReader::dispatchers(const std::string& device,
                                                 const std::string& version) {
  const DispatchFolder folder{version_folder(device, version) / DispatchFolder::name};
  return or_nothing([&] { return load_dispatchers(folder, warnings_); });
}

std::shared_ptr<const Entry> CacheReader::entry(const EntryFolder& folder) {
  if (const auto known = entries_.find(folder.path.native()); known != entries_.end()) {
    return known->second;
  }
  if (folder.path.native() == last_absent_) return nullptr;
  if (std::error_code unreadable; !fs::exists(folder.path, unreadable) && !unreadable) {
    last_absent_ = folder.path.native();
    return nullptr;
  }
  auto loaded = or_nothing([&] { return load_entry(folder, warnings_); });
  return entries_[folder.path.native()] =
             loaded ? std::make_shared<const Entry>(std::move(*loaded)) : nullptr;
}

const Measurements& CacheReader::measurements(const EntryFolder& folder) {
  static const Measurements none;
  const auto stored = entry(folder);
  if (!entries_.contains(folder.path.native())) return none;
  const auto [known, is_new] = measurements_.try_emplace(folder.path.native());
  if (is_new) {
    known->second = or_nothing([&] {
      return Measurements(read_history(folder),
                          stored ? stored->run_identity.conditions : Fingerprint());
    });
  }
  return known->second;
}

bool CacheReader::was_valid(const EntryFolder& folder, const std::string& key) {
  const auto stored = entry(folder);
  if (!stored || was_wrong(folder, key)) return false;
  const auto is_it = [&](const Settings& config) { return config.key() == key; };
  return std::ranges::any_of(stored->ranking, is_it, &Finalist::config) ||
         std::ranges::any_of(measurements(folder).valid, is_it);
}

bool CacheReader::was_wrong(const EntryFolder& folder, const std::string& key) {
  const auto stored = entry(folder);
  if (stored && stored->wrong) return std::ranges::count(*stored->wrong, digest(key)) > 0;
  if (!entries_.contains(folder.path.native())) return false;
  const auto [known, is_new] = wrong_.try_emplace(folder.path.native());
  if (is_new) known->second = or_nothing([&] { return read_wrong_configurations(folder); });
  return std::ranges::count(known->second, digest(key)) > 0;
}

Fingerprint CacheReader::conditions_of(const EntryFolder& folder) {
  if (const auto stored = entry(folder)) return stored->run_identity.conditions;
  const History history = or_nothing([&] { return read_history(folder); });
  return history.journals.empty() ? Fingerprint()
                                  : history.journals.back().header.run_identity.conditions;
}

const SurveyFault* CacheReader::survey_fault(const EntryFolder& folder, const std::string& key) {
  const fs::path kernel = folder.path.parent_path();
  const auto [known, is_new] = survey_faults_.try_emplace(kernel.native());
  if (is_new)
    known->second = or_nothing([&] { return read_survey_faults({kernel / DispatchFolder::name}); });
  const auto fault = std::ranges::find_if(known->second, [&](const SurveyFault& one) {
    return one.key == key && one.problem == folder.path.filename();
  });
  if (fault == known->second.end()) return nullptr;
  if (!was_valid(folder, key)) return &*fault;
  for (const Journal& journal : or_nothing([&] { return read_history(folder); }).journals) {
    const auto clears = [&](const Result& result) {
      return result.ok() && result.timestamp > fault->timestamp && result.config.key() == key;
    };
    if (journal.header.run_identity.verified && std::ranges::any_of(journal.results, clears))
      return nullptr;
  }
  return &*fault;
}

std::vector<CacheReader::IndexedFault> CacheReader::indexed_as_wrong(const EntryFolder& folder,
                                                                     const std::string& key) {
  std::vector<IndexedFault> faults;
  for (const auto& [listed, is_of_survey] :
       or_nothing([&] { return look_up_wrong_index(folder, digest(key)); })) {
    const SurveyFault* in_survey = is_of_survey ? survey_fault(listed, key) : nullptr;
    if (is_of_survey ? in_survey != nullptr : was_wrong(listed, key))
      faults.push_back({listed, in_survey});
  }
  return faults;
}

}  // namespace warptune
