#include "cache/nearest_problems.hpp"

#include <algorithm>
#include <tuple>

namespace warptune {
namespace {

// The order is total, so that every rank of a job chooses alike.
bool is_further(const NearestProblems::Problem& a, const NearestProblems::Problem& b) {
  return std::tie(a.distance, a.reader, *a.name) > std::tie(b.distance, b.reader, *b.name);
}

}  // namespace

NearestProblems::NearestProblems(std::span<CacheReader> readers, const std::string& device,
                                 const std::string& version, const std::string& problem) {
  for (CacheReader& reader : readers) {
    const auto neighbours = reader.problems(device, version).neighbours(problem);
    problems_.reserve(problems_.size() + neighbours.size());
    for (const auto& [distance, name] : neighbours) problems_.push_back({distance, &reader, name});
  }
  std::ranges::make_heap(problems_, is_further);
  unsorted_ = problems_.size();
}

NearestProblems::Problem NearestProblems::at(std::size_t rank) {
  const std::size_t position = problems_.size() - 1 - rank;
  while (unsorted_ > position)
    std::ranges::pop_heap(std::span(problems_).first(unsorted_--), is_further);
  return problems_[position];
}

}  // namespace warptune
