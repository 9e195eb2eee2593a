#include "tuner/tools/record/folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <cstring>
#include <set>

#include "core/recording/data.hpp"
#include "core/support/hash.hpp"
#include "core/support/lists.hpp"

namespace warptune::recorded {
namespace {

constexpr std::string_view draft_prefix = ".recording-";

FileDescriptor lock_folder(const fs::path& path) {
  FileDescriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder)
                                                                 : FileDescriptor();
}

// Those of runs that were killed may hold gigabytes.
void remove_abandoned_drafts(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::error_code in_use;
    if (entry.path().filename().string().starts_with(draft_prefix) && lock_folder(entry.path()))
      fs::remove_all(entry.path(), in_use);
  }
}

void add_process(const Manifest& process, const fs::path& draft, Manifest& whole) {
  for (const std::string& gap : process.gaps) add_once(whole.gaps, gap);
  for (const Kernel& kernel : process.kernels) {
    auto known = std::ranges::find(whole.kernels, kernel.symbol, &Kernel::symbol);
    if (known == whole.kernels.end()) known = whole.kernels.insert(known, {kernel.symbol});
    known->launches_in_graphs += kernel.launches_in_graphs;
    for (const Usage& usage : kernel.shapes) known->add(usage);
  }
  whole.calls.insert(whole.calls.end(), process.calls.begin(), process.calls.end());
  for (const Launch& launch : process.launches) {
    if (std::ranges::all_of(launch.files(), [&](const auto& file) {
          return is_file(data_folder(draft) / file.first);
        })) {
      whole.launches.push_back(launch);
    } else {
      whole.gaps.emplace_back("the data of a captured launch is missing");
    }
  }
}

bool have_one_size(const Launch& one, const Launch& other) {
  return one.call.symbol == other.call.symbol && one.call.shape == other.call.shape &&
         std::ranges::is_permutation(one.allocations, other.allocations, {}, &Memory::bytes,
                                     &Memory::bytes);
}

// Each process has captured as many as it may, and the ranks of a job capture the same sizes.
void keep_most_telling_launches(Manifest& whole, std::size_t most) {
  std::ranges::stable_sort(whole.launches, std::greater(), [&](const Launch& launch) {
    return whole.usage_of(launch.call).nanoseconds;
  });
  std::vector<Launch> kept;
  std::vector<Launch> repeated;
  for (const Launch& launch : whole.launches) {
    const bool is_repeated = std::ranges::any_of(
        kept, [&](const Launch& other) { return have_one_size(launch, other); });
    (is_repeated ? repeated : kept).push_back(launch);
  }
  kept.insert(kept.end(), repeated.begin(), repeated.end());
  kept.resize(std::min(kept.size(), most));
  whole.launches = std::move(kept);
}

void remove_unused_data(const fs::path& draft, const Manifest& manifest) {
  std::set<fs::path> used;
  for (const Launch& launch : manifest.launches) {
    for (const auto& [name, bytes] : launch.files()) used.insert(name);
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(data_folder(draft))) {
    if (!used.contains(entry.path().filename())) fs::remove(entry.path());
  }
}

}  // namespace

PrivateFiles::PrivateFiles() : before_(::umask(077)) {}

PrivateFiles::~PrivateFiles() {
  ::umask(before_);
}

Draft::Draft(const fs::path& folder, std::string name)
    : folder_(folder),
      name_(std::move(name)),
      path_(fs::absolute(folder) / fmt::format("{}{}", draft_prefix, unique_token())) {
  std::error_code absent;
  if (!name_.empty() && fs::exists(folder / name_, absent) &&
      !is_file(folder / name_ / manifest_name)) {
    throw InputError(fmt::format("{} exists, and is no recording. Name another folder with -o.",
                                 (folder / name_).string()));
  }
  const PrivateFiles private_files;
  create_folders(folder);
  // One that holds other files keeps its mode.
  if (fs::is_empty(folder)) fs::permissions(folder, fs::perms::owner_all, absent);
  remove_abandoned_drafts(folder);
  create_folders(path_);
  lock_ = lock_folder(path_);
  create_folders(data_folder(path_));
  create_folders(Request{path_, {}, {}}.processes());
}

Draft::~Draft() {
  std::error_code left_behind;
  fs::remove_all(path_, left_behind);
}

Manifest Draft::collect(const Request& request, const ApplicationEnd& end) const {
  Manifest whole;
  if (end.signal != 0) {
    whole.gaps.push_back(fmt::format("the application was ended by the signal {} ({})", end.signal,
                                     ::sigdescr_np(end.signal)));
  }
  if (is_file(request.failure_mark()))
    whole.gaps.emplace_back("a process could not write its part. The disk may be full");
  for (const fs::path& file : list_folder(request.processes()))
    add_process(read_manifest(file), path_, whole);
  std::ranges::stable_sort(whole.kernels, std::greater(),
                           [](const Kernel& kernel) { return kernel.total().nanoseconds; });
  for (Kernel& kernel : whole.kernels)
    std::ranges::stable_sort(kernel.shapes, std::greater(), &Usage::nanoseconds);
  keep_most_telling_launches(whole, request.launches);
  return whole;
}

fs::path Draft::install(const Manifest& manifest) const {
  const PrivateFiles private_files;
  if (manifest.launches.empty()) {
    replace_file(folder_ / manifest_name, to_text(manifest));
    return folder_ / manifest_name;
  }
  const fs::path recording = folder_ / name_;
  const fs::path whole = path_ / "whole";
  remove_unused_data(path_, manifest);
  replace_file(whole / manifest_name, to_text(manifest));
  fs::rename(data_folder(path_), data_folder(whole));
  retire_spaces(recording);
  if (is_folder(recording)) fs::rename(recording, path_ / "earlier");
  fs::rename(whole, recording);
  return recording / manifest_name;
}

fs::path space_file(const fs::path& recording, std::size_t index) {
  return recording.string() + (index == 0 ? ".yaml" : fmt::format(".{}.yaml", index + 1));
}

void retire_spaces(const fs::path& recording) {
  for (std::size_t i = 0; is_file(space_file(recording, i)); ++i)
    fs::rename(space_file(recording, i), space_file(recording, i).string() + ".old");
}

}  // namespace warptune::recorded
