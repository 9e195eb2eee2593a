#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace warptune {

/// Appends the item, unless the list has it.
template <typename T>
void add_once(std::vector<T>& list, const std::type_identity_t<T>& item) {
  if (std::ranges::find(list, item) == list.end()) list.push_back(item);
}

}  // namespace warptune
