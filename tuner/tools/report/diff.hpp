#pragma once

#include "core/support/json.hpp"
#include "tuner/tools/compare/comparison.hpp"
#include "tuner/tools/report/dispatcher_diff.hpp"

namespace warptune {

/// All that `diff` and `report` show. The comparisons point into the columns.
struct Diff {
  explicit Diff(std::vector<DeviceResults> devices);
  Diff(const Diff&) = delete;
  Diff& operator=(const Diff&) = delete;

  std::vector<DeviceResults> columns;
  std::vector<std::string> labels;
  std::vector<Comparison> comparisons;
  std::vector<DispatcherComparison> dispatchers;
};

/// How the devices differ.
Section devices_section(const Diff& diff);
Section comparison_section(const Comparison& comparison, const std::vector<std::string>& labels);
/// The two above for the whole diff, with the spaces that only one device has in one short list.
Sheet diff_sheet(const Diff& diff);

Json diff_json(const Diff& diff);

/// One HTML file that needs no other.
std::string diff_page(const Diff& diff);

}  // namespace warptune
