#include "tuner/cli/result_options.hpp"

#include <fmt/core.h>

#include <set>

#include "core/support/text.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/results/cached_sets.hpp"

namespace warptune::cli {
namespace {

bool names_a_space(const fs::path& path) {
  if (path.extension() == ".yaml" || path.extension() == ".yml") return true;
  // T1 and results are both JSON, and only the second is ever large.
  constexpr std::uintmax_t largest_t1 = 1 << 20;
  std::error_code not_regular;
  return fs::file_size(path, not_regular) < largest_t1 &&
         contains(read_file(path), "\"ConfigurationSpace\"");
}

bool any_results(const std::vector<ResultSource>& sources) {
  return std::ranges::any_of(sources, [](const ResultSource& source) {
    return std::ranges::any_of(source.devices,
                               [](const DeviceResults& device) { return !device.sets.empty(); });
  });
}

std::string what_is_held(const std::vector<ResultSource>& sources) {
  std::set<std::string> held;
  for (const ResultSource& source : sources) {
    for (const DeviceResults& device : source.devices) {
      for (const ResultSet& set : device.sets) held.insert(set.describe());
    }
  }
  return held.empty()
             ? "Run 'warptune tune' first."
             : fmt::format("There are results for: {}.", join({held.begin(), held.end()}, "; "));
}

}  // namespace

Option& ResultOptions::declare(OptionTable& options, const std::string& help) {
  options.add("--space", space_, "SPACE", "This space alone, by its name or its file");
  options.add("--problem", problem_, "NAME=VALUE", "This problem alone; may be repeated");
  options.add("--device", device_, "DEVICE", "Which device to take of a source that has several");
  options.add_cache(cache_);
  return options.add("sources", arguments_, "SOURCE", help);
}

ResultFilter ResultOptions::filter() const {
  std::string space = space_;
  for (const std::string& argument : arguments_) {
    if (!names_a_space(argument)) continue;
    if (!space.empty())
      throw InputError(
          fmt::format("{} and {} both name a space. Name one, or none for all.", space, argument));
    space = argument;
  }
  ResultFilter filter{space, nullptr, device_, given_problem(problem_)};
  if (!space.empty() && names_a_space(space)) {
    filter.space = load_space(space);
    filter.space_name = filter.space->name;
  }
  return filter;
}

std::vector<ResultSource> ResultOptions::read(const ResultFilter& filter, bool quietly) const {
  std::vector<std::string> arguments = arguments_;
  std::erase_if(arguments, names_a_space);
  if (arguments.empty()) {
    const CacheLayout cache(cache_);
    if (devices_with_results(cache).empty())
      throw InputError(
          fmt::format("{} holds no results. Run 'warptune tune' first, or name a file.",
                      cache.root().string()));
    arguments = {cache.root()};
  }
  std::vector<ResultSource> sources = read_sources(arguments, cache_, filter);
  for (const ResultSource& source : sources) {
    for (const std::string& message : quietly ? std::vector<std::string>() : source.warnings)
      warn(message);
  }
  if (any_results(sources)) return sources;
  const std::string wanted(trim(filter.space_name + " " + filter.problem.describe()));
  throw InputError(fmt::format(
      "no results{} in {}. {}", wanted.empty() ? "" : " for " + wanted, join(arguments, ", "),
      what_is_held(read_sources(arguments, cache_, {{}, nullptr, filter.device, {}}))));
}

void check_page_file(const fs::path& file) {
  std::error_code absent;
  if (!fs::is_regular_file(file, absent) || fs::is_empty(file, absent)) return;
  if (file.extension() == ".html" || lowercase(read_file(file)).starts_with("<!doctype html"))
    return;
  throw InputError(fmt::format(
      "{} exists and is no page, so it is not replaced. Name an .html file.", file.string()));
}

}  // namespace warptune::cli
