#include "core/program/source_options.hpp"

#include "core/device/compile_options.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

// OpenCL takes its options as one text, which it splits at spaces unless they are in quotes. CUDA's
// own headers have templates of T, which an option would reach.
bool must_be_source_text(std::string_view name, std::string_view value, const DeviceInfo& device) {
  if (device.traits().compiles_to_ptx) return name == "T";
  return contains(value, " ") && !value.starts_with('"');
}

}  // namespace

SourceOptions split_source_options(const BuildSettings& build, const SourceSet& sources,
                                   const DeviceInfo& device) {
  SourceOptions split;
  std::vector<std::string> words = option_words(build.options);
  for (const std::string& header : take_pre_includes(words)) {
    if (const auto file = sources.pre_include(header)) {
      split.pre_includes.push_back(*file);
    } else {
      words.push_back("--pre-include=" + header);
    }
  }
  std::vector<std::string> others;
  for (std::size_t i = 0; i < words.size(); ++i) {
    std::vector<std::string> option{words[i]};
    if ((words[i] == "-D" || words[i] == "--define-macro") && i + 1 < words.size())
      option = {"-D" + words[++i]};
    others.push_back(option_item(option[0]));
    for (const std::string& definition : take_option(option, {"-D", "--define-macro"})) {
      const std::size_t equals = definition.find('=');
      if (equals == std::string::npos) continue;
      const std::string name = definition.substr(0, equals);
      const std::string value = definition.substr(equals + 1);
      if (!must_be_source_text(name, value, device)) continue;
      split.macros.emplace_back(name, value);
      others.pop_back();
    }
  }
  // Stored binaries are found by the options as they were written.
  split.remaining = split.pre_includes.empty() && split.macros.empty() ? build.options : others;
  return split;
}

}  // namespace warptune
