#pragma once

#include <span>
#include <string>
#include <vector>

#include "cache/cache_reader.hpp"

namespace warptune {

/// The tuned problems of one device in all caches, the nearest first. The first nearly always
/// serves, so they are sorted only as far as they are asked for.
class NearestProblems {
 public:
  NearestProblems(std::span<CacheReader> readers, const std::string& device,
                  const std::string& version, const std::string& problem);

  struct Problem {
    double distance;
    CacheReader* reader;
    /// Its folder's.
    const std::string* name;
  };
  [[nodiscard]] std::size_t size() const { return size_; }
  Problem at(std::size_t rank);

 private:
  void find_nearest(std::size_t count);

  std::vector<std::pair<CacheReader*, ProblemIndex::Neighbours>> caches_;
  std::size_t size_ = 0;
  std::vector<Problem> nearest_;
};

}  // namespace warptune
