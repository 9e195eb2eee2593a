#include "tuner/workers/binary_store.hpp"

#include <warptune/error.hpp>

#include "cache/blame.hpp"
#include "core/device/binary.hpp"
#include "core/support/files.hpp"
#include "core/support/hash.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

// All that the store holds can be made again.
std::optional<std::string> read_if_readable(const fs::path& file) {
  try {
    return read_file_if_present(file);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

BinaryStore::BinaryStore(const CacheLayout& cache, const DeviceInfo& device,
                         const std::string& compiler) {
  Digester target;
  target.add(WARPTUNE_VERSION).add(compiler).add(device.architecture);
  // NVRTC needs the architecture alone. An OpenCL compiler is a part of the device's driver.
  if (device.traits().compiles_in_driver) target.add(device.name).add(device.driver_version);
  folder_ = cache.compiled_folder() / target.finish();

  // This also finds a cache that cannot be written before any work is spent.
  const fs::path ignore = cache.compiled_folder() / ".gitignore";
  if (!is_file(ignore)) replace_file(ignore, "*\n", Durability::disposable);
}

std::optional<std::string> BinaryStore::find(const std::string& request_digest) const {
  auto packed = read_if_readable(folder_ / (slug(request_digest) + ".bin"));
  return packed && unpack_binary(*packed) ? packed : std::nullopt;
}

void BinaryStore::put(const std::string& request_digest, std::string_view packed) const {
  replace_file(folder_ / (slug(request_digest) + ".bin"), packed, Durability::disposable);
}

std::optional<std::string> BinaryStore::find_failure(const std::string& request_digest) const {
  auto log = read_if_readable(folder_ / (slug(request_digest) + ".log"));
  const bool holds =
      log && !log->empty() && blame_for(Status::compile_error, *log) == Blame::kernel;
  return holds ? log : std::nullopt;
}

void BinaryStore::put_failure(const std::string& request_digest, std::string_view log) const {
  replace_file(folder_ / (slug(request_digest) + ".log"), log, Durability::disposable);
}

}  // namespace warptune
