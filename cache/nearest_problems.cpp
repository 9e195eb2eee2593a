#include "cache/nearest_problems.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace warptune {

NearestProblems::NearestProblems(std::span<CacheReader> readers, const std::string& device,
                                 const std::string& version, const std::string& problem) {
  for (CacheReader& reader : readers) {
    caches_.emplace_back(&reader, reader.problems(device, version).neighbours(problem));
    size_ += caches_.back().second.names.size();
  }
}

NearestProblems::Problem NearestProblems::at(std::size_t rank) {
  // Each step passes over all of them, so the steps grow.
  if (rank >= nearest_.size()) find_nearest(8 + 4 * rank);
  return nearest_[rank];
}

// A launch waits for this, and a list of thousands costs more to fill than to pass over.
void NearestProblems::find_nearest(std::size_t count) {
  // The order is total, so that every rank of a job chooses alike.
  const auto is_nearer = [](const Problem& a, const Problem& b) {
    return std::tie(a.distance, a.reader, *a.name) < std::tie(b.distance, b.reader, *b.name);
  };
  nearest_.clear();
  double farthest = HUGE_VAL;
  for (const auto& [reader, neighbours] : caches_) {
    for (std::size_t i = 0; i < neighbours.names.size(); ++i) {
      const double distance = neighbours.distance_to(i);
      if (distance > farthest) continue;
      nearest_.push_back({distance, reader, &neighbours.names[i]});
      std::ranges::push_heap(nearest_, is_nearer);
      if (nearest_.size() <= count) continue;
      std::ranges::pop_heap(nearest_, is_nearer);
      nearest_.pop_back();
      farthest = nearest_.front().distance;
    }
  }
  std::ranges::sort_heap(nearest_, is_nearer);
}

}  // namespace warptune
