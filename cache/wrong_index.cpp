#include "cache/wrong_index.hpp"

#include <algorithm>

#include "cache/problem_index.hpp"
#include "core/support/files.hpp"
#include "core/support/hash.hpp"

namespace warptune {
namespace {

fs::path index_beside(const EntryFolder& folder) {
  return folder.path.parent_path() / ".wrong";
}

fs::path listing_of(const EntryFolder& folder, const std::string& wrong) {
  return index_beside(folder) /
         Digester().add(kind_of_problem(folder.path.filename())).add(wrong).finish();
}

}  // namespace

void add_to_wrong_index(const EntryFolder& folder, const std::vector<std::string>& wrong) {
  // One problem is proof enough. A few more let the proof outlive the pruning of one.
  constexpr std::ptrdiff_t most_problems = 8;
  const auto is_present = [](const EntryFolder& listed) { return is_folder(listed.path); };
  for (const std::string& configuration : wrong) {
    const fs::path line = listing_of(folder, configuration) / folder.path.filename();
    if (!is_file(line) && std::ranges::count_if(look_up_wrong_index(folder, configuration),
                                                is_present) < most_problems) {
      replace_file(line, "", Durability::disposable);
    }
  }
}

std::vector<EntryFolder> look_up_wrong_index(const EntryFolder& folder, const std::string& wrong) {
  std::vector<EntryFolder> folders;
  for (const fs::path& line : list_folder(listing_of(folder, wrong)))
    folders.push_back({folder.path.parent_path() / line.filename()});
  return folders;
}

void remove_unused_wrong_index(const EntryFolder& folder) {
  std::error_code in_use;
  if (is_folder(index_beside(folder)) &&
      std::all_of(fs::directory_iterator(folder.path.parent_path(), in_use),
                  fs::directory_iterator(),
                  [&](const fs::path& other) { return other == index_beside(folder); }) &&
      !in_use) {
    fs::remove_all(index_beside(folder), in_use);
  }
}

}  // namespace warptune
