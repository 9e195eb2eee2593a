#pragma once

#include <optional>
#include <string>
#include <vector>

// A report as blocks of text and tables, which a terminal, Markdown and a page each show in their
// own way. All its strings are plain text, whatever characters they hold.
namespace warptune {

struct Cell {
  std::string text;
  /// Differs from its neighbours.
  bool marked = false;
  /// From 0 to 1, for a page's heat map.
  std::optional<double> heat{};
};

struct Block {
  /// A paragraph, or the caption of the table below.
  std::string text;
  /// The first row holds the headings, and each row's first cell its name.
  std::vector<std::vector<Cell>> rows{};
};

struct Section {
  std::string title;
  std::vector<Block> blocks;
};

using Sheet = std::vector<Section>;

std::string as_terminal_text(const Sheet& sheet);
std::string as_markdown(const Sheet& sheet);

/// With each control character spelt out, so that a name from a file cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace warptune
