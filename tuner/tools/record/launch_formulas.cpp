#include "tuner/tools/record/launch_formulas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "core/device/launch_shape.hpp"
#include "core/support/text.hpp"

namespace warptune::recorded {
namespace {

constexpr std::size_t most_terms = 10;

// Many formulas fit by chance. The one with the highest sum of these is taken, unless that is below
// 0.
constexpr int for_term_of_kernel = 4;
constexpr int for_other_term = -3;
constexpr int for_bare_number = -2;
constexpr int for_second_dimension = -1;
constexpr int for_name_of_axis = 1;

/// A product, as it is written and as it comes out for each of the launches.
struct Product {
  std::vector<std::string> factors;
  std::vector<Integer> values;
  int score = 0;

  [[nodiscard]] Product times(const Product& other) const {
    Product both = *this;
    both.factors.insert(both.factors.end(), other.factors.begin(), other.factors.end());
    for (std::size_t i = 0; i < values.size(); ++i) both.values[i] *= other.values[i];
    both.score += other.score;
    return both;
  }
  [[nodiscard]] std::string text() const { return factors.empty() ? "1" : join(factors, " * "); }
};

std::string divided(const std::string& size, const Product& divisor) {
  return divisor.factors.empty() ? size : fmt::format("ceil_div({}, {})", size, divisor.text());
}

// Such as width, nx, size_x or imageW for the first.
bool names_axis(const std::string& written, std::size_t axis) {
  constexpr std::array words{"width cols columns", "height rows", "depth batch"};
  constexpr std::array letters{"wxn", "hym", "dz"};
  const std::string name = lowercase(written);
  const bool ends_in_letter =
      name.size() <= 2 || name[name.size() - 2] == '_' || written.back() != name.back();
  return (ends_in_letter && contains(letters.at(axis), name.substr(name.size() - 1))) ||
         std::ranges::any_of(split(words.at(axis), ' '),
                             [&](const std::string& word) { return contains(name, word); });
}

/// Looks for `ceil_div(size, divisor)` on one axis, where the size is made of the kernel's integers
/// and the divisor of the block and the tuned constants.
class AxisFit {
 public:
  /// The launch itself is the first of `calls`.
  AxisFit(const KernelText& text, const Proposal& proposal, const Plan& plan,
          std::vector<const Call*> calls, std::size_t axis)
      : plan_(plan), calls_(std::move(calls)), axis_(axis) {
    // What multiplies blockIdx in the kernel is what the host has divided by.
    const init::Tokens near = text.factors_of_block_index(axis, true);
    const std::string code = init::spelled(near);
    const bool uses_grid_group = !text.reads("blockIdx", axis) && text.mentions("this_grid");
    const auto add = [&](Product term, bool is_near) {
      term.score = is_near ? for_term_of_kernel : for_other_term;
      if (terms_.size() < most_terms) terms_.push_back(std::move(term));
    };
    for (std::size_t side = 0; side < proposal.block.size(); ++side) {
      const std::string& name = proposal.block[side];
      if (name == "1" || std::ranges::count(std::span(proposal.block).first(side), name) > 0)
        continue;
      add(product(name, [&](const Call& call) { return call.shape.block[side]; }),
          contains(code, fmt::format("blockDim.{}", "xyz"[side])) || uses_grid_group ||
              (is_identifier(name) && init::has_token(near, name)));
    }
    for (const Tunable& tunable : proposal.tunables) {
      if (tunable.values[0] < 1 || std::ranges::count(proposal.block, tunable.name) > 0) continue;
      add(product(tunable.name, [&](const Call&) { return tunable.values[0]; }),
          reaches(text, near, tunable.name));
    }
  }

  /// The terms that the kernel multiplies blockIdx by.
  [[nodiscard]] Product likely_divisor() const {
    Product divisor = number(1);
    for (const Product& term : terms_) {
      if (term.score > 0) divisor = divisor.times(term);
    }
    return divisor;
  }

  [[nodiscard]] std::optional<std::string> formula() const {
    std::optional<std::string> best;
    int best_score = -1;
    const std::vector<Product> all_divisors = divisors();
    for (const Product& size : sizes()) {
      for (const Product& divisor : all_divisors) {
        if (size.score + divisor.score <= best_score || !fits(size, divisor)) continue;
        best = divided(size.text(), divisor);
        best_score = size.score + divisor.score;
      }
    }
    return best;
  }

