#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "tuner/cli/common.hpp"
#include "tuner/results/imports.hpp"
#include "tuner/results/result_file.hpp"
#include "tuner/tools/report/sheet.hpp"

namespace warptune::cli {
namespace {

class ImportCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("files", files_, "FILE", "Kernel Tuner, KTT, T4 or wisdom files, plain or gzipped")
        .required = true;
    options.add("--device", device_, "NAME", "The device's name, in place of the file's");
    options.add("--space", space_, "SPACE",
                "The space that the results belong to, by its name or its file");
    options.add("--problem", problem_, "NAME=VALUE",
                "The problem's sizes in order, in place of the file's");
    options.add_cache(cache_);
  }

  int run() override {
    const CacheLayout cache(cache_);
    Json imported = Json::array();
    for (const ResultSet& set : read_all()) {
      const StoredImport stored = store_import(cache, set);
      const std::string device = stored.file.parent_path().parent_path().filename();
      imported.push_back({{"source", set.origin},
                          {"device", device},
                          {"space", set.title()},
                          {"problem", set.problem()},
                          {"results", set.records.size()},
                          {"verified", false},
                          {"new", stored.is_new},
                          {"results_file", stored.file.string()}});
      if (json) continue;
      fmt::print("{} {} results of {} as {}, not verified\n",
                 stored.is_new ? "imported" : "already had", set.records.size(),
                 printable(set.describe()), device);
    }
    if (json) print_json({{"imported", imported}});
    return done;
  }

 private:
  // A mistake in any file shows before the first is stored.
  [[nodiscard]] std::vector<ResultSet> read_all() const {
    const std::string space = is_file(space_) ? load_space(space_)->name : space_;
    const Settings problem = single_problem(problem_);
    std::vector<ResultSet> sets;
    for (const std::string& file : files_) {
      std::vector<ResultSet> held = read_result_file(file);
      const bool is_one_kernel = std::ranges::all_of(
          held, [&](const ResultSet& set) { return set.title() == held[0].title(); });
      if (!is_one_kernel && !space.empty())
        throw InputError(file + " holds several kernels, which --space would mix up");
      if (is_one_kernel && held.size() > 1 && !(device_.empty() && problem.items.empty())) {
        throw InputError(fmt::format(
            "{} holds several devices or problems, which --device and --problem would mix up",
            file));
      }
      for (ResultSet& set : held) {
        for (const std::string& message : set.warnings) warn(message);
        if (set.records.empty()) throw InputError(file + " holds no result");
        relabel(set, space, problem);
        sets.push_back(std::move(set));
      }
    }
    return sets;
  }

  void relabel(ResultSet& set, const std::string& space, const Settings& problem) const {
    if (!device_.empty()) set.device_name = device_;
    if (!space.empty()) set.space = space;
    if (!problem.items.empty()) {
      set.sizes.clear();
      for (const Setting& size : problem.items) set.sizes.push_back(size.value);
    }
    if (set.run_identity) {
      set.run_identity->device.name = set.device_name;
      set.run_identity->space = set.space;
      if (!problem.items.empty()) set.run_identity->problem = problem;
    }
    // T4 names neither. The file's own name is better than a refusal, and the warning tells the
    // way.
    const std::string stem = fs::path(set.origin)
                                 .filename()
                                 .string()
                                 .substr(0, fs::path(set.origin).filename().string().find('.'));
    if (set.device_name.empty()) {
      set.device_name = stem;
      warn(fmt::format("{} names no device, so it is called '{}'. --device gives another name.",
                       set.origin, stem));
    }
    if (set.title().empty())
      warn(fmt::format(
          "{} names no kernel, so it is matched by its parameters. --space gives it a name.",
          set.origin));
  }

  std::vector<std::string> files_;
  std::string device_;
  std::string space_;
  std::vector<std::string> problem_;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Command> make_import_command() {
  return std::make_unique<ImportCommand>();
}

}  // namespace warptune::cli
