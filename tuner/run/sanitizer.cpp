#include "tuner/run/sanitizer.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <array>

#include "core/cuda/toolkit.hpp"
#include "core/support/subprocess.hpp"
#include "core/support/text.hpp"
#include "tuner/base/interrupt.hpp"

namespace warptune {
namespace {

// The sanitizer also fails, and counts errors, where it cannot attach to the GPU or the program
// cannot start. So only a report on device code is held against a candidate.
std::optional<std::string> first_finding(const std::string& output) {
  constexpr std::string_view prefix = "=========";
  constexpr std::array openings{"Invalid __",    "Uninitialized __",        "Error: Race reported",
                                "Barrier error", "Warpsync error",          "Misaligned",
                                "Out-of-range",  "Illegal instruction",     "Stack overflow",
                                "Malloc/Free",   "Cluster target block not"};
  const std::vector<std::string> lines = split(output, '\n');
  const auto text_of = [&](std::size_t line) {
    const bool is_report = line < lines.size() && lines[line].starts_with(prefix);
    return is_report ? trim(std::string_view(lines[line]).substr(prefix.size())) : "";
  };
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (std::ranges::any_of(openings, [&](const char* at) { return text_of(i).starts_with(at); }))
      return std::string(trim(fmt::format("{} {}", text_of(i), text_of(i + 1))));
  }
  return std::nullopt;
}

std::vector<std::string> run_once_words(const Instance& instance, const CacheLayout& cache,
                                        const Settings& config) {
  std::vector<std::string> values;
  for (const auto& [name, value] : config.items) values.push_back(name + "=" + value.str());
  std::vector<std::string> words{"run",
                                 instance.space().path.string(),
                                 "--once",
                                 "--device",
                                 instance.device().selector(),
                                 "--cache",
                                 cache.root().string(),
                                 "--config",
                                 values.empty() ? "default" : join(values, ",")};
  for (const auto& [name, value] : instance.problem().items)
    words.insert(words.end(), {"--problem", name + "=" + value.str()});
  return words;
}

}  // namespace

fs::path find_sanitizer(const DeviceInfo& device) {
  if (device.backend != Backend::cuda) {
    throw InputError(fmt::format("--sanitize needs a CUDA device, because {} does, and {} is none",
                                 sanitizer_program, device.selector()));
  }
  for (const std::string& folder : split(environment_variable("PATH").value_or(""), ':')) {
    if (fs::path file = fs::path(folder) / sanitizer_program; !folder.empty() && is_file(file))
      return file;
  }
  for (const cuda::Toolkit& toolkit : cuda::list_toolkits(device)) {
    if (auto file = toolkit.file(fs::path("bin") / sanitizer_program)) return *file;
  }
  throw InputError(fmt::format(
      "--sanitize needs {}, which is neither on the PATH nor in a CUDA Toolkit here. Install the "
      "toolkit's sanitizer package, or add its folder to the PATH.",
      sanitizer_program));
}

std::optional<Result> sanitize(const fs::path& sanitizer, const fs::path& warptune,
                               const Instance& instance, const CacheLayout& cache,
                               const Settings& config) {
  // memcheck comes first, since the other tools take every access to be within bounds.
  for (const std::string tool : {"memcheck", "racecheck", "initcheck", "synccheck"}) {
    // warptune makes driver calls that may fail, as in looking for a variable.
    std::vector<std::string> words{sanitizer.string(),    "--tool", tool, "--error-exitcode", "1",
                                   "--report-api-errors", "no"};
    // Without padding, an access just past one allocation may land in the next.
    if (tool == "memcheck") words.insert(words.end(), {"--padding", "256"});
    words.push_back(fs::canonical(warptune).string());
    std::ranges::move(run_once_words(instance, cache, config), std::back_inserter(words));
    const SubprocessEnd end = run_to_end({words});
    throw_if_interrupted();
    if (end.succeeded) continue;
    const auto finding = first_finding(end.output);
    if (!finding) {
      throw Error(fmt::format("{} could not check {}. The command was\n{}\nand it printed\n{}",
                              sanitizer_program, config.describe(), join(words, " "),
                              excerpt(end.output, 2000)));
    }
    return failed(config, tool == "memcheck" ? Status::out_of_bounds : Status::wrong_result,
                  fmt::format("{}'s {} reports: {}", sanitizer_program, tool, *finding));
  }
  return std::nullopt;
}

}  // namespace warptune
