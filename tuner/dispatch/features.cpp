#include "tuner/dispatch/features.hpp"

#include <algorithm>

namespace warptune {

std::vector<Feature> features_of(const Region& region) {
  using Kind = Feature::Kind;
  // Pairs grow with the square of this.
  constexpr std::size_t most_paired = 5;
  std::vector<Feature> features;
  std::vector<std::size_t> sizes;
  for (std::size_t i = 0; i < region.dimensions.size(); ++i) {
    const Region::Dimension& dimension = region.dimensions[i];
    const auto differs = [&](const Shape& shape) { return !(shape[i] == dimension.values[0]); };
    if (!dimension.range && dimension.values.size() == 1 &&
        std::ranges::none_of(region.listed, differs))
      continue;
    features.push_back({Kind::product, {i}});
    if (!std::ranges::all_of(dimension.values, &Value::is_integer)) continue;
    features.push_back({Kind::alignment, {i}});
    sizes.push_back(i);
  }
  for (std::size_t second = 1; second < std::min(sizes.size(), most_paired); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      features.push_back({Kind::product, {sizes[first], sizes[second]}});
      features.push_back({Kind::ratio, {sizes[first], sizes[second]}});
    }
  }
  if (sizes.size() > 2) features.push_back({Kind::product, sizes});
  return features;
}

}  // namespace warptune
