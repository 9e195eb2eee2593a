#pragma once

#include <string>
#include <vector>

namespace warptune {

/// Text in aligned columns. A column that is empty in every row is left out.
class Table {
 public:
  /// A heading that starts with '>' aligns its column to the right.
  explicit Table(const std::vector<std::string>& headings);

  void add(std::vector<std::string> row);
  [[nodiscard]] std::string render(std::string_view indent = {}) const;

 private:
  std::vector<bool> right_aligned_;
  /// The headings come first.
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace warptune
