#include "core/cuda/nvrtc_choice.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/cuda/cuda_backend.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

constexpr Release newest_release{13, 0};
constexpr std::array nvrtc_names{"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"};
constexpr std::string_view how_to_choose = "Set CUDA_HOME to a CUDA Toolkit that suits it.";

struct NvrtcFile {
  std::string path;
  /// Unset for a bare name, which the loader looks up.
  std::optional<Toolkit> toolkit;

  [[nodiscard]] bool is_setting() const {
    return toolkit && toolkit->origin == Toolkit::Origin::setting;
  }
};

std::vector<NvrtcFile> nvrtc_files(const std::vector<Toolkit>& toolkits) {
  std::vector<NvrtcFile> files;
  for (const Toolkit& toolkit : toolkits) {
    for (const char* name : nvrtc_names) {
      if (const auto library = toolkit.library(name)) files.push_back({*library, toolkit});
    }
  }
  // The loader's own path comes after what the user chose, and before the usual places.
  auto place = std::ranges::find(files, Toolkit::Origin::elsewhere,
                                 [](const NvrtcFile& file) { return file.toolkit->origin; });
  for (const char* name : nvrtc_names) place = files.insert(place, {name, std::nullopt}) + 1;
  return files;
}

// Another release's headers may use what this NVRTC lacks. Within one installation the minor
// release may differ, as it does among pip's packages.
NvrtcInstallation installation_of(Nvrtc api, const NvrtcFile& file,
                                  const std::vector<Toolkit>& others) {
  std::vector<Toolkit> toolkits{Toolkit::around(api.library.path())};
  if (file.toolkit) toolkits.insert(toolkits.begin(), *file.toolkit);
  std::erase_if(toolkits, [&](const Toolkit& own) {
    return own.release().value_or(api.release).major != api.release.major;
  });
  for (const Toolkit& other : others) {
    if (other.release() == api.release) toolkits.push_back(other);
  }
  const auto with_headers = std::ranges::find_if(
      toolkits, [](const Toolkit& one) { return one.file("include/cuda_fp16.h").has_value(); });
  std::vector<fs::path> folders;
  if (with_headers != toolkits.end()) folders = with_headers->include_folders();
  api.load_builtins();
  return {std::move(api), std::move(toolkits), std::move(folders)};
}

class NvrtcSearch {
 public:
  explicit NvrtcSearch(const DeviceInfo& device) : device_(device) {}

  NvrtcInstallation choose() {
    const std::vector<Toolkit> toolkits = list_toolkits();
    std::optional<std::pair<Nvrtc, NvrtcFile>> too_new;
    bool loaded_setting = false;
    for (const NvrtcFile& file : nvrtc_files(toolkits)) {
      if (loaded_setting && !file.is_setting()) break;
      std::optional<Nvrtc> api = load(file);
      if (!api) continue;
      loaded_setting = file.is_setting();
      if (!has_target(*api, file)) continue;
      if (driver_loads(api->release, device_))
        return installation_of(std::move(*api), file, toolkits);
      if (!too_new) too_new.emplace(std::move(*api), file);
    }
    // It can still fill a cache for other machines.
    if (too_new) return installation_of(std::move(too_new->first), too_new->second, toolkits);
    if (faults_.empty()) {
      throw Error(
          "cannot load NVRTC: there is no libnvrtc.so in CUDA_HOME, the loader's path, the active "
          "Python environment or /usr/local/cuda. Set CUDA_HOME to a CUDA Toolkit. With the wheel, "
          "its extra cuda12 or cuda13 brings one.");
    }
    throw Error(
        fmt::format("no NVRTC serves this GPU: {}. {}", join(faults_, "; "), how_to_choose));
  }

 private:
  std::optional<Nvrtc> load(const NvrtcFile& file) {
    try {
      return Nvrtc(file.path);
    } catch (const Error& error) {
      if (file.toolkit) note(error.what());
      return std::nullopt;
    }
  }

  bool has_target(const Nvrtc& api, const NvrtcFile& file) {
    const std::string& name = device_.architecture;
    const std::vector<int> targets = api.targets();
    const long wanted = name.starts_with("sm_") ? std::strtol(&name[3], nullptr, 10) : 0;
    if (std::ranges::count(targets, wanted) > 0) return true;
    note(fmt::format("{}{} compiles for sm_{} to sm_{}, but not for {}", api.describe(),
                     file.is_setting() ? ", which " + file.toolkit->variable + " names," : "",
                     std::ranges::min(targets), std::ranges::max(targets), name));
    return false;
  }

  void note(const std::string& fault) { add_once(faults_, fault); }

  const DeviceInfo& device_;
  std::vector<std::string> faults_;
};

}  // namespace

NvrtcInstallation choose_nvrtc(const DeviceInfo& device) {
  return NvrtcSearch(device).choose();
}

std::optional<std::string> why_nvrtc_is_too_new(const DeviceInfo& device) {
  if (device.backend != Backend::cuda || driver_loads(newest_release, device)) return std::nullopt;
  try {
    const NvrtcInstallation chosen = choose_nvrtc(device);
    if (driver_loads(chosen.api.release, device)) return std::nullopt;
    return fmt::format("{} makes code that the driver ({}) is too old to load. {}",
                       chosen.api.describe(), device.driver_version, how_to_choose);
  } catch (const Error&) {
    // Whoever needs a compiler gets this error.
    return std::nullopt;
  }
}

}  // namespace warptune::cuda
