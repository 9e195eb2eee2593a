#include "tuner/results/result_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/support/files.hpp"
#include "core/support/text.hpp"
#include "tuner/results/cached_sets.hpp"
#include "tuner/results/gzip.hpp"
#include "tuner/results/kernel_tuner.hpp"
#include "tuner/results/ktt.hpp"
#include "tuner/results/set_json.hpp"
#include "tuner/results/t4.hpp"
#include "tuner/results/wisdom.hpp"

namespace warptune {
namespace {

constexpr std::size_t largest_result_file = std::size_t{256} << 20;

std::string text_of_file(const std::string& name, std::string bytes) {
  try {
    if (is_gzip(bytes)) bytes = gunzip(bytes, largest_result_file);
    bytes = normalise_text(std::move(bytes));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
  // After a power cut, a file system may pad the last write with zeros.
  bytes.resize(bytes.find_last_not_of('\0') + 1);
  return bytes;
}

void warn_of_unranked(ResultSet& set) {
  const auto count = std::ranges::count_if(
      set.records, [&](const Record& record) { return record.score && !set.cost_of(record); });
  if (count == 0) return;
  set.warnings.push_back(
      fmt::format("{}: results are compared by ratios, so the {} whose '{}' is not above 0 are not "
                  "ranked. The true best may be among them.",
                  set.origin, count, set.objective));
}

std::vector<ResultSet> set_alone(ResultSet set) {
  std::vector<ResultSet> sets;
  sets.push_back(std::move(set));
  return sets;
}

std::vector<ResultSet> read_any_format(const JsonText& text) {
  constexpr std::string_view readable =
      "warptune reads Kernel Tuner cache files, KTT's JSON, T4 results and Kernel Launcher wisdom.";
  if (trim(text.all()).empty()) text.fail({}, "the file is empty");
  if (trim(text.all()).starts_with('<') && contains(text.all(), "<TuningData"))
    text.fail({}, "this is KTT's XML. Have KTT load it, and save it with OutputFormat::JSON.");
  if (!trim(text.all()).starts_with('{'))
    text.fail({}, fmt::format("this is no result file. {}", readable));
  const JsonParts members = text.split(text.all(), '{', "a result file");
  const auto has = [&](std::string_view key) { return !members.find(key).empty(); };
  if (has("tunable_parameters") && has("key")) return read_wisdom(text, members);
  if (has("started") && has("conditions")) {
    text.fail({}, "this is one run's journal. Name the folder that holds entry.json instead.");
  }
  if (!members.rest.empty()) text.fail(members.rest, "more text follows the file's closing brace");
  if (has("cache")) return set_alone(read_kernel_tuner(text, members));
  if (has("results")) return set_alone(read_t4(text, members));
  if (has("Results")) return read_ktt(text, members);
  if (has("tunable_parameters") && has("data")) return read_stored_results(text, members);
  if (!members.closed) text.fail({}, "the file ends within its header, before any result");
  if (has("best") && has("conditions")) {
    ResultSet set;
    read_at(text, text.all(), "this entry", [&] {
      set = set_from_entry(parse_entry(std::string(text.all()), text.name()), text.name());
    });
    return set_alone(std::move(set));
  }
  if (has("ConfigurationSpace")) text.fail({}, "this is a T1 space, which holds no results");
  text.fail({}, fmt::format("this is JSON, but no result file. {}", readable));
}

}  // namespace

std::vector<ResultSet> parse_result_file(const std::string& name, std::string bytes) {
  try {
    std::vector<ResultSet> sets =
        read_any_format(JsonText(name, text_of_file(name, std::move(bytes))));
    for (ResultSet& set : sets) warn_of_unranked(set);
    return sets;
  } catch (const InputError&) {
    throw;
  } catch (const NewerFormat& error) {
    throw InputError(error.what());
  } catch (const Error& error) {
    throw InputError(fmt::format("{}: {}", name, error.what()));
  }
}

std::vector<ResultSet> read_result_file(const fs::path& path) {
  return parse_result_file(path.string(),
                           read_input_file(path, largest_result_file, "a result file"));
}

}  // namespace warptune
