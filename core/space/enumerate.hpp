#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <vector>

#include "core/expression/staged_program.hpp"
#include "core/space/instance.hpp"

namespace warptune {

/// Parameters by their place in the space, from the outermost loop of a walk to the innermost.
struct ParameterGroup {
  std::vector<std::size_t> parameters;
};

/// Walks the configurations that the constraints allow, in memory that does not grow with them.
/// Each constraint is tested as soon as its parameters are bound, which skips whole subtrees.
class Enumerator {
 public:
  /// Each parameter's values are tried from `origin` on, round to the one before it. The last
  /// parameter changes fastest.
  explicit Enumerator(const Instance& instance, const Point& origin = {});
  /// Walks these parameters alone, under the constraints that need no other. Its points have one
  /// index for each of them.
  Enumerator(const Instance& instance, const ParameterGroup& group);

  /// Moves to the next configuration. False when there is none, or after `most_steps` values
  /// have been tried in all.
  bool next(std::uint64_t most_steps = UINT64_MAX);
  /// Starts again, at far less cost than a new enumerator.
  void restart(const Point& origin);

  struct Estimate {
    double configurations;
    double steps;
  };
  /// What a whole walk would come to, judged by one random path. The mean of many tends to the
  /// truth. `below` draws a number below its argument. It ends the present walk.
  Estimate estimate(const std::function<std::uint32_t(std::uint32_t)>& below);

  [[nodiscard]] const Point& point() const { return point_; }
  [[nodiscard]] const Bindings& bindings();
  [[nodiscard]] bool finished() const { return finished_; }
  /// How many times a parameter has been given a value.
  [[nodiscard]] std::uint64_t steps() const { return steps_; }

 private:
  struct Test {
    const Expression* constraint;
    StagedProgram::Output output;
  };
  /// Level n tests what needs n parameters, and then chooses the next one's value.
  struct Level {
    std::vector<Test> tests;
    std::uint32_t size = 0;
    std::uint32_t origin = 0;
    std::uint32_t tried = 0;
  };
  static constexpr std::size_t no_error = SIZE_MAX;

  bool passes(std::size_t bound);
  bool holds_exactly(const Expression& constraint, std::size_t bound);

  std::vector<StagedProgram::Input> inputs_;
  StagedProgram program_;
  Point point_;
  Bindings bindings_;
  std::vector<Level> levels_;
  std::exception_ptr deferred_error_;
  std::size_t error_level_ = no_error;
  std::size_t bound_ = 0;
  std::uint64_t steps_ = 0;
  bool reported_ = false;
  bool finished_ = false;
};

/// Splits the parameters so that no constraint spans two groups. The space is their product.
/// Each is in the order that is quickest to walk, as far as that can be told beforehand.
std::vector<ParameterGroup> independent_groups(const Instance& instance);

struct ConfigurationCount {
  /// Unset where counting would take too long, or the number needs over 64 bits.
  std::optional<std::uint64_t> exact;
  double estimate = 0;
};
/// Counts for at most about `most_seconds`, and does not begin on what would plainly take longer.
ConfigurationCount count_configurations(const Instance& instance, double most_seconds);
/// However long it takes. Throws InputError for 2**64 or more.
std::uint64_t count_configurations(const Instance& instance);

/// The places of the parameters that these expressions use, in rising order.
std::vector<std::size_t> parameters_used_by(const std::vector<Expression>& expressions,
                                            const Space& space);
/// Those that decide whether a configuration fits the device: see Instance::why_unfit().
std::vector<Expression> launch_expressions(const Space& space);

/// The first configuration from the written default on that is allowed and fits, if one is found.
std::optional<Settings> stand_in_for_default(const Instance& instance);

/// The written default. Where this problem or device rules it out, the first configuration from
/// it on that is allowed and fits, or where that is too far, any. Throws InputError where none is
/// found, or where the default breaks a constraint on the parameters alone and so could never run.
Settings default_config(const Instance& instance);

}  // namespace warptune
