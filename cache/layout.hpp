#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cache/fingerprint.hpp"
#include "core/space/instance.hpp"

namespace warptune {

/// All that is stored for one device, space, kernel and problem.
struct EntryFolder {
  std::filesystem::path path;

  [[nodiscard]] std::filesystem::path entry_file() const { return path / "entry.json"; }
  [[nodiscard]] std::filesystem::path results_file() const { return path / "results.json"; }
  [[nodiscard]] std::filesystem::path journal_folder() const { return path / "journal"; }
  [[nodiscard]] std::filesystem::path binary_file(const std::string& request_digest) const;

  /// Read from the folder's name, which spares opening it. Nothing for a name that was cut short.
  [[nodiscard]] std::optional<Settings> problem() const;
};

/// The dispatchers for one device, space and kernel. It stands beside the problems' folders.
struct DispatchFolder {
  static constexpr std::string_view name = "dispatch";
  std::filesystem::path path;

  [[nodiscard]] std::filesystem::path survey_folder() const { return path / "survey"; }
  [[nodiscard]] std::filesystem::path binary_file(const std::string& request_digest) const {
    return EntryFolder{path}.binary_file(request_digest);
  }
};

/// The name of a space's folder, and of a problem's.
std::string folder_name(const std::string& space);
std::string folder_name(const Settings& problem);

/// Where things stand: <root>/<device>/<space>/<kernel digest>/<problem>/. Touches no file but to
/// list folders.
class CacheLayout {
 public:
  /// An empty path stands for WARPTUNE_CACHE, else $XDG_CACHE_HOME/warptune.
  explicit CacheLayout(const std::filesystem::path& root = {});

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  /// Compiled candidates. Hidden, since it can be deleted and is not worth copying.
  [[nodiscard]] std::filesystem::path compiled_folder() const { return root_ / ".compiled"; }

  /// The identities of the devices that have a folder.
  [[nodiscard]] std::vector<std::string> devices() const;
  [[nodiscard]] EntryFolder folder_of(const Instance& instance) const;
  /// Holds a folder for each version of the kernel.
  [[nodiscard]] std::filesystem::path space_folder(const std::string& device,
                                                   const std::string& space) const;

  [[nodiscard]] std::vector<EntryFolder> folders(const std::string& device) const;
  /// Of every version of the kernel.
  [[nodiscard]] std::vector<EntryFolder> folders(const std::string& device,
                                                 const std::string& space) const;
  [[nodiscard]] std::vector<EntryFolder> folders(const std::string& device,
                                                 const std::string& space,
                                                 const Fingerprint& kernel) const;

  [[nodiscard]] DispatchFolder dispatch_folder_of(const Instance& instance) const;
  /// Of every version of the kernel. An empty name stands for every space.
  [[nodiscard]] std::vector<DispatchFolder> dispatch_folders(const std::string& device,
                                                             const std::string& space = {}) const;

 private:
  std::filesystem::path root_;
};

}  // namespace warptune
