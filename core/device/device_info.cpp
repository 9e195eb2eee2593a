#include "core/device/device_info.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include "core/support/text.hpp"

namespace warptune {
namespace {

struct Limit {
  const char* name;
  std::uint64_t DeviceInfo::*member;
};

constexpr std::array limits{
    Limit{"compute_capability", &DeviceInfo::compute_capability},
    Limit{"count", &DeviceInfo::count},
    Limit{"sm_count", &DeviceInfo::sm_count},
    Limit{"warp_size", &DeviceInfo::warp_size},
    Limit{"max_threads_per_block", &DeviceInfo::max_threads_per_block},
    Limit{"max_threads_per_sm", &DeviceInfo::max_threads_per_sm},
    Limit{"max_shared_bytes", &DeviceInfo::max_shared_bytes},
    Limit{"registers_per_block", &DeviceInfo::registers_per_block},
    Limit{"constant_bytes", &DeviceInfo::constant_bytes},
    Limit{"l2_bytes", &DeviceInfo::l2_bytes},
    Limit{"memory_bytes", &DeviceInfo::memory_bytes},
    Limit{"max_buffer_bytes", &DeviceInfo::max_buffer_bytes},
};

}  // namespace

std::string name_of(Backend backend) {
  return std::string(traits_of(backend).name);
}

std::optional<Backend> backend_named(std::string_view name) {
  for (const Backend backend : all_backends) {
    if (traits_of(backend).name == name) return backend;
  }
  return std::nullopt;
}

std::string DeviceInfo::selector() const {
  return fmt::format("{}:{}", name_of(backend), index);
}

std::string DeviceInfo::identity() const {
  return lowercase(
      fmt::format("{}-{}-{}-{}", name_of(backend), slug(name), slug(architecture), sm_count));
}

std::string format_uuid(const std::array<unsigned char, 16>& bytes) {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "", bytes[i]);
  return text;
}

const std::vector<std::string>& device_field_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"backend", "name", "is_cpu"};
    for (const Limit& limit : limits) all.emplace_back(limit.name);
    return all;
  }();
  return names;
}

std::vector<Value> device_field_values(const DeviceInfo& device) {
  std::vector<Value> values{name_of(device.backend), device.name, device.is_cpu};
  for (const Limit& limit : limits) values.emplace_back(device.*limit.member);
  return values;
}

void to_json(Json& json, const DeviceInfo& device) {
  json = {{"identity", device.identity()},
          {"backend", name_of(device.backend)},
          {"name", device.name},
          {"architecture", device.architecture},
          {"driver_version", device.driver_version},
          {"is_cpu", device.is_cpu}};
  for (const Limit& limit : limits) json[limit.name] = device.*limit.member;
  json["max_block"] = device.max_block;
  json["max_grid"] = device.max_grid;
}

void from_json(const Json& json, DeviceInfo& device) {
  const auto backend = backend_named(json.at("backend").get<std::string>());
  if (!backend) throw Error("unknown back end " + json.at("backend").dump());
  device.backend = *backend;
  json.at("name").get_to(device.name);
  json.at("architecture").get_to(device.architecture);
  json.at("driver_version").get_to(device.driver_version);
  json.at("is_cpu").get_to(device.is_cpu);
  for (const Limit& limit : limits) device.*limit.member = count_from(json.at(limit.name));
  for (std::size_t axis = 0; axis < device.max_block.size(); ++axis) {
    device.max_block[axis] = count_from(json.at("max_block").at(axis));
    device.max_grid[axis] = count_from(json.at("max_grid").at(axis));
  }
}

}  // namespace warptune
