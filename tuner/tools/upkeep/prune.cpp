#include "tuner/tools/upkeep/prune.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cache/wrong_index.hpp"
#include "core/support/hash.hpp"
#include "tuner/tools/upkeep/audit.hpp"

namespace warptune {
namespace {

using WallClock = std::chrono::system_clock;

// A running tuner may still need what is younger.
constexpr std::chrono::days leftover_age{1};
constexpr std::string_view draft_prefix = ".draft-";

bool lies_in(const CacheLayout& cache, const fs::path& path) {
  const fs::path inside = fs::relative(path.parent_path(), cache.root());
  return !inside.empty() && *inside.begin() != "..";
}

Removal removal_of(const CacheLayout& cache, const fs::path& path, std::string reason) {
  return {path.lexically_relative(cache.root()).string(),
          std::move(reason),
          footprint_of(path).bytes,
          {path}};
}

std::vector<Removal> chosen_holdings(const CacheLayout& cache, const PruneChoice& choice) {
  const std::string cutoff =
      utc_timestamp(WallClock::now() - std::chrono::days(choice.older_than_days));
  std::vector<Removal> removals;
  for (const Holding& holding : list_holdings(cache, choice.filter)) {
    if (holding.of_newer_format || (choice.older_than_days > 0 && holding.updated >= cutoff))
      continue;
    removals.push_back(
        removal_of(cache, holding.path,
                   fmt::format("{} results, last {} on {}", holding.results,
                               holding.imported ? "imported" : "tuned",
                               holding.updated.substr(0, holding.updated.find(' ')))));
  }
  return removals;
}

void add_leftovers(const CacheLayout& cache, std::vector<Removal>& removals) {
  Removal compiled{
      cache.compiled_folder().filename(), "compiled candidates, a day old or more", 0, {}};
  Removal drafts{
      std::string(draft_prefix) + "*", "drafts of killed runs, a day old or more", 0, {}};
  std::vector<fs::path> folders{cache.compiled_folder()};
  for (const fs::path& folder : list_folder(cache.root())) folders.push_back(folder);
  for (const fs::path& folder : folders) {
    std::error_code gone;
    if (fs::is_symlink(folder, gone)) continue;
    for (fs::recursive_directory_iterator it(folder, gone), end; !gone && it != end;
         it.increment(gone)) {
      const bool is_draft = it->path().filename().string().starts_with(draft_prefix);
      if (!is_draft && (folder != folders[0] || it->path().extension() != ".bin")) continue;
      it.disable_recursion_pending();
      const Footprint footprint = footprint_of(it->path());
      if (WallClock::now() - footprint.written < leftover_age) continue;
      Removal& kind = is_draft ? drafts : compiled;
      kind.paths.push_back(it->path());
      kind.bytes += footprint.bytes;
    }
  }
  for (Removal* kind : {&compiled, &drafts}) {
    if (!kind->paths.empty()) removals.push_back(std::move(*kind));
  }
}

void remove_whole(const fs::path& path) {
  std::error_code error;
  fs::path doomed = path;
  if (fs::is_directory(fs::symlink_status(path, error))) {
    doomed.replace_filename(std::string(draft_prefix) + unique_token());
    fs::rename(path, doomed, error);
  }
  if (!error) fs::remove_all(doomed, error);
  if (error && error != std::errc::no_such_file_or_directory)
    throw Error(fmt::format("cannot remove {}: {}", path.string(), error.message()));
}

void remove_empty_parents(const CacheLayout& cache, const fs::path& path) {
  std::error_code in_use;
  for (fs::path inside = path.lexically_relative(cache.root()).parent_path();
       !inside.empty() && !in_use && !fs::is_symlink(cache.root() / inside, in_use);
       inside = inside.parent_path()) {
    fs::remove(cache.root() / inside, in_use);
  }
}

}  // namespace

std::vector<Removal> plan_pruning(const CacheLayout& cache, const PruneChoice& choice) {
  std::vector<Removal> removals;
  if (!choice.filter.device.empty() || !choice.filter.space.empty() || choice.older_than_days > 0) {
    removals = chosen_holdings(cache, choice);
  } else {
    for (const Verdict& verdict : audit(cache, {}, {})) {
      if (verdict.kernel_changed)
        removals.push_back(removal_of(cache, verdict.folder, verdict.reason));
    }
    add_leftovers(cache, removals);
  }
  std::erase_if(removals,
                [&](const Removal& removal) { return !lies_in(cache, removal.paths[0]); });
  return removals;
}

void prune(const CacheLayout& cache, const std::vector<Removal>& removals) {
  for (const Removal& removal : removals) {
    for (const fs::path& path : removal.paths) {
      remove_whole(path);
      remove_unused_wrong_index({path});
      remove_empty_parents(cache, path);
    }
  }
}

}  // namespace warptune
