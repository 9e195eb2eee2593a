#include "tuner/results/imports.hpp"

#include <nlohmann/json.hpp>

#include <fstream>

#include "core/support/files.hpp"
#include "core/support/hash.hpp"
#include "core/support/text.hpp"
#include "tuner/results/kernel_tuner.hpp"

namespace warptune {
namespace {

// It is the first member, which spares reading the results. Nothing for a damaged file.
std::optional<std::string> device_name_in(const fs::path& file) {
  if (file.extension() != ".json" || !is_file(file)) return std::nullopt;
  std::string start(4096, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  try {
    const JsonText text(file, start.substr(0, start.find('\0')));
    const Json name = text.parse(text.split(text.all(), '{', "it").find("device_name"));
    return name.is_string() ? std::optional(name.get<std::string>()) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// One file tells, and there may be thousands.
bool is_for_other_device(const fs::path& folder, const std::string& device) {
  std::error_code absent;
  for (fs::recursive_directory_iterator it(folder, absent), end; !absent && it != end;
       it.increment(absent)) {
    if (const auto name = device_name_in(it->path())) return name != device;
  }
  return false;
}

}  // namespace

std::vector<fs::path> imported_files(const CacheLayout& cache, const std::string& title) {
  std::vector<fs::path> files;
  for (const fs::path& device : list_folder(cache.root())) {
    if (!device.filename().native().starts_with(imported_prefix)) continue;
    for (const fs::path& file : list_folder(device / slug(title))) {
      if (file.extension() == ".json") files.push_back(file);
    }
  }
  return files;
}

std::set<std::string> imported_device_names(const CacheLayout& cache, const std::string& folder) {
  std::set<std::string> names;
  for (const fs::path& kernel : list_folder(cache.root() / folder)) {
    for (const fs::path& file : list_folder(kernel)) {
      if (auto name = device_name_in(file)) names.insert(std::move(*name));
    }
  }
  return names;
}

StoredImport store_import(const CacheLayout& cache, ResultSet set) {
  set.imported = true;
  const std::string text = write_kernel_tuner(set);
  // Named by its contents, so that no import replaces another and a repeated one adds nothing.
  const fs::path name = fs::path(slug(set.title())) / (digest(text) + ".json");
  const fs::path plain =
      cache.root() / (std::string(imported_prefix) + lowercase(slug(set.device_name)));
  const fs::path distinct = plain.native() + "-" + digest(set.device_name).substr(0, 8);
  for (const fs::path& folder : {plain, distinct}) {
    if (read_file_if_present(folder / name) == text) return {folder / name, false};
  }
  const bool is_taken = is_folder(distinct) || is_for_other_device(plain, set.device_name);
  const fs::path file = (is_taken ? distinct : plain) / name;
  replace_file(file, text);
  return {file, true};
}

}  // namespace warptune