 private:
  // Directly, or through a constant that is computed from it.
  static bool reaches(const KernelText& text, const init::Tokens& factors,
                      const std::string& name) {
    init::KernelDeclaration part;
    part.body = factors;
    return init::has_token(text.found.reached_from(part), name);
  }

  Product product(const std::string& name, const auto& value_in) const {
    Product term{{name}, {}};
    for (const Call* call : calls_) term.values.push_back(value_in(*call));
    return term;
  }

  [[nodiscard]] Product number(int value) const {
    Product term = product(std::to_string(value), [&](const Call&) { return value; });
    term.score = value == 1 ? 0 : for_bare_number;
    if (value == 1) term.factors.clear();
    return term;
  }

  [[nodiscard]] std::vector<Product> sizes() const {
    std::vector<Product> singles;
    for (const Dimension& dimension : plan_.dimensions) {
      Product size = product(dimension.name, [&](const Call& call) { return dimension.in(call); });
      size.score = names_axis(dimension.name, axis_) ? for_name_of_axis : 0;
      if (std::ranges::all_of(size.values,
                              [](Integer value) { return value > 0 && value < Integer{1} << 48; }))
        singles.push_back(std::move(size));
    }
    std::vector<Product> all = singles;
    for (std::size_t a = 0; a < singles.size(); ++a) {
      for (std::size_t b = a + 1; b < singles.size(); ++b) {
        all.push_back(singles[a].times(singles[b]));
        all.back().score = for_second_dimension;
      }
      if (singles[a].values[0] >= 8) all.push_back(singles[a].times(number(32)));  // A warp each.
    }
    return all;
  }

  [[nodiscard]] std::vector<Product> divisors() const {
    std::vector<Product> all;
    for (unsigned chosen = 0; chosen < 1U << terms_.size(); ++chosen) {
      if (std::popcount(chosen) > 3) continue;
      Product divisor = number(1);
      for (std::size_t i = 0; i < terms_.size(); ++i) {
        if ((chosen >> i & 1U) != 0) divisor = divisor.times(terms_[i]);
      }
      for (const int factor : {1, 2, 4, 8, 16, 32}) all.push_back(divisor.times(number(factor)));
    }
    return all;
  }

  [[nodiscard]] bool fits(const Product& size, const Product& divisor) const {
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if ((size.values[i] + divisor.values[i] - 1) / divisor.values[i] !=
          calls_[i]->shape.grid[axis_])
        return false;
    }
    return true;
  }

  const Plan& plan_;
  std::vector<const Call*> calls_;
  std::size_t axis_;
  /// Those that the kernel shows score above 0.
  std::vector<Product> terms_;
};

class LaunchInference {
 public:
  LaunchInference(const KernelText& text, const Proposal& proposal, const Plan& plan,
                  const std::vector<Call>& calls, SpaceTemplate& space)
      : text_(text), proposal_(proposal), plan_(plan), own_(plan.launch->call), space_(space) {
    for (const Call& call : calls) {
      if (call.has_kernel_of(own_) && call.shape != own_.shape) calls_.push_back(&call);
    }
  }

  LaunchFormulas make() {
    const auto free_grid = name_of_free_grid(text_, *plan_.launch);
    const Dim3& grid = own_.shape.grid;
    const std::size_t axes = grid[2] > 1 ? 3 : grid[1] > 1 || text_.reads("blockIdx", 1) ? 2 : 1;
    formulas_.grid_basis = calls_.size() > 1
                               ? fmt::format("it fits all {} shapes that were seen", calls_.size())
                               : "it fits the one shape that was seen";
    for (std::size_t axis = 0; axis < axes; ++axis)
      formulas_.grid.push_back(infer_axis(axis, axis == 0 ? free_grid : std::nullopt));
    if (own_.shape.shared_bytes > 0) infer_shared_bytes();
    return std::move(formulas_);
  }

