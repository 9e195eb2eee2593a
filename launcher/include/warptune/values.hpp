#pragma once

#include <warptune/argument.hpp>

#include <array>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace warptune {

namespace detail {
struct ChoiceState;
}

/// The size of the job, by the names in the space's `problem` section: {{"rows", m}, {"n", n}}.
/// Up to eight numbers with names of up to 16 characters take no allocation.
class Problem {
 public:
  /// Refers to its texts until a Problem has copied them.
  class Item {
   public:
    /// `value` is a number, a boolean or a text.
    template <typename T>
    Item(std::string_view name, const T& value) : name_(name), is_text_(!detail::is_number<T>) {
      if constexpr (detail::is_number<T>) {
        number_ = detail::Number(value);
      } else {
        text_ = value;
      }
    }

   private:
    friend class Problem;
    std::string_view name_;
    bool is_text_;
    std::string_view text_;
    detail::Number number_;
  };

  Problem(std::initializer_list<Item> items = {}) {
    for (const Item& item : items) add(item);
  }

  Problem(const Problem& other) { *this = other; }
  Problem& operator=(const Problem& other);

  // Inline, so that a name that is a literal is encoded while compiling.
  void add(const Item& item) {
    const std::size_t size = item.name_.size();
    if (item.is_text_ || size > 16 || local_size_ + 4 > local_.size() || !spilled_.empty()) {
      return add_any(item);
    }
    std::array<std::uint64_t, 2> name{};
    item.name_.copy(reinterpret_cast<char*>(name.data()), size);
    std::uint64_t* words = local_.data() + local_size_;
    *words++ = heading(static_cast<std::uint8_t>(item.number_.kind), size, sizeof *words);
    if (size > 0) *words++ = name[0];
    if (size > 8) *words++ = name[1];
    *words++ = item.number_.bits;
    local_size_ = static_cast<std::size_t>(words - local_.data());
  }

 private:
  friend struct detail::Access;
  static constexpr std::uint64_t heading(std::uint8_t kind, std::uint64_t name_size,
                                         std::uint64_t value_size) {
    return kind | name_size << 8 | value_size << 32;
  }
  void add_any(Item item);

  /// The items, encoded: in `local_` while they fit, and then in `spilled_`. Clearing the unused
  /// words would cost a launch more than all else here.
  std::array<std::uint64_t, 32> local_;
  std::size_t local_size_ = 0;
  std::vector<std::uint64_t> spilled_;
};

enum class Match : std::uint8_t {
  exact,
  nearest_problem,
  similar_device,
  default_config,
  forced,
  dispatched
};

/// The configuration that runs for a problem, and why. Cheap to copy.
class Choice {
 public:
  [[nodiscard]] Match match() const;
  [[nodiscard]] const std::string& reason() const;
  /// "block_size=128 layout=padded".
  [[nodiscard]] std::string describe() const;

  // The value of a parameter, or of the problem. Each throws InputError for an unknown name or a
  // value of another kind.
  [[nodiscard]] std::int64_t integer(std::string_view parameter) const;
  [[nodiscard]] double real(std::string_view parameter) const;
  [[nodiscard]] std::string text(std::string_view parameter) const;

  // The launch that the space computes, for `kernel<<<c.grid<dim3>(), c.block<dim3>()>>>`. Each
  // throws InputError for a host loop's space.
  template <typename Extent = std::array<unsigned, 3>>
  [[nodiscard]] Extent grid() const {
    const auto [x, y, z] = extent(true);
    return Extent{x, y, z};
  }
  template <typename Extent = std::array<unsigned, 3>>
  [[nodiscard]] Extent block() const {
    const auto [x, y, z] = extent(false);
    return Extent{x, y, z};
  }
  [[nodiscard]] std::size_t shared_bytes() const;

 private:
  friend struct detail::Access;
  explicit Choice(std::shared_ptr<const detail::ChoiceState> state) : state_(std::move(state)) {}
  [[nodiscard]] std::array<unsigned, 3> extent(bool of_grid) const;

  std::shared_ptr<const detail::ChoiceState> state_;
};

}  // namespace warptune
