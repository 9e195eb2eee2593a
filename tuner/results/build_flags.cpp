#include "tuner/results/build_flags.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "cache/select.hpp"
#include "core/cuda/target.hpp"
#include "core/device/compile_options.hpp"
#include "core/program/translate.hpp"
#include "core/space/occupancy.hpp"
#include "core/support/files.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/results/tuned_space.hpp"

namespace warptune {
namespace {

std::string describe_launch(const KernelSpec& kernel, const Bindings& bindings) {
  const LaunchShape shape = evaluate_launch(kernel.launch, bindings);
  std::string text = "block " + describe_axes(shape.block);
  std::vector<std::string> formulas;
  for (const Expression& axis : kernel.launch.grid) formulas.push_back(axis.text());
  if (!formulas.empty()) {
    text += ", grid " + (can_evaluate(kernel.launch.grid, bindings) ? describe_axes(shape.grid)
                                                                    : join(formulas, " by "));
  }
  if (volume(shape.cluster) > 1) text += ", cluster " + describe_axes(shape.cluster);
  if (shape.shared_bytes > 0)
    text += fmt::format(", {} bytes of shared memory", shape.shared_bytes);
  return text;
}

// Only the binary knows whether it took a target or a cap that the options did not give it.
std::vector<std::string> options_added_to(const fs::path& origin, const std::string& digest) {
  const EntryFolder folder{is_folder(origin) ? origin : origin.parent_path()};
  const auto packed = read_file_if_present(folder.binary_file(digest));
  const auto binary = packed ? unpack_binary(*packed) : std::nullopt;
  return binary ? binary->added_options : std::vector<std::string>();
}

// Whether the #define at `offset` follows an `#ifndef NAME` or an `#if !defined(NAME)`.
bool yields_to_option(const std::string& source, std::size_t offset, const std::string& name) {
  std::string code = blank_comments_and_literals(source.substr(0, offset));
  std::erase_if(code, [](char c) { return is_space(c) || c == '(' || c == ')'; });
  return code.ends_with(fmt::format("#ifndef{0}#define{0}", name)) ||
         code.ends_with(fmt::format("#if!defined{0}#define{0}", name));
}

// A build's -arch=sm_90a also makes PTX for compute_90, which cannot hold sm_90a's instructions.
void spell_target(std::vector<std::string>& flags, std::vector<std::string>& added,
                  const DeviceInfo& device) {
  std::vector<std::string> others = flags;
  auto target = cuda::take_target(others, device.compute_capability);
  std::vector<std::string> stated = flags;
  if (target && (is_digit(target->code.back()) ||
                 take_option(stated, {"-arch", "--gpu-architecture"}).empty()))
    target.reset();
  if (auto needed = cuda::take_target(added, device.compute_capability)) target = std::move(needed);
  if (target) {
    flags = std::move(others);
    flags.push_back(target->nvcc_option());
  } else if (others == flags) {
    flags.push_back("-arch=" + device.architecture);
  }
}

BuildFlags flags_for(const Instance& instance, const KernelSpec& kernel, const Settings& config,
                     const fs::path& origin) {
  const BuildSettings settings = build_settings(instance, kernel, config);
  const bool is_for_nvcc = instance.device().traits().compiles_to_ptx;
  BuildFlags build{kernel.name,
                   settings.function,
                   option_words(settings.options),
                   {},
                   !is_for_nvcc || settings.compiler == CudaCompiler::nvcc,
                   describe_launch(kernel, instance.bind(config))};
  std::vector<std::string>& flags = build.flags;
  std::vector<std::string> added =
      options_added_to(origin, translate(instance, kernel, config).digest());
  if (is_for_nvcc) spell_target(flags, added, instance.device());
  if (settings.max_registers != 0) {
    flags.push_back(fmt::format("{}={}", is_for_nvcc ? "-maxrregcount" : "-cl-nv-maxrregcount",
                                settings.max_registers));
  }
  flags.insert(flags.end(), added.begin(), added.end());

  // nvcc would start another macro at a comma.
  const auto define = [&](const std::string& name, const std::string& value) {
    const std::string flag =
        fmt::format("-D{}={}", name, is_for_nvcc ? replace_all(value, ",", "\\,") : value);
    add_once(flags, flag);
  };
  for (const auto& [name, value] : settings.macros) define(name, value);
  for (const auto& [name, site, text] : settings.replacements) {
    const std::string value(trim(text));
    const bool is_macro = site.kind == NameSite::Kind::macro;
    const std::string& source = kernel.sources->files()[site.file].text;
    if (is_macro && value != suffix_for_undefined) define(name, value);
    if (trim(std::string_view(source).substr(site.begin, site.end - site.begin)) == value) continue;
    if (is_macro && value != suffix_for_undefined && yields_to_option(source, site.begin, name))
      continue;
    build.edits.push_back(
        {name, value, kernel.sources->location_in(site.file, site.begin + 1).describe(), is_macro});
  }
  return build;
}

WinnerBuild build_for(const Instance& instance, const Settings& config, const fs::path& origin) {
  WinnerBuild build{config, {}};
  for (const KernelSpec* kernel : instance.kernels_of(config))
    build.kernels.push_back(flags_for(instance, *kernel, config, origin));
  return build;
}

}  // namespace

WinnerBuild build_of_winner(const ResultSet& set, std::shared_ptr<const Space> space) {
  if (!set.run_identity || set.imported) {
    throw InputError(set.origin +
                     " is from another tuner, so there is no space to say how its parameters reach "
                     "the compiler");
  }
  space = tuned_space(*set.run_identity, space, "the winner of " + set.describe());
  const std::vector<const Record*> ranked = set.ranked();
  if (ranked.empty()) throw InputError(set.describe() + " has no valid result");

  const Instance instance(space, set.run_identity->device, set.run_identity->problem);
  return build_for(instance, set.config_at(ranked[0]->point), set.origin);
}

std::optional<WinnerBuild> build_of_variant(const CacheLayout& cache, const Instance& instance) {
  const Selection selection = select(cache, instance, {});
  if (selection.source != Source::dispatched) return std::nullopt;
  return build_for(instance, selection.config, selection.file());
}

BuildFlags build_of(const Instance& instance, const Settings& config, const fs::path& entry) {
  return flags_for(instance, instance.space().kernels[0], config, entry);
}

std::string write_flags(const WinnerBuild& build) {
  std::string text;
  for (const BuildFlags& kernel : build.kernels) {
    std::vector<std::string> words;
    for (const std::string& flag : kernel.flags) words.push_back(quoted_for_shell(flag));
    text += join(words, " ") + '\n';
  }
  return text;
}

std::vector<std::string> notes_on(const WinnerBuild& build) {
  std::vector<std::string> notes;
  for (const BuildFlags& kernel : build.kernels) {
    notes.push_back(fmt::format("launch {} with {}", kernel.function, kernel.launch));
    for (const auto& [name, value, place, is_macro] : kernel.edits) {
      if (value == suffix_for_undefined) {
        notes.push_back(fmt::format("{}: remove this #define of {}", place, name));
        continue;
      }
      notes.push_back(fmt::format(
          "{}: no option can override this {}. Change its value to {}{}", place, name, value,
          is_macro ? fmt::format(", or put it between '#ifndef {}' and '#endif'", name) : ""));
    }
  }
  if (!std::ranges::all_of(build.kernels, &BuildFlags::timed_as_built)) {
    notes.emplace_back(
        "NVRTC compiled this winner, and nvcc may rank the candidates differently. For an nvcc "
        "build, tune with 'compile: {compiler: nvcc}'");
  }
  return notes;
}

void to_json(Json& json, const WinnerBuild& build) {
  json = {{"config", build.config}, {"kernels", Json::array()}};
  for (const BuildFlags& kernel : build.kernels) {
    Json edits = Json::array();
    for (const auto& [name, value, place, is_macro] : kernel.edits)
      edits.push_back({{"name", name},
                       {"value", value == suffix_for_undefined ? Json() : Json(value)},
                       {"place", place}});
    json["kernels"].push_back({{"kernel", kernel.kernel},
                               {"function", kernel.function},
                               {"flags", kernel.flags},
                               {"edits", std::move(edits)},
                               {"launch", kernel.launch}});
  }
}

}  // namespace warptune
