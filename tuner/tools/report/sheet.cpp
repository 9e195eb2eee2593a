#include "tuner/tools/report/sheet.hpp"

#include <fmt/core.h>

#include "core/support/text.hpp"
#include "tuner/tools/report/table.hpp"

namespace warptune {
namespace {

std::string terminal_table(const std::vector<std::vector<Cell>>& rows) {
  const auto line_of = [](const std::vector<Cell>& row) {
    std::vector<std::string> line;
    line.reserve(row.size());
    for (const Cell& cell : row) line.push_back(printable(cell.text));
    line[0].insert(0, row[0].marked ? "* " : "  ");
    return line;
  };
  std::vector<std::string> headings = line_of(rows[0]);
  for (std::size_t i = 1; i < headings.size(); ++i) headings[i].insert(0, ">");
  Table table(headings);
  for (std::size_t i = 1; i < rows.size(); ++i) table.add(line_of(rows[i]));
  return table.render();
}

std::string markdown_text(std::string_view text) {
  const std::string plain = printable(text);
  const auto is_letter_at = [&](std::size_t i) {
    return i < plain.size() && plain[i] != '_' && is_word_character(plain[i]);
  };
  std::string escaped;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    // Within a word an underscore is no emphasis, and names read better without the backslash.
    const bool within_word = plain[i] == '_' && is_letter_at(i - 1) && is_letter_at(i + 1);
    if (!within_word && contains("\\`*_[]<>|&~#$", {&plain[i], 1})) escaped += '\\';
    escaped += plain[i];
  }
  return escaped;
}

std::string markdown_table(const std::vector<std::vector<Cell>>& rows) {
  std::string text;
  for (const std::vector<Cell>& row : rows) {
    for (const Cell& cell : row)
      text += fmt::format("| {0}{1}{0} ", cell.marked ? "**" : "", markdown_text(cell.text));
    text += "|\n";
    if (&row != rows.data()) continue;
    for (std::size_t i = 0; i < row.size(); ++i) text += i == 0 ? "|---" : "|--:";
    text += "|\n";
  }
  return text;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto code = static_cast<unsigned char>(text[i]);
    const bool is_wide_control =
        code == 0xc2 && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
    if (is_wide_control) code = text[++i];
    shown += is_wide_control || code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code)
                                                            : std::string(1, text[i]);
  }
  return shown;
}

std::string as_terminal_text(const Sheet& sheet) {
  std::vector<std::string> parts;
  for (const Section& section : sheet) {
    if (!section.title.empty()) parts.push_back(fmt::format("== {}\n", printable(section.title)));
    for (const Block& block : section.blocks) {
      parts.push_back((block.text.empty() ? "" : printable(block.text) + '\n') +
                      (block.rows.empty() ? "" : terminal_table(block.rows)));
    }
  }
  return join(parts, "\n");
}

std::string as_markdown(const Sheet& sheet) {
  std::vector<std::string> parts;
  for (const Section& section : sheet) {
    if (!section.title.empty())
      parts.push_back(fmt::format("## {}\n", markdown_text(section.title)));
    for (const Block& block : section.blocks) {
      if (!block.text.empty()) parts.push_back(markdown_text(block.text) + '\n');
      if (!block.rows.empty()) parts.push_back(markdown_table(block.rows));
    }
  }
  return join(parts, "\n");
}

}  // namespace warptune
