#include "tuner/tools/upkeep/inventory.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <tuple>

#include "cache/known_results.hpp"
#include "core/backends/discovery.hpp"
#include "core/support/hash.hpp"
#include "tuner/results/cached_sets.hpp"
#include "tuner/results/result_file.hpp"
#include "tuner/tools/upkeep/dispatch_upkeep.hpp"

namespace warptune {
namespace {

Holding holding_at(const fs::path& path, const CacheLayout& cache) {
  Holding holding;
  holding.path = path;
  const fs::path inside = path.lexically_relative(cache.root());
  holding.device = inside.begin()->string();
  holding.space = std::next(inside.begin())->string();
  const Footprint footprint = footprint_of(path);
  holding.bytes = footprint.bytes;
  holding.updated = utc_timestamp(footprint.written);
  return holding;
}

void describe_entry(const EntryFolder& folder, Holding& holding) {
  holding.problem = folder.problem().value_or(Settings());
  const auto name_after = [&](const RunIdentity& run_identity) {
    holding.space = run_identity.space;
    holding.problem = run_identity.problem;
  };
  if (const auto entry = load_entry(folder, holding.damage)) {
    name_after(entry->run_identity);
    holding.winner = entry->winner().config;
    holding.time_ms = entry->winner().time_ms;
    holding.verified = entry->run_identity.verified;
  }
  const History history = read_history(folder);
  holding.damage.insert(holding.damage.end(), history.damage.begin(), history.damage.end());
  if (!history.journals.empty()) {
    const JournalHeader& last = history.journals.back().header;
    name_after(last.run_identity);
    holding.updated = last.started;
    holding.results = known_results_under(history, last.run_identity.conditions).results.size();
  } else if (const auto copied = read_cached_set(folder, holding.damage)) {
    holding.results = copied->records.size();
  }
}

void describe_import(Holding& holding) {
  holding.imported = true;
  const ResultSet set = std::move(read_result_file(holding.path)[0]);
  if (!set.title().empty()) holding.space = set.title();
  holding.problem = set.problem();
  holding.results = set.records.size();
  const auto ranked = set.ranked();
  if (ranked.empty()) return;
  holding.winner = set.config_at(ranked[0]->point);
  if (set.objective == "time") holding.time_ms = ranked[0]->score;
}

void describe_holding(Holding& holding, bool imported) {
  try {
    if (imported) {
      describe_import(holding);
    } else if (holding.path.filename() == DispatchFolder::name) {
      describe_dispatch_folder({holding.path}, holding);
    } else {
      describe_entry({holding.path}, holding);
    }
  } catch (const Error& error) {
    holding.of_newer_format = dynamic_cast<const NewerFormat*>(&error) != nullptr;
    holding.damage.emplace_back(error.what());
  }
  std::ranges::sort(holding.damage);
  holding.damage.erase(std::unique(holding.damage.begin(), holding.damage.end()),
                       holding.damage.end());
}

std::string device_folder_for(const CacheLayout& cache, const std::string& named) {
  if (named.empty() || std::ranges::count(devices_with_results(cache), named) > 0) return named;
  return find_device(named).identity();
}

}  // namespace

std::vector<Holding> list_holdings(const CacheLayout& cache, const HoldingFilter& filter) {
  const std::string wanted_device = device_folder_for(cache, filter.device);
  std::vector<Holding> holdings;
  const auto add = [&](const fs::path& path, bool imported) {
    Holding holding = holding_at(path, cache);
    if (!wanted_device.empty() && holding.device != wanted_device) return;
    describe_holding(holding, imported);
    if (!imported || filter.space.empty() || holding.space == filter.space)
      holdings.push_back(std::move(holding));
  };
  for (const std::string& device : cache.devices()) {
    for (const EntryFolder& folder :
         filter.space.empty() ? cache.folders(device) : cache.folders(device, filter.space))
      add(folder.path, false);
    for (const DispatchFolder& folder : cache.dispatch_folders(device, filter.space))
      add(folder.path, false);
  }
  for (const fs::path& file : imported_files(cache)) add(file, true);
  std::ranges::stable_sort(holdings, {}, [](const Holding& holding) {
    return std::tuple(holding.device, holding.space, holding.problem.key(), holding.updated);
  });
  return holdings;
}

std::vector<fs::path> imported_files(const CacheLayout& cache) {
  const std::vector<std::string> tuned = cache.devices();
  std::vector<fs::path> files;
  for (const std::string& device : devices_with_results(cache)) {
    if (std::ranges::count(tuned, device) > 0) continue;
    for (const fs::path& kernel : list_folder(cache.root() / device)) {
      for (const fs::path& file : list_folder(kernel)) {
        if (file.extension() == ".json" && is_digest(file.stem().native()) && is_file(file))
          files.push_back(file);
      }
    }
  }
  return files;
}

Footprint footprint_of(const fs::path& path) {
  struct stat status {};
  if (::lstat(path.c_str(), &status) != 0) return {};
  if (!S_ISDIR(status.st_mode)) {
    return {static_cast<std::uint64_t>(status.st_size),
            std::chrono::system_clock::from_time_t(status.st_mtime)};
  }
  Footprint sum;
  std::error_code gone;
  for (fs::directory_iterator it(path, gone), end; !gone && it != end; it.increment(gone)) {
    const Footprint part = footprint_of(it->path());
    sum = {sum.bytes + part.bytes, std::max(sum.written, part.written)};
  }
  return sum;
}

}  // namespace warptune
