#pragma once

#include "tuner/tools/compare/columns.hpp"
#include "tuner/tools/compare/effects.hpp"

namespace warptune {

/// One configuration on one device, against that device's winner.
struct RelativeSpeed {
  /// Null where it was not measured there.
  const Record* record = nullptr;
  /// The winner's time over this one's. Nothing where it was not measured, or failed.
  std::optional<double> share;
  bool within_noise = false;
};

/// One column of a comparison.
struct Side {
  /// Null where the device has no results for this space and problem.
  const ResultSet* set = nullptr;
  /// Null also where none of them is valid.
  const Record* best = nullptr;
  std::size_t valid = 0;
  RelativeSpeed by_default;
  /// The baseline's best time over this one's. Nothing where the two cannot be compared.
  std::optional<double> speed;
  bool speed_within_noise = false;
  /// In the order of the set's parameters.
  std::vector<Effect> effects;

  /// Null where there is no winner, or the set lacks the parameter.
  [[nodiscard]] const Effect* effect_of(const std::string& parameter) const;
  [[nodiscard]] Value::List best_values_of(const std::string& parameter) const;
};

struct ParameterChange {
  std::string name;
  /// Some device has a choice for it, or two devices have different values.
  bool varies = false;
  bool winners_differ = false;
  /// Some device has tried all of another's best values, and none of them is among its own.
  bool best_values_moved = false;
};

/// The configuration with the highest harmonic mean of its shares.
struct Portable {
  Settings config;
  /// For each column.
  std::vector<RelativeSpeed> relative_speeds;
  double mean_share = 0;
  /// The configurations that are valid on every device that has a winner.
  std::size_t candidates = 0;
};

/// One space and problem across the columns of a diff. Points into them.
struct Comparison {
  const ResultSet* leader = nullptr;
  std::vector<Side> sides;
  /// The first column that has a winner, to which speeds refer.
  std::size_t baseline = 0;
  std::vector<ParameterChange> parameters;
  /// [i][j] is column i's winner on column j.
  std::vector<std::vector<RelativeSpeed>> transfer;
  std::optional<Portable> portable;
  /// What else differs between the columns, such as the kernel's source.
  std::vector<std::string> notes;

  [[nodiscard]] std::size_t sides_with_results() const;
};

Comparison compare(const AlignedSets& aligned, const std::vector<std::string>& labels);

/// A line for each later column that is slower than the first by more than `allowed`, a share,
/// or that has no winner for the same work. Throws InputError where the first has none at
/// all.
std::vector<std::string> regressions(const std::vector<Comparison>& comparisons,
                                     const std::vector<std::string>& labels, double allowed);

}  // namespace warptune
