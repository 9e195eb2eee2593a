#include "tuner/tools/report/table.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warptune {

Table::Table(const std::vector<std::string>& headings) : rows_(1) {
  for (const std::string& heading : headings) {
    right_aligned_.push_back(heading.starts_with('>'));
    rows_[0].push_back(heading.substr(right_aligned_.back() ? 1 : 0));
  }
}

void Table::add(std::vector<std::string> row) {
  row.resize(right_aligned_.size());
  rows_.push_back(std::move(row));
}

std::string Table::render(std::string_view indent) const {
  std::vector<std::string> lines(rows_.size(), std::string(indent));
  for (std::size_t column = 0; column < right_aligned_.size(); ++column) {
    std::size_t width = 0;
    for (std::size_t row = 1; row < rows_.size(); ++row) {
      width = std::max(width, rows_[row][column].size());
    }
    if (width == 0) continue;
    width = std::max(width, rows_[0][column].size());
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::string& cell = rows_[row][column];
      lines[row] += right_aligned_[column] ? fmt::format("{:>{}}  ", cell, width)
                                           : fmt::format("{:<{}}  ", cell, width);
    }
  }
  std::string text;
  for (const std::string& line : lines) {
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace warptune
