#include "tuner/tools/record/proposal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "core/device/compile_options.hpp"
#include "core/expression/lexer.hpp"
#include "core/recording/kernel_name.hpp"
#include "core/support/text.hpp"
#include "tuner/tools/init/elements.hpp"

namespace warptune::recorded {
namespace {

using init::Tokens;
using init::TokenSpan;

bool has_part(const std::string& name, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts,
                             [&](const char* part) { return contains(lowercase(name), part); });
}

/// Whether a word of the name starts with one of `stems`, as in "a|b". So "tile" is in TILE_X,
/// kTileSize and NTILES, and not in QUANTILE.
bool has_word(const std::string& name, const std::string& stems) {
  const std::string words = std::regex_replace(name, std::regex("([a-z])([A-Z])"), "$1_$2");
  return std::regex_search(lowercase(words),
                           std::regex("(^|[^a-z])([a-z]|num|sub|max|min)?(" + stems + ")"));
}

bool sounds_like_problem(const std::string& name) {
  return has_part(name, {"radius", "iter", "max",  "min",    "bins",    "order",  "steps",
                         "seed",   "len",  "halo", "filter", "count",   "stride", "width",
                         "height", "rows", "cols", "dim",    "channel", "num"}) ||
         name.size() == 1;
}

bool sounds_like_tuning(const std::string& name, bool shapes_grid) {
  if (has_word(name, "max")) return false;
  if (has_word(name, "tile|block|thread|unroll|warps|stages|coarse|ilp|vec(tor)?_?width") ||
      init::is_among(lowercase(name), " bm bn bk tm tn wm wn bx by tpb wpt "))
    return true;
  // These words may as well size the problem, as in NUM_ITEMS and VECTOR_DIM.
  if (has_word(name, "vec|pad|chunk|items")) return shapes_grid || !sounds_like_problem(name);
  return shapes_grid && !sounds_like_problem(name);
}

std::vector<std::int64_t> with_first(std::int64_t first, std::vector<std::int64_t> values) {
  std::erase(values, first);
  values.insert(values.begin(), first);
  return values;
}

std::vector<std::int64_t> powers_of_two(std::int64_t least, std::int64_t most) {
  std::vector<std::int64_t> values;
  for (std::int64_t value = least; value <= most; value *= 2) values.push_back(value);
  return values;
}

class Proposer {
 public:
  Proposer(const KernelText& text, const Launch& launch, const std::vector<Call>& calls)
      : text_(text), launch_(launch), block_(launch.call.shape.block), calls_(calls) {}

  Proposal make(std::vector<std::string> options) {
    const std::vector<std::string> macros = take_option(options, {"-D", "--define-macro"});
    read_template_arguments();
    list_constants(macros);
    for (std::size_t axis = 0; axis < block_.size(); ++axis) choose_block(axis);
    for (Tunable& constant : constants_) choose_values(constant);
    propose_register_caps();
    spell_function();
    for (const std::string& macro : macros) {
      if (proposal_.find(macro.substr(0, macro.find('='))) == nullptr)
        options.push_back("-D" + macro);
    }
    proposal_.options = std::move(options);
    return std::move(proposal_);
  }

 private:
  void read_template_arguments() {
    const std::string name = name_of_symbol(launch_.call.symbol);
    if (!contains(name, "<")) return;
    const Tokens tokens = init::tokens_in(name.substr(name.find('<')));
    const auto& declared = text_.kernel.template_parameters;
    for (const TokenSpan argument : init::split_outside_brackets(init::enclosed(tokens, 0), ",")) {
      const std::size_t place = template_arguments_.size();
      template_arguments_.push_back(init::spelled(argument));
      const auto number = init::whole_number(template_arguments_.back());
      if (number && place < declared.size() && init::element_of(declared[place].type) &&
          is_identifier(declared[place].name) && !is_reserved_word(declared[place].name))
        constants_.push_back({declared[place].name, {*number}});
    }
  }

  [[nodiscard]] bool is_template_parameter(const std::string& name) const {
    return std::ranges::count(text_.kernel.template_parameters, name, &init::Declared::name) > 0;
  }

  Tunable* constant_named(const std::string& name) {
    const auto known = std::ranges::find(constants_, name, &Tunable::name);
    return known == constants_.end() ? nullptr : &*known;
  }

  void list_constants(const std::vector<std::string>& macros) {
    for (const std::string& macro : macros) {
      const std::vector<std::string> parts = split(macro, '=');
      const auto number = parts.size() == 2 ? init::whole_number(parts[1]) : std::nullopt;
      if (number && text_.mentions(parts[0]) && constant_named(parts[0]) == nullptr)
        constants_.push_back({parts[0], {*number}});
    }
    const init::Outline& outline = text_.outline;
    for (const init::Parameter& parameter : outline.parameters) {
      const std::string& name = parameter.name;
      if (is_template_parameter(name) || constant_named(name) != nullptr ||
          !text_.sources.contains_word(name))
        continue;
      const auto axis = std::ranges::find(outline.block, name) - outline.block.begin();
      // A macro that names the block, and that the source leaves to its build.
      const bool is_undefined = !parameter.replaces && !text_.found.numbers.contains(name);
      const auto number =
          is_undefined && axis < std::ssize(outline.block)
              ? std::optional(static_cast<std::int64_t>(block_.at(axis)))
              : init::whole_number(parameter.usual.empty() ? parameter.values[0] : parameter.usual);
      if (number) constants_.push_back({name, {*number}, parameter.replaces});
    }
  }

