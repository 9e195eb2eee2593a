#include "cache/cache_reader.hpp"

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

EntryFolder CacheReader::folder(const std::string& device, const std::string& version,
                                const std::string& problem) const {
  return {cache_.space_folder(device, space_) / version / problem};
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
    known->second =
        or_nothing([&] { return ProblemIndex(cache_.space_folder(device, space_) / version); });
  }
  return known->second;
}

std::shared_ptr<const Entry> CacheReader::entry(const EntryFolder& folder) {
  if (const auto known = entries_.find(folder.path.native()); known != entries_.end()) {
    return known->second;
  }
  // An application may ask for any number of untuned problems, so those are not remembered.
  if (std::error_code unreadable; !fs::exists(folder.path, unreadable) && !unreadable)
    return nullptr;
  auto loaded = or_nothing([&] { return load_entry(folder, warnings_); });
  return entries_[folder.path.native()] =
             loaded ? std::make_shared<const Entry>(std::move(*loaded)) : nullptr;
}

}  // namespace warptune