 private:
  std::string infer_axis(std::size_t axis, const std::optional<std::string>& free_grid) {
    const AxisFit alone(text_, proposal_, plan_, {&own_}, axis);
    auto formula = AxisFit(text_, proposal_, plan_, calls_, axis).formula();
    if (!formula && calls_.size() > 1) {
      formula = alone.formula();
      formulas_.grid_basis = "it fits this launch, but not all others that were seen";
    }
    const std::uint64_t blocks = own_.shape.grid[axis];
    if (free_grid) {
      formulas_.blocks = *free_grid;
      formulas_.recorded_blocks = formula ? "2147483647" : space_.value(std::to_string(blocks));
      if (formula) return fmt::format("min({}, {})", *formula, *free_grid);
      formulas_.grid_basis = "the kernel strides over its grid, so any number of blocks will do";
      return *free_grid;
    }
    if (formula) return *formula;
    const Product divisor = alone.likely_divisor();
    if (!divisor.factors.empty()) {
      formulas_.grid_basis = "no argument explains it, so it covers as much as the recorded one";
    } else if (blocks > 1) {
      formulas_.grid_basis = "no formula was found, so write one if it should follow the block";
    }
    return divided(space_.size(blocks * static_cast<std::uint64_t>(divisor.values[0])), divisor);
  }

  // Where the application itself varies one axis at this size, two of its launches give the line.
  bool infer_line(std::size_t axis) {
    std::vector<const Call*> alike;
    for (const Call* call : calls_) {
      Dim3 block = call->shape.block;
      block[axis] = own_.shape.block[axis];
      if (block == own_.shape.block &&
          std::ranges::all_of(plan_.dimensions,
                              [&](const Dimension& one) { return one.in(*call) == one.in(own_); }))
        alike.push_back(call);
    }
    const auto size = [&](const Call* call) { return Integer{call->shape.block[axis]}; };
    const auto bytes = [](const Call* call) { return Integer{call->shape.shared_bytes}; };
    if (alike.size() < 2 || size(alike[1]) == size(&own_) ||
        proposal_.find(proposal_.block[axis]) == nullptr)
      return false;
    const Integer slope = (bytes(alike[1]) - bytes(&own_)) / (size(alike[1]) - size(&own_));
    const Integer base = bytes(&own_) - slope * size(&own_);
    if (slope < 0 || base < 0 || !std::ranges::all_of(alike, [&](const Call* call) {
          return bytes(call) == base + slope * size(call);
        }))
      return false;
    std::vector<std::string> terms;
    if (base > 0) terms.push_back(space_.size(static_cast<std::uint64_t>(base)));
    if (slope > 0)
      terms.push_back(space_.size(static_cast<std::uint64_t>(slope)) + " * " +
                      proposal_.block[axis]);
    formulas_.shared_bytes = join(terms, " + ");
    formulas_.shared_basis = "it fits all launches of this size";
    return true;
  }

  // A kernel that overruns its shared memory by a little may still pass. So this errs upwards: it
  // is enough for any size that grows no faster than each of the tuned values.
  void infer_shared_bytes() {
    if (infer_line(0) || infer_line(1) || infer_line(2)) return;
    std::string scaled = space_.size(own_.shape.shared_bytes);
    std::int64_t recorded = 1;
    for (const Tunable& tunable : proposal_.tunables) {
      const std::int64_t value = tunable.values[0];
      if (value < 1 || text_.found.words_in_conditions.contains(tunable.name)) continue;
      const auto axes =
          std::max<std::ptrdiff_t>(std::ranges::count(proposal_.block, tunable.name), 1);
      for (std::ptrdiff_t i = 0; i < axes; ++i) {
        scaled += fmt::format(" * max({}, {})", tunable.name, value);
        recorded *= value;
      }
    }
    formulas_.shared_bytes =
        recorded > 1 ? fmt::format("ceil_div({}, {})", scaled, recorded) : scaled;
    formulas_.shared_basis = "it grows with the tuned values, and never shrinks";
  }

  const KernelText& text_;
  const Proposal& proposal_;
  const Plan& plan_;
  const Call& own_;
  SpaceTemplate& space_;
  std::vector<const Call*> calls_{&own_};
  LaunchFormulas formulas_;
};

}  // namespace

std::optional<std::string> name_of_free_grid(const KernelText& text, const Launch& launch) {
  const Dim3& grid = launch.call.shape.grid;
  const bool has_loop = text.mentions("for") || text.mentions("while");
  if (!has_loop || grid[0] != volume(grid) || volume(launch.cluster) > 1 ||
      !(text.reads("gridDim", 0) || text.mentions("this_grid")))
    return std::nullopt;
  return text.unused("grid_blocks");
}

LaunchFormulas infer_launch(const KernelText& text, const Proposal& proposal, const Plan& plan,
                            const std::vector<Call>& calls, SpaceTemplate& space) {
  return LaunchInference(text, proposal, plan, calls, space).make();
}

}  // namespace warptune::recorded