  // The constant that the host most likely launches with, and that the block must then follow.
  Tunable* constant_of_axis(std::size_t axis) {
    const auto size = static_cast<std::int64_t>(block_[axis]);
    const std::vector<std::string>& named = text_.outline.block;
    Tunable* stated = axis < named.size() ? constant_named(named[axis]) : nullptr;
    if (stated != nullptr && stated->values[0] == size) return stated;
    Tunable* found = nullptr;
    for (Tunable& constant : constants_) {
      const bool suits = has_word(constant.name, "block|thread|tpb") ||
                         (has_word(constant.name, "tile") && !text_.reads("blockDim", axis));
      if (!suits || size == 1 || constant.values[0] != size ||
          has_part(constant.name, {"per_thread"}))
        continue;
      if (found == nullptr || lowercase(constant.name).back() == "xyz"[axis]) found = &constant;
    }
    return found;
  }

  [[nodiscard]] bool may_vary(std::size_t axis) const {
    const bool uses_groups = text_.mentions("this_grid") || text_.mentions("this_thread_block");
    if (!text_.reads("blockDim", axis) && !(uses_groups && block_[axis] > 1)) return false;
    if (block_[axis] == 1 && !text_.reads("threadIdx", axis)) return false;
    // What the application holds fixed while it varies another axis is likely to be required.
    bool varies = false;
    bool others_vary = false;
    for (const Call& call : calls_) {
      if (!call.has_kernel_of(launch_.call)) continue;
      varies |= call.shape.block[axis] != block_[axis];
      others_vary |= call.shape.block != block_;
    }
    const bool is_warp = axis == 0 && block_[0] == 32 && text_.reads("threadIdx", 1) &&
                         contains(init::spelled(text_.reached), "__shfl");
    return varies || !(others_vary || is_warp);
  }

  void choose_block(std::size_t axis) {
    const auto size = static_cast<std::int64_t>(block_[axis]);
    const bool is_flat = block_[1] * block_[2] == 1 && !text_.reads("threadIdx", 1);
    const std::int64_t most = init::whole_number(text_.kernel.most_threads).value_or(1024);
    const std::vector<std::int64_t> sizes = is_flat     ? powers_of_two(32, std::min(most, 1024L))
                                            : axis == 0 ? powers_of_two(8, 128)
                                                        : powers_of_two(1, axis == 1 ? 32 : 8);
    std::string& name = proposal_.block.at(axis);
    if (const Tunable* constant = constant_of_axis(axis)) {
      name = constant->name;
      if (proposal_.find(name) != nullptr) return;
      proposal_.tunables.push_back(
          {name, with_first(size, sizes), constant->replaces, "GUESS: the block has this size"});
    } else if (may_vary(axis)) {
      name = text_.unused(is_flat ? "block_size" : fmt::format("block_{}", "xyz"[axis]));
      proposal_.tunables.push_back(
          {name, with_first(size, sizes), false, "GUESS: other blocks work too"});
    } else {
      name = std::to_string(size);
    }
  }

  void choose_values(Tunable& constant) {
    const std::string& name = constant.name;
    if (proposal_.find(name) != nullptr) return;
    const std::int64_t value = constant.values[0];
    const bool shapes_grid = init::has_token(text_.factors_of_block_index(0, false), name) ||
                             init::has_token(text_.factors_of_block_index(1, false), name);
    if (!sounds_like_tuning(name, shapes_grid) || value < 0)
      return proposal_.left_alone.push_back(constant);

    std::vector<std::int64_t> values;
    if (value <= 1 && text_.found.words_in_conditions.contains(name)) {
      values = {0, 1};
    } else if (has_word(name, "pad") || value == 0) {
      values = {0, 1, 2, 4};
    } else {
      for (const std::int64_t quarters : {1, 2, 8, 16}) {
        if (value * quarters % 4 == 0) values.push_back(value * quarters / 4);
      }
    }
    proposal_.tunables.push_back({name, with_first(value, values), constant.replaces,
                                  "GUESS: this only changes how the work is divided"});
  }

  // At each of these, more warps fit a multiprocessor than just above it.
  void propose_register_caps() {
    std::vector<std::int64_t> caps{0};
    for (const std::int64_t cap : {168, 128, 96, 80, 64, 48, 40, 32}) {
      if (caps.size() < 4 && cap < static_cast<std::int64_t>(launch_.registers))
        caps.push_back(cap);
    }
    if (caps.size() == 1) caps.push_back(32);
    proposal_.register_cap = text_.unused("register_cap");
    proposal_.tunables.push_back(
        {proposal_.register_cap, caps, false,
         fmt::format("0 is none; the application's kernel has {} registers", launch_.registers)});
  }

  void spell_function() {
    const auto& declared = text_.kernel.template_parameters;
    for (std::size_t i = 0; i < std::min(declared.size(), template_arguments_.size()); ++i) {
      if (proposal_.find(declared[i].name) != nullptr) template_arguments_[i] = declared[i].name;
    }
    std::erase_if(proposal_.left_alone,
                  [&](const Tunable& constant) { return is_template_parameter(constant.name); });
    proposal_.function = text_.kernel.name;
    if (!template_arguments_.empty())
      proposal_.function += "<" + join(template_arguments_, ", ") + ">";
  }

  const KernelText& text_;
  const Launch& launch_;
  const Dim3& block_;
  const std::vector<Call>& calls_;
  std::vector<std::string> template_arguments_;
  /// Each with its recorded value.
  std::vector<Tunable> constants_;
  Proposal proposal_;
};

}  // namespace

const Tunable* Proposal::find(const std::string& name) const {
  const auto known = std::ranges::find(tunables, name, &Tunable::name);
  return known == tunables.end() ? nullptr : &*known;
}

Proposal propose(const KernelText& text, const Launch& launch, const std::vector<Call>& calls,
                 std::vector<std::string> options) {
  return Proposer(text, launch, calls).make(std::move(options));
}

}  // namespace warptune::recorded
