#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace warptune {

/// Calls `work` with each index below `count`, on all cores.
void for_each_index(std::size_t count, const auto& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t index = 0; (index = next++) < count;) work(index);
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min<std::size_t>(count, std::thread::hardware_concurrency()))
    others.push_back(std::async(std::launch::async | std::launch::deferred, take_turns));
  take_turns();
  for (std::future<void>& other : others) other.get();
}

}  // namespace warptune
