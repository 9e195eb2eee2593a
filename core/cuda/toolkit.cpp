#include "core/cuda/toolkit.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>

#include "core/support/lists.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

#ifdef __aarch64__
constexpr const char* target_folder = "targets/sbsa-linux";
constexpr const char* debian_libraries = "lib/aarch64-linux-gnu";
#else
constexpr const char* target_folder = "targets/x86_64-linux";
constexpr const char* debian_libraries = "lib/x86_64-linux-gnu";
#endif

int leading_number(std::string_view text) {
  int number = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), number);
  return read.ec == std::errc() ? number : 0;
}

/// The folders that have a `bin`, `include` or `lib` of their own. conda's `include` holds other
/// packages' headers, so its target comes first.
std::vector<fs::path> parts_of(const fs::path& root) {
  std::vector<fs::path> parts{root / target_folder, root};
  for (const char* package : {"cuda_nvrtc", "cuda_runtime", "cuda_nvcc", "cuda_cccl", "curand",
                              "cuda_cupti", "extras/CUPTI"})
    parts.push_back(root / package);
  return parts;
}

/// Those whose name is `prefix` and a version, the newest first. A folder that cannot be read has
/// none.
std::vector<fs::path> versioned_folders(const fs::path& parent, std::string_view prefix) {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(prefix) && is_digit(name[prefix.size()])) found.push_back(entry->path());
  }
  std::ranges::sort(found, std::greater(), [&](const fs::path& folder) {
    return std::pair(Release::of_text(folder.filename().string().substr(prefix.size())), folder);
  });
  return found;
}

/// The toolkits at or in a folder: an installation, a Python environment, its site-packages or
/// one of pip's packages.
std::vector<fs::path> roots_in(fs::path folder) {
  if (!folder.has_filename()) folder = folder.parent_path();
  if (folder.filename().string().starts_with("cuda_") &&
      folder.parent_path().filename() == "nvidia") {
    return {folder.parent_path()};
  }
  std::vector<fs::path> packages{folder / "nvidia"};
  for (const fs::path& python : versioned_folders(folder / "lib", "python"))
    packages.push_back(python / "site-packages/nvidia");

  std::vector<fs::path> roots = versioned_folders(folder, "cu");
  roots.push_back(folder);
  for (const fs::path& nvidia : packages) {
    for (const fs::path& root : versioned_folders(nvidia, "cu")) roots.push_back(root);
    roots.push_back(nvidia);
  }
  return roots;
}

/// The site-packages that holds this code, where it is the module or the program of the wheel. Its
/// environment need not be active: a notebook's seldom is.
std::optional<fs::path> own_site_packages() {
  Dl_info module{};
  ::dladdr(reinterpret_cast<const void*>(&own_site_packages), &module);
  std::error_code unknown;
  for (const fs::path& package :
       {fs::path(module.dli_fname != nullptr ? module.dli_fname : "").parent_path(),
        fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path()}) {
    if (package.filename() == "warptune" && is_file(package / "py.typed"))
      return package.parent_path();
  }
  return std::nullopt;
}

// By NVIDIA's release notes. NVRTC is asked instead, once it is loaded.
bool has_target(Release release, std::uint64_t capability) {
  if (capability == 0) return true;
  if (capability < 75) return release.major < 13;
  if (capability == 103 || capability == 121) return release >= Release{12, 9};
  if (capability == 110) return release.major >= 13;
  return capability < 100 || release >= Release{12, 8};
}

}  // namespace

Release Release::of_text(std::string_view text) {
  const std::size_t dot = text.find('.');
  return {leading_number(text),
          dot == std::string_view::npos ? 0 : leading_number(text.substr(dot + 1))};
}

std::string Release::text() const {
  return fmt::format("{}.{}", major, minor);
}

Toolkit Toolkit::around(const fs::path& library) {
  std::error_code unresolved;
  fs::path root = fs::weakly_canonical(library, unresolved).parent_path().parent_path();
  if (root.parent_path().filename() == "targets") root = root.parent_path().parent_path();
  if (root.filename() == "lib" || root.filename() == "cuda_nvrtc") root = root.parent_path();
  return {root};
}

std::optional<fs::path> Toolkit::file(const fs::path& name) const {
  for (const fs::path& part : parts_of(root)) {
    if (is_file(part / name)) return part / name;
  }
  return std::nullopt;
}

