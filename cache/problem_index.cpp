#include "cache/problem_index.hpp"

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <memory>

#include "cache/layout.hpp"
#include "core/support/files.hpp"

namespace warptune {
namespace {

std::optional<double> number_in(std::string_view assignment, std::string_view value) {
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(value.begin(), value.end(), whole);
  if (error == std::errc() && end == value.end()) return static_cast<double>(whole);
  const auto parsed = EntryFolder{assignment}.problem();
  if (!parsed || parsed->items.empty() || !parsed->items[0].value.is_number()) return std::nullopt;
  return parsed->items[0].value.real();
}

/// A folder's name, taken apart.
struct Position {
  void read(std::string_view name) {
    kind.clear();
    coordinates.clear();
    while (!name.empty()) {
      const std::string_view assignment = name.substr(0, name.find(','));
      name.remove_prefix(std::min(name.size(), assignment.size() + 1));
      const std::string_view value = assignment.substr(assignment.find('=') + 1);
      const auto number = number_in(assignment, value);
      kind += assignment.substr(0, assignment.size() - (number ? value.size() : 0));
      kind += ',';
      if (number) coordinates.push_back(std::copysign(std::log1p(std::abs(*number)), *number));
    }
  }

  std::string kind;
  std::vector<double> coordinates;
};

}  // namespace

std::string kind_of_problem(const std::string& name) {
  Position position;
  position.read(name);
  return position.kind;
}

// An application waits for this, so it neither sorts, nor builds paths, nor asks for file types.
ProblemIndex::ProblemIndex(const fs::path& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  if (!listing && (errno == ENOENT || errno == ENOTDIR)) return;
  if (!listing) throw_system_error("cannot list " + folder.string());
  Position position;
  while (const dirent* item = ::readdir(listing.get())) {
    const std::string_view name = item->d_name;
    if (name.starts_with('.') || name == DispatchFolder::name) continue;
    position.read(name);
    Kind& kind = kinds_[position.kind];
    kind.names.emplace_back(name);
    kind.coordinates.insert(kind.coordinates.end(), position.coordinates.begin(),
                            position.coordinates.end());
  }
}

ProblemIndex::Neighbours ProblemIndex::neighbours(const std::string& name) const {
  Position wanted;
  wanted.read(name);
  const auto kind = kinds_.find(wanted.kind);
  if (kind == kinds_.end()) return {};
  return {kind->second.names, kind->second.coordinates, std::move(wanted.coordinates)};
}

const std::string* ProblemIndex::first() const {
  return kinds_.empty() ? nullptr : &*std::ranges::min_element(kinds_.begin()->second.names);
}

}  // namespace warptune
