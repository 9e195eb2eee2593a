#include "tuner/cli/common.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "cache/entry.hpp"
#include "core/backends/discovery.hpp"
#include "core/cuda/cuda_backend.hpp"
#include "core/expression/likely_mistake.hpp"
#include "core/support/text.hpp"

namespace warptune::cli {
namespace {

Value problem_value(const std::string& text) {
  Value plain = parse_setting_value(text);
  if (!plain.is_text() || is_identifier(text)) return plain;
  if (contains(text, "^"))
    throw InputError(fmt::format("write a power with **, not as '{}'", text));
  if (const auto mistake = likely_mistake_in(text, true))
    warn(mistake->substr(0, mistake->find(". ")) + ". For several values, repeat --problem");
  try {
    return Expression(text, Scope()).evaluate({});
  } catch (const InputError&) {
    return plain;
  }
}

}  // namespace

Settings given_problem(const std::vector<std::string>& options) {
  Settings given;
  for (const std::string& option : options) {
    for (const std::string& pair : split(option, ',')) {
      const std::size_t equals = pair.find('=');
      const std::string name(trim(pair.substr(0, equals)));
      const std::string value(equals == std::string::npos ? "" : trim(pair.substr(equals + 1)));
      if (name.empty() || value.empty()) {
        throw InputError(fmt::format(
            "--problem takes NAME=VALUE, such as n=4096, not '{}'. For several values, repeat it.",
            option));
      }
      given.items.push_back({name, problem_value(value)});
    }
  }
  return given;
}

Settings single_problem(const std::vector<std::string>& options) {
  Settings given = given_problem(options);
  for (const Setting& setting : given.items) {
    if (std::ranges::count(given.items, setting.name, &Setting::name) == 1) continue;
    throw InputError(
        fmt::format("this command takes one problem, but '{}' has several values", setting.name));
  }
  return given;
}

DeviceInfo device_for(const std::string& named, const Space& space) {
  DeviceInfo device;
  try {
    device = find_device(named, space.backends);
  } catch (const InputError&) {
    throw;
  } catch (const Error& error) {
    const bool cuda_alone = space.backends == std::vector{Backend::cuda};
    throw Error(fmt::format("{} cannot run here: {}.{}", space.document->name, error.what(),
                            cuda_alone ? " 'warptune compile' needs no GPU. If its kernels are "
                                         "portable, give each 'backends: [cuda, opencl]'."
                                       : ""));
  }
  require_backend(space, device);
  if (!device.why_not_cuda.empty()) warn(device.why_not_cuda);
  if (const auto too_new = cuda::why_nvrtc_is_too_new(device)) warn(*too_new);
  return device;
}

std::optional<DeviceInfo> cached_device(const CacheLayout& cache, const std::string& identity) {
  if (std::ranges::count(cache.devices(), identity) == 0) return std::nullopt;
  std::vector<std::string> damage;
  for (const EntryFolder& folder : cache.folders(identity)) {
    if (const auto entry = load_entry(folder, damage)) return entry->run_identity.device;
  }
  return std::nullopt;
}

void write_output(const fs::path& path, std::string_view bytes) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  if (fs::is_directory(status)) throw InputError(path.string() + " is a folder. Name a file.");
  if (!fs::exists(status)) return replace_file(path, bytes);
  // A rename would replace the link or the device itself.
  if (fs::is_regular_file(status)) return replace_file(fs::canonical(path), bytes);
  const FileDescriptor stream(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!stream) throw_system_error("cannot write " + path.string());
  write_all(stream, bytes, path);
}

void print_json(const Json& json) {
  fmt::print("{}", to_indented(json));
}

void warn(const std::string& message) {
  fmt::print(stderr, "warning: {}\n", message);
}

}  // namespace warptune::cli
