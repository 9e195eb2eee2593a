#include "tuner/tools/report/compile_report.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/support/text.hpp"
#include "tuner/tools/report/table.hpp"

namespace warptune {
namespace {

std::string cell(const std::optional<std::uint64_t>& figure) {
  return figure ? std::to_string(*figure) : "";
}

std::string first_error_line(const std::string& log) {
  const std::vector<std::string> lines = split(log, '\n');
  const auto found = std::ranges::find_if(lines, [](const std::string& line) {
    return contains(line, "error") || contains(line, "fatal");
  });
  return excerpt(found != lines.end() ? *found : log.substr(0, log.find('\n')), 160);
}

}  // namespace

CompileReport::CompileReport(const Instance& instance, std::string compiler)
    : space_(instance.space().name),
      is_host_loop_(instance.space().driver.has_value()),
      target_(instance.device().traits().compiles_to_ptx ? instance.device().architecture
                                                         : instance.device().name),
      compiler_(std::move(compiler)) {}

void CompileReport::add(const Settings& problem, CompiledCandidate candidate) {
  std::string key = candidate.config.key();
  for (const CompiledKernel& kernel : candidate.kernels) key += kernel.digest;
  if (listed_.insert(std::move(key)).second) rows_.push_back({std::move(candidate), problem});
}

bool CompileReport::any_compiled() const {
  return std::ranges::any_of(rows_, [](const Row& row) { return row.error.empty(); });
}

std::string CompileReport::first_error() const {
  const auto failed =
      std::ranges::find_if(rows_, [](const Row& row) { return !row.error.empty(); });
  if (failed == rows_.end()) return "no configuration meets the constraints and fits the device";
  const std::string config = failed->config.describe();
  return fmt::format("{} does not compile:\n{}", config.empty() ? space_ : config, failed->error);
}

std::size_t CompileReport::compiled_now() const {
  std::set<std::string> distinct;
  for (const Row& row : rows_) {
    for (const CompiledKernel& kernel : row.kernels) {
      if (row.compiled_now) distinct.insert(kernel.digest);
    }
  }
  return distinct.size();
}

Json CompileReport::json() const {
  Json candidates = Json::array();
  for (const Row& row : rows_) {
    Json candidate{{"config", row.config},
                   {"problem", row.problem},
                   {"status", row.error.empty() ? "ok" : "compile_error"},
                   {"message", row.error},
                   {"resources", row.kernels.empty() ? Resources() : row.kernels[0].resources}};
    for (const CompiledKernel& kernel : row.kernels) {
      if (is_host_loop_) candidate["kernel_resources"][kernel.name] = kernel.resources;
    }
    candidates.push_back(std::move(candidate));
  }
  return {{"space", space_},
          {"target", target_},
          {"compiler", compiler_},
          {"compiled", compiled_now()},
          {"candidates", std::move(candidates)}};
}

std::string CompileReport::text() const {
  const auto is_of_first_problem = [&](const Row& row) {
    return row.problem.key() == rows_[0].problem.key();
  };
  const bool one_problem = std::ranges::all_of(rows_, is_of_first_problem);
  Table table({"problem", "configuration", "kernel", ">registers", ">spill bytes", ">shared bytes",
               "error"});
  std::size_t failures = 0;
  for (const Row& row : rows_) {
    const std::string problem = one_problem ? "" : row.problem.describe();
    if (!row.error.empty()) {
      ++failures;
      table.add({problem, row.config.describe(), "", "", "", "", first_error_line(row.error)});
      continue;
    }
    for (const auto& [name, digest, used, sizes] : row.kernels) {
      table.add({problem, row.config.describe(), is_host_loop_ ? name : "", cell(used.registers),
                 cell(used.spill_bytes), cell(used.shared_bytes), ""});
    }
  }
  return fmt::format("{} for {}, by {}\n{}{} of {} configurations compile; {} needed.\n", space_,
                     target_, compiler_, rows_.empty() ? "" : table.render("  "),
                     rows_.size() - failures, rows_.size(),
                     compiled_now() == 1 ? "1 compilation was"
                                         : fmt::format("{} compilations were", compiled_now()));
}

}  // namespace warptune
