#pragma once

#include "cache/dispatcher.hpp"
#include "tuner/tools/compare/sources.hpp"

namespace warptune {

/// The dispatchers of one space and region on several devices.
struct DispatcherComparison {
  struct Column {
    /// Null where this device has none.
    const Dispatcher* dispatcher = nullptr;
    std::vector<MapPoint> map{};
  };
  /// A shape at which two devices have both timed their choice.
  struct Pair {
    Shape shape;
    const Settings* first_config;
    const Settings* config;
    /// Of this device, over the first one's.
    double speed;

    [[nodiscard]] bool differs() const { return first_config->key() != config->key(); }
  };

  [[nodiscard]] const Dispatcher& leader() const { return *columns[first].dispatcher; }
  [[nodiscard]] std::string title() const;
  /// Of this column with the first that has a dispatcher.
  [[nodiscard]] std::vector<Pair> pairs_of(std::size_t column) const;

  std::vector<Column> columns;
  std::size_t first = 0;
};

/// They point into the devices.
std::vector<DispatcherComparison> compare_dispatchers(const std::vector<DeviceResults>& devices);

}  // namespace warptune