std::optional<fs::path> Toolkit::library(const std::string& name) const {
  for (const char* folder : {"lib64", "lib", debian_libraries}) {
    if (auto found = file(fs::path(folder) / name)) return found;
  }
  return std::nullopt;
}

std::vector<fs::path> Toolkit::include_folders() const {
  std::vector<fs::path> folders;
  for (const char* header : {"cuda_fp16.h", "crt/mma.h", "cuda/std/version", "curand_kernel.h"}) {
    const std::vector<fs::path> parts = parts_of(root);
    const auto part = std::ranges::find_if(
        parts, [&](const fs::path& one) { return is_file(one / "include" / header); });
    if (part != parts.end()) add_once(folders, *part / "include");
  }
  if (const auto version = file("include/cccl/cuda/std/version"))
    folders.push_back(version->parent_path().parent_path().parent_path());
  return folders;
}

std::optional<Release> Toolkit::release() const {
  constexpr std::string_view definition = "#define CUDA_VERSION ";
  std::ifstream header(file("include/cuda.h").value_or(fs::path()));
  for (std::string line; std::getline(header, line);) {
    if (line.starts_with(definition))
      return Release::of_number(leading_number(trim(line.substr(definition.size()))));
  }
  return std::nullopt;
}

std::vector<Toolkit> list_toolkits() {
  std::vector<Toolkit> found;
  const auto add = [&](const fs::path& folder, Toolkit::Origin origin, const char* variable = "") {
    for (const fs::path& root : roots_in(folder)) {
      if (is_folder(root)) found.push_back({root, origin, variable});
    }
  };
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto folder = environment_variable(variable))
      add(*folder, Toolkit::Origin::setting, variable);
  }
  add("/usr/local/cuda", Toolkit::Origin::elsewhere);
  for (const std::string& folder : split(environment_variable("PATH").value_or(""), ':')) {
    std::error_code absent;
    const fs::path nvcc = fs::canonical(fs::path(folder) / "nvcc", absent);
    if (!absent && !folder.empty())
      add(nvcc.parent_path().parent_path(), Toolkit::Origin::elsewhere, "PATH");
  }
  const auto add_environment = [&](const fs::path& folder, const char* variable) {
    for (const fs::path& root : roots_in(folder)) {
      // PyTorch and the like bring an NVRTC without libcu++, which must not displace a whole
      // toolkit.
      Toolkit toolkit{root, Toolkit::Origin::elsewhere, variable};
      if (toolkit.file("include/cuda/std/version") || toolkit.file("include/cccl/cuda/std/version"))
        toolkit.origin = Toolkit::Origin::active_environment;
      if (is_folder(root)) found.push_back(std::move(toolkit));
    }
  };
  if (const auto packages = own_site_packages()) add_environment(*packages / "nvidia", "");
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto folder = environment_variable(variable)) add_environment(*folder, variable);
  }
  for (const fs::path& folder : versioned_folders("/usr/local", "cuda-"))
    add(folder, Toolkit::Origin::elsewhere);
  for (const char* folder : {"/opt/cuda", "/usr"}) add(folder, Toolkit::Origin::elsewhere);

  std::ranges::stable_sort(found, {}, &Toolkit::origin);
  std::vector<Toolkit> distinct;
  for (const Toolkit& toolkit : found) {
    const auto is_same = [&](const Toolkit& other) {
      std::error_code unknown;
      return fs::equivalent(toolkit.root, other.root, unknown);
    };
    if (std::ranges::none_of(distinct, is_same)) distinct.push_back(toolkit);
  }
  return distinct;
}

std::vector<Toolkit> list_toolkits(const DeviceInfo& device) {
  std::vector<Toolkit> toolkits = list_toolkits();
  std::stable_partition(toolkits.begin(), toolkits.end(), [&](const Toolkit& toolkit) {
    if (toolkit.origin == Toolkit::Origin::setting) return true;
    const auto release = toolkit.release();
    return !release ||
           (has_target(*release, device.compute_capability) && driver_loads(*release, device));
  });
  return toolkits;
}

std::optional<Release> driver_release(const DeviceInfo& device) {
  constexpr std::string_view word = "CUDA ";
  const std::size_t at = device.driver_version.find(word);
  if (at == std::string::npos) return std::nullopt;
  return Release::of_text(std::string_view(device.driver_version).substr(at + word.size()));
}

bool driver_loads(Release code, const DeviceInfo& device) {
  const auto driver = driver_release(device);
  return !driver || code.major <= driver->major;
}

}  // namespace warptune::cuda
