#include "tuner/tools/compare/dispatcher_comparison.hpp"

#include <algorithm>
#include <map>

namespace warptune {

std::string DispatcherComparison::title() const {
  return leader().run_identity.space + " for " + leader().region.describe();
}

std::vector<DispatcherComparison::Pair> DispatcherComparison::pairs_of(std::size_t column) const {
  const auto& [own, own_map] = columns[column];
  if (own == nullptr || column == first) return {};
  std::map<std::string, const MapPoint*> points;
  for (const MapPoint& point : own_map) points[own->region.problem_of(point.shape).key()] = &point;
  std::vector<Pair> pairs;
  for (const MapPoint& theirs : columns[first].map) {
    const auto ours = points.find(leader().region.problem_of(theirs.shape).key());
    if (ours == points.end()) continue;
    pairs.push_back({theirs.shape, &leader().variants[theirs.variant].config,
                     &own->variants[ours->second->variant].config,
                     theirs.time_ms / ours->second->time_ms});
  }
  return pairs;
}

// Ranges may follow the device, so each device's newest dispatcher for a space goes with the
// others'.
std::vector<DispatcherComparison> compare_dispatchers(const std::vector<DeviceResults>& devices) {
  std::vector<DispatcherComparison> comparisons;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    for (const Dispatcher& dispatcher : devices[i].dispatchers) {
      const auto is_open = [&](const DispatcherComparison& one) {
        return one.columns[i].dispatcher == nullptr &&
               one.leader().run_identity.space == dispatcher.run_identity.space;
      };
      auto match = std::ranges::find_if(comparisons, [&](const DispatcherComparison& one) {
        return is_open(one) && one.leader().region.describe() == dispatcher.region.describe();
      });
      if (match == comparisons.end()) match = std::ranges::find_if(comparisons, is_open);
      if (match == comparisons.end())
        match = comparisons.insert(match,
                                   {std::vector<DispatcherComparison::Column>(devices.size()), i});
      match->columns[i] = {&dispatcher, load_map(dispatcher)};
    }
  }
  return comparisons;
}

}  // namespace warptune
