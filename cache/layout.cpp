#include "cache/layout.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <charconv>

#include "core/support/files.hpp"
#include "core/support/hash.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr std::string_view no_problem = "all";
constexpr std::size_t longest_name = 160;

// Reversible, and never gives "..", a slash or a hidden name.
std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (is_word_character(c) || c == '-' || (c == '.' && !escaped.empty())) {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02x}", static_cast<unsigned char>(c));
    }
  }
  return escaped;
}

std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned code = static_cast<unsigned char>(text[i]);
    if (text[i] == '%' && i + 2 < text.size()) {
      std::from_chars(text.data() + i + 1, text.data() + i + 3, code, 16);
      i += 2;
    }
    plain += static_cast<char>(code);
  }
  return plain;
}

std::string shorten(const std::string& name) {
  if (name.size() <= longest_name) return name;
  return name.substr(0, longest_name) + "~" + digest(name);
}

std::string name_of(const Settings& problem) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : problem.items) parts.push_back(name + "=" + escape(value.str()));
  std::ranges::sort(parts);
  return parts.empty() ? std::string(no_problem) : shorten(join(parts, ","));
}

fs::path default_root() {
  if (const auto root = environment_variable("WARPTUNE_CACHE")) return *root;
  if (const auto caches = environment_variable("XDG_CACHE_HOME")) {
    return fs::path(*caches) / "warptune";
  }
  if (const auto home = environment_variable("HOME")) return fs::path(*home) / ".cache/warptune";
  throw Error("there is no folder for the cache: set WARPTUNE_CACHE, XDG_CACHE_HOME or HOME");
}

void collect(const fs::path& folder, int levels_down, std::vector<EntryFolder>& found) {
  for (const fs::path& child : list_folder(folder)) {
    if (!is_folder(child)) continue;
    if (levels_down == 1) {
      found.push_back({child});
    } else {
      collect(child, levels_down - 1, found);
    }
  }
}

std::vector<EntryFolder> folders_below(const fs::path& folder, int levels_down) {
  std::vector<EntryFolder> found;
  collect(folder, levels_down, found);
  return found;
}

// The cache's root may hold other things, such as cuda-samples/, which are not ours to prune.
std::vector<EntryFolder> entries_below(const fs::path& folder, int levels_down) {
  std::vector<EntryFolder> found = folders_below(folder, levels_down);
  std::erase_if(found, [](const EntryFolder& entry) {
    return !is_digest(entry.path.parent_path().filename().native()) ||
           entry.path.filename() == DispatchFolder::name;
  });
  return found;
}

}  // namespace

std::string folder_name(const std::string& space) {
  return shorten(escape(space));
}

std::string folder_name(const Settings& problem) {
  return name_of(problem);
}

fs::path EntryFolder::binary_file(const std::string& request_digest) const {
  return path / ("winner-" + slug(request_digest) + ".bin");
}

std::optional<Settings> EntryFolder::problem() const {
  const std::string name = path.filename().string();
  Settings problem;
  if (name == no_problem) return problem;
  for (const std::string& part : split(name, ',')) {
    const std::size_t equals = part.find('=');
    if (equals == std::string::npos || contains(part, "~")) return std::nullopt;
    problem.items.push_back(
        {part.substr(0, equals), parse_setting_value(unescape(part.substr(equals + 1)))});
  }
  return problem;
}

CacheLayout::CacheLayout(const fs::path& root)
    : root_(fs::absolute(root.empty() ? default_root() : root)) {}

std::vector<std::string> CacheLayout::devices() const {
  std::vector<std::string> identities;
  for (const EntryFolder& folder : folders_below(root_, 1)) {
    const std::string name = folder.path.filename().string();
    if (backend_named(name.substr(0, name.find('-')))) identities.push_back(name);
  }
  return identities;
}

EntryFolder CacheLayout::folder_of(const Instance& instance) const {
  const Space& space = instance.space();
  return {root_ / instance.device().identity() / shorten(escape(space.name)) /
          digest_of(kernel_fingerprint(space)) / name_of(instance.problem())};
}

fs::path CacheLayout::space_folder(const std::string& device, const std::string& space) const {
  return root_ / device / folder_name(space);
}

std::vector<EntryFolder> CacheLayout::folders(const std::string& device) const {
  return entries_below(root_ / device, 3);
}

std::vector<EntryFolder> CacheLayout::folders(const std::string& device,
                                              const std::string& space) const {
  return entries_below(root_ / device / shorten(escape(space)), 2);
}

std::vector<EntryFolder> CacheLayout::folders(const std::string& device, const std::string& space,
                                              const Fingerprint& kernel) const {
  return entries_below(root_ / device / shorten(escape(space)) / digest_of(kernel), 1);
}

DispatchFolder CacheLayout::dispatch_folder_of(const Instance& instance) const {
  return {folder_of(instance).path.replace_filename(DispatchFolder::name)};
}

std::vector<DispatchFolder> CacheLayout::dispatch_folders(const std::string& device,
                                                          const std::string& space) const {
  std::vector<DispatchFolder> found;
  for (const EntryFolder& version : space.empty() ? folders_below(root_ / device, 2)
                                                  : folders_below(space_folder(device, space), 1)) {
    const fs::path folder = version.path / DispatchFolder::name;
    if (is_digest(version.path.filename().native()) && is_folder(folder)) found.push_back({folder});
  }
  return found;
}

}  // namespace warptune
