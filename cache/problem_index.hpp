#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace warptune {

/// The name of a problem's folder without its numbers.
std::string kind_of_problem(const std::string& name);

/// The problems that one version of a kernel is tuned for on one device, known from the names of
/// their folders alone.
class ProblemIndex {
 public:
  /// Empty where there is no such folder. Throws Error where it cannot be read.
  explicit ProblemIndex(const std::filesystem::path& folder);
  ProblemIndex() = default;

  /// A view of the index, from one problem.
  struct Neighbours {
    std::span<const std::string> names;
    std::span<const double> coordinates;
    std::vector<double> origin;

    /// Each axis counts by itself, on a logarithmic scale: 4096x16 is far from 256x256.
    [[nodiscard]] double distance_to(std::size_t index) const {
      double squares = 0;
      for (std::size_t axis = 0; axis < origin.size(); ++axis) {
        const double gap = origin[axis] - coordinates[index * origin.size() + axis];
        squares += gap * gap;
      }
      return squares;
    }
  };
  /// All that differ from the problem of this folder name in numbers alone, in no order.
  [[nodiscard]] Neighbours neighbours(const std::string& name) const;
  [[nodiscard]] bool empty() const { return kinds_.empty(); }
  /// The first in the alphabet, or null where there is none.
  [[nodiscard]] const std::string* first() const;

 private:
  struct Kind {
    std::vector<std::string> names;
    /// One row for each name.
    std::vector<double> coordinates;
  };
  /// By kind_of_problem().
  std::map<std::string, Kind> kinds_;
};

}  // namespace warptune
