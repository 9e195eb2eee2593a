#include "tuner/tools/upkeep/merge.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "core/support/hash.hpp"
#include "tuner/results/publish.hpp"
#include "tuner/results/synthesised_journals.hpp"
#include "tuner/tools/upkeep/dispatch_upkeep.hpp"

namespace warptune {
namespace {

// After a power cut, a file system may pad the last write with zeros.
std::string without_padding(std::string text) {
  text.resize(text.find_last_not_of('\0') + 1);
  return text;
}

/// Reads all of one entry's folders before it writes to the target's.
class EntryMerger {
 public:
  EntryMerger(EntryFolder target, MergeOutcome& outcome)
      : target_(std::move(target)), outcome_(outcome) {}

  void merge(const std::vector<EntryFolder>& sources) {
    for (const EntryFolder& source : sources) {
      gather_journals(source);
      gather_binaries(source);
    }
    if (journals_.empty()) return;
    gather_binaries(target_);
    read_history_to_extend(target_);
    for (const auto& [name, text] : journals_) add_journal(name, text);
    publish(target_, [&](const Entry& entry, const std::string& digest) {
      const auto found = binaries_.find({entry.run_identity.conditions, digest});
      return found == binaries_.end() ? std::nullopt : std::optional(found->second);
    });
    warn_of_other_conditions();
  }

 private:
  void gather_journals(const EntryFolder& source) {
    journals_.merge(synthesise_journals(source, outcome_.warnings));
    for (const auto& [name, size] : journals_in(source)) {
      const fs::path file = source.journal_folder() / name;
      std::string text = without_padding(read_file_if_present(file).value_or(""));
      if (parse_journal(text, file, outcome_.warnings)) journals_.emplace(name, std::move(text));
    }
  }

  // A compiler need not give the same bytes twice, so the choice among equals must be a fixed one.
  void gather_binaries(const EntryFolder& folder) {
    std::vector<std::string> mended_by_merging;
    const auto entry = load_entry(folder, mended_by_merging);
    if (!entry) return;
    conditions_.insert(entry->run_identity.conditions);
    for (const std::string& digest : entry->binaries) {
      if (!is_file(folder.binary_file(digest))) continue;
      const auto packed = read_file_if_present(folder.binary_file(digest));
      if (!packed || !unpack_binary(*packed)) continue;
      std::string& kept = binaries_[{entry->run_identity.conditions, digest}];
      if (kept.empty() || *packed < kept) kept = *packed;
    }
  }

  void warn_of_other_conditions() {
    std::vector<std::string> mended_by_merging;
    const auto entry =
        conditions_.size() > 1 ? load_entry(target_, mended_by_merging) : std::nullopt;
    for (const Fingerprint& other : conditions_) {
      if (!entry || other == entry->run_identity.conditions) continue;
      outcome_.warnings.push_back(fmt::format(
          "{} joins runs that cannot be compared ({}). The latest one's winner stands, and tuning "
          "again reuses the results that apply.",
          target_.path.string(), describe_changes(other, entry->run_identity.conditions)));
    }
  }

  // A journal only grows, so of two copies the shorter is the start of the longer. One that a
  // tuner is still writing is the longest there is, and so is never replaced.
  void add_journal(const std::string& name, const std::string& text) {
    fs::path file = target_.journal_folder() / name;
    const std::string held = without_padding(read_file_if_present(file).value_or(""));
    if (held.starts_with(text)) return;
    if (!text.starts_with(held)) {
      const fs::path original = file;
      file.replace_filename(fmt::format("{}-{}.jsonl", file.stem().string(), digest(text)));
      if (is_file(file)) return;
      outcome_.warnings.push_back(
          fmt::format("{} differs from its copy, so both are kept", original.string()));
    }
    replace_file(file, text);
    ++outcome_.runs;
  }

  EntryFolder target_;
  MergeOutcome& outcome_;
  std::multimap<std::string, std::string> journals_;
  std::map<std::pair<Fingerprint, std::string>, std::string> binaries_;
  std::set<Fingerprint> conditions_;
};

// An imported file is named by its digest, which tells a sound copy from a damaged one.
bool merge_import(const fs::path& source, const fs::path& target) {
  const std::string text = read_file(source);
  const auto held = read_file_if_present(target);
  if (held && (held == text || digest(text) != source.stem())) return false;
  replace_file(target, text);
  return true;
}

}  // namespace

MergeOutcome merge_caches(const std::vector<CacheLayout>& sources, const CacheLayout& target) {
  MergeOutcome outcome;
  std::map<fs::path, std::vector<EntryFolder>> entries;
  for (const CacheLayout& source : sources) {
    // These paths come from listing folders, and never from what a file says.
    const auto in_target = [&](const fs::path& path) {
      return target.root() / path.lexically_relative(source.root());
    };
    for (const std::string& device : source.devices()) {
      for (const EntryFolder& folder : source.folders(device))
        entries[in_target(folder.path)].push_back(folder);
      for (const DispatchFolder& folder : source.dispatch_folders(device)) {
        try {
          merge_dispatch_folder(folder, {in_target(folder.path)}, outcome);
        } catch (const NewerFormat& refusal) {
          outcome.refusals.emplace_back(refusal.what());
        }
      }
    }
    for (const fs::path& file : imported_files(source))
      outcome.imports += merge_import(file, in_target(file)) ? 1 : 0;
  }
  for (const auto& [path, folders] : entries) {
    try {
      EntryMerger({path}, outcome).merge(folders);
    } catch (const NewerFormat& refusal) {
      outcome.refusals.emplace_back(refusal.what());
    }
  }
  return outcome;
}

}  // namespace warptune
