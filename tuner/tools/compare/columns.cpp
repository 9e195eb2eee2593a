#include "tuner/tools/compare/columns.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <functional>

namespace warptune {
namespace {

// Two caches of one machine, from before and after a change, may each hold other devices too.
std::size_t sole_common_device(const ResultSource& source, const std::vector<ResultSource>& all) {
  std::vector<std::size_t> common;
  for (std::size_t i = 0; i < source.devices.size(); ++i) {
    const DeviceResults& device = source.devices[i];
    const auto holds_it = [&](const ResultSource& other) {
      return std::ranges::any_of(other.devices, [&](const DeviceResults& theirs) {
        return theirs.name == device.name && (theirs.identity.empty() || device.identity.empty() ||
                                              theirs.identity == device.identity);
      });
    };
    if (std::ranges::all_of(all, holds_it)) common.push_back(i);
  }
  if (common.size() == 1) return common[0];
  throw InputError(
      fmt::format("{} holds several devices: {}. Choose one with --device, or name its folder.",
                  source.argument, list_of(source.devices)));
}

std::string without_maker(std::string name) {
  for (const std::string_view word :
       {"NVIDIA ", "GeForce ", "Tesla ", "AMD ", "Radeon ", "Instinct "}) {
    if (name.starts_with(word) && name.size() > word.size()) name.erase(0, word.size());
  }
  return name;
}

}  // namespace

std::vector<DeviceResults> choose_columns(std::vector<ResultSource> sources) {
  if (sources.size() == 1) {
    if (sources[0].devices.size() > 1) return std::move(sources[0].devices);
    throw InputError(fmt::format(
        "{} holds one device, and a diff takes two or more. 'warptune report' shows one.",
        sources[0].argument));
  }
  std::vector<std::size_t> chosen;
  chosen.reserve(sources.size());
  for (const ResultSource& source : sources)
    chosen.push_back(source.devices.size() == 1 ? 0 : sole_common_device(source, sources));
  std::vector<DeviceResults> columns;
  for (std::size_t i = 0; i < sources.size(); ++i)
    columns.push_back(std::move(sources[i].devices[chosen[i]]));
  return columns;
}

std::vector<std::string> labels_of(const std::vector<DeviceResults>& columns) {
  const auto short_name = [](const DeviceResults& column) { return without_maker(column.name); };
  const auto last_part = [](const DeviceResults& column) {
    const fs::path path = fs::path(column.argument).lexically_normal();
    return (path.has_filename() ? path : path.parent_path()).filename().string();
  };
  const auto identity = [](const DeviceResults& column) { return column.identity; };
  const std::array<std::function<std::string(const DeviceResults&)>, 3> namings{
      short_name, last_part, identity};
  std::vector<std::string> labels;
  for (const DeviceResults& column : columns) {
    const auto* distinct = std::ranges::find_if(namings, [&](const auto& naming) {
      return !naming(column).empty() && std::ranges::count(columns, naming(column), naming) == 1;
    });
    std::string label = distinct != namings.end() ? (*distinct)(column) : short_name(column);
    if (distinct == namings.end() || std::ranges::count(labels, label) > 0)
      label += fmt::format(" #{}", labels.size() + 1);
    labels.push_back(std::move(label));
  }
  return labels;
}

}  // namespace warptune
