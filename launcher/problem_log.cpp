#include "launcher/problem_log.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "cache/policy.hpp"
#include "core/device/context.hpp"
#include "core/support/hash.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr int problem_log_format = 1;
// An application whose sizes never repeat must not fill the disk.
constexpr std::size_t most_noted = 1000;
constexpr std::size_t most_captured = 16;
constexpr std::string_view uses_prefix = "uses-";

/// A folder that is removed unless it was renamed.
class DraftFolder {
 public:
  explicit DraftFolder(const fs::path& parent) : path_(parent / (".draft-" + unique_token())) {
    create_folders(path_);
    // An application's data may be private.
    fs::permissions(path_, fs::perms::owner_all);
  }
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder() {
    std::error_code renamed;
    fs::remove_all(path_, renamed);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

LoggedProblem read_logged_problem(const fs::path& folder) {
  const Json json = Json::parse(read_file(folder / "problem.json"));
  if (json.at("format").get<int>() > problem_log_format) throw Error("it is from a newer release");
  LoggedProblem logged{json.at("space"),
                       json.at("space_file").get<std::string>(),
                       json.at("device"),
                       json.at("problem"),
                       {}};
  if (fs::is_directory(folder / "arguments")) logged.arguments = fs::absolute(folder / "arguments");
  double uses = 0;
  for (const fs::path& file : list_folder(folder)) {
    if (!file.filename().native().starts_with(uses_prefix)) continue;
    if (const auto count = parse_number(trim(read_file(file)))) uses += count->real();
  }
  if (std::isfinite(uses)) logged.uses = std::max(uses, 1.0);
  return logged;
}

}  // namespace

// A log that has been removed meanwhile stays so, and one that cannot be written has had its
// warning.
void UseCount::write() noexcept {
  try {
    if (const std::uint64_t count = count_; count > 0 && is_folder(file_.parent_path()))
      replace_file(file_, fmt::format("{}\n", count), Durability::disposable);
  } catch (const std::exception&) {
  }
}

ProblemLog::ProblemLog(const Options& options, Log& log)
    : root_(options.problem_log),
      captures_(options.capture ? *options.capture : environment_flag("WARPTUNE_CAPTURE")),
      log_(log) {
  if (root_.empty()) root_ = environment_variable("WARPTUNE_PROBLEM_LOG").value_or("");
  if (captures_ && root_.empty()) {
    throw InputError("capturing needs a folder: set WARPTUNE_PROBLEM_LOG or Options::problem_log");
  }
  if (!root_.empty()) root_ = fs::absolute(root_);
}

fs::path ProblemLog::folder_of(const Instance& instance) const {
  return root_ / instance.device().identity() / folder_name(instance.space().name) /
         folder_name(instance.problem());
}

UseCount* ProblemLog::note(const Instance& instance) {
  if (root_.empty()) return nullptr;
  if (const auto known = noted_.find(instance.problem().key()); known != noted_.end())
    return &known->second;
  const Space& space = instance.space();
  if (noted_.size() >= most_noted) {
    is_full_ = true;
    log_.warn(fmt::format("{} problems of '{}' are logged; further ones are not", most_noted,
                          space.name));
    return nullptr;
  }
  const Json json{{"format", problem_log_format},
                  {"space", space.name},
                  {"space_file", space.path.string()},
                  {"device", instance.device().identity()},
                  {"problem", instance.problem()}};
  try {
    replace_file(folder_of(instance) / "problem.json", to_indented(json), Durability::disposable);
  } catch (const Error& error) {
    log_.warn(fmt::format("cannot log a problem: {}", error.what()));
  }
  const fs::path uses = folder_of(instance) / fmt::format("{}{}", uses_prefix, unique_token());
  return &noted_.try_emplace(instance.problem().key(), uses).first->second;
}

void ProblemLog::capture(const Instance& instance,
                         const std::function<void(const SaveCaptured&)>& read) {
  const Space& space = instance.space();
  const fs::path folder = folder_of(instance);
  if (std::error_code absent; fs::exists(folder / "arguments", absent)) return;
  if (captured_ >= most_captured) {
    return log_.warn(fmt::format("{} launches of '{}' are captured; further ones are not",
                                 most_captured, space.name));
  }
  ++captured_;
  note(instance);
  try {
    const DraftFolder draft(folder);
    read([&](const std::string& name, std::string_view bytes) {
      replace_file(captured_file(draft.path(), name), bytes, Durability::disposable);
    });
    std::error_code another_was_first;
    fs::rename(draft.path(), folder / "arguments", another_was_first);
    log_.info(fmt::format("{}: captured a launch in {}", space.name, folder.string()));
  } catch (const DeviceFault&) {
    throw;
  } catch (const std::exception& error) {
    log_.warn(fmt::format("cannot capture a launch of '{}': {}", space.name, error.what()));
  }
}

std::vector<LoggedProblem> read_problem_log(const fs::path& root,
                                            std::vector<std::string>& damage) {
  std::vector<LoggedProblem> problems;
  const CacheLayout layout(root);
  for (const std::string& device : layout.devices()) {
    for (const fs::path& space : list_folder(root / device)) {
      for (const fs::path& folder : list_folder(space)) {
        if (!is_file(folder / "problem.json")) continue;
        try {
          problems.push_back(read_logged_problem(folder));
        } catch (const std::exception& error) {
          damage.push_back(
              fmt::format("cannot use {}: {}", (folder / "problem.json").string(), error.what()));
        }
      }
    }
  }
  return problems;
}

}  // namespace warptune
