#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace warptune {

/// A Problem as it was written, encoded.
using ProblemKey = std::span<const std::uint64_t>;

/// Remembers a value for each problem. find() takes no lock and writes no memory, and may run
/// beside anything. All else needs the caller's lock.
///
/// That is safe because nothing that find() can reach is changed or freed before the table is. So
/// that an application whose sizes never repeat does not grow without end, only the first problems
/// are kept like that. Later ones go to an overflow that needs the lock, and is emptied when full.
template <typename T>
class ProblemTable {
 public:
  static constexpr std::size_t most_kept = 16384;
  static constexpr std::size_t most_overflowing = 4096;

  ProblemTable() { grow(16); }

  [[nodiscard]] const T* find(ProblemKey key) const {
    const Slots& slots = *current_.load(std::memory_order_acquire);
    const std::uint64_t hash = hash_of(key);
    for (std::size_t i = hash;; ++i) {
      const Row* row = slots[i & (slots.size() - 1)].load(std::memory_order_acquire);
      if (row == nullptr) return nullptr;
      if (row->hash == hash && same_key(row->key, key)) return row->value.get();
    }
  }

  /// `make` gives a shared_ptr<const T>. With `keep`, find() will have it however full the table
  /// is.
  template <typename Make>
  std::shared_ptr<const T> find_or_make(ProblemKey key, bool keep, Make make) {
    if (const T* known = find(key)) return {std::shared_ptr<const T>(), known};
    const auto spilled = overflow_.find(key);
    if (spilled != overflow_.end() && !keep) return spilled->second;
    std::shared_ptr<const T> value = spilled != overflow_.end() ? spilled->second : make();
    if (keep || rows_.size() < most_kept) {
      insert({hash_of(key), {key.begin(), key.end()}, value});
    } else {
      if (overflow_.size() >= most_overflowing) overflow_.clear();
      overflow_.emplace(std::vector(key.begin(), key.end()), value);
    }
    return value;
  }

  /// Whether this was asked of the key a short while ago. It may forget, or be wrong by a
  /// collision.
  bool recurs(ProblemKey key) {
    constexpr std::size_t remembered = 4096;
    recent_.resize(remembered);
    const auto hash = static_cast<std::uint32_t>(hash_of(key));
    return std::exchange(recent_[hash % remembered], hash) == hash;
  }

 private:
  struct Row {
    std::uint64_t hash;
    std::vector<std::uint64_t> key;
    std::shared_ptr<const T> value;
  };
  /// A power of two, and at most half full.
  using Slots = std::vector<std::atomic<const Row*>>;

  struct KeyOrder {
    using is_transparent = void;
    bool operator()(ProblemKey a, ProblemKey b) const {
      return std::ranges::lexicographical_compare(a, b);
    }
  };

  // Sizes are often multiples of a large power of two, so the high bits are folded down.
  static std::uint64_t hash_of(ProblemKey key) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    std::uint64_t hash = 0;
    for (const std::uint64_t word : key) hash = (hash ^ (hash >> 32) ^ word) * golden_ratio;
    return ((hash ^ (hash >> 32)) * golden_ratio) >> 32;
  }

  // Word by word: memcmp's wide loads would stall on the stores that have just built the key.
  static bool same_key(ProblemKey a, ProblemKey b) {
    if (a.size() != b.size()) return false;
    for (std::size_t i = 0; i < a.size(); ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

  static void place(Slots& slots, const Row& row) {
    std::size_t i = row.hash;
    while (slots[i & (slots.size() - 1)].load(std::memory_order_relaxed) != nullptr) ++i;
    slots[i & (slots.size() - 1)].store(&row, std::memory_order_release);
  }

  void insert(Row row) {
    if (2 * (rows_.size() + 1) > generations_.back()->size()) grow(2 * generations_.back()->size());
    place(*generations_.back(), *rows_.emplace_back(std::make_unique<Row>(std::move(row))));
  }

  void grow(std::size_t size) {
    Slots& slots = *generations_.emplace_back(std::make_unique<Slots>(size));
    for (const auto& row : rows_) place(slots, *row);
    current_.store(&slots, std::memory_order_release);
  }

  std::atomic<const Slots*> current_ = nullptr;
  /// A reader may still be in an earlier one.
  std::vector<std::unique_ptr<Slots>> generations_;
  std::vector<std::unique_ptr<const Row>> rows_;
  std::map<std::vector<std::uint64_t>, std::shared_ptr<const T>, KeyOrder> overflow_;
  std::vector<std::uint32_t> recent_;
};

}  // namespace warptune
