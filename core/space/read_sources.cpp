#include <fmt/core.h>

#include <algorithm>

#include "core/device/compile_options.hpp"
#include "core/source/system_headers.hpp"
#include "core/space/possible_values.hpp"
#include "core/space/reading.hpp"
#include "core/support/files.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

/// Of all options, whatever their conditions are.
std::vector<std::string> words_of_options(const KernelSpec& kernel) {
  std::vector<std::string> items;
  for (const CompileOption& option : kernel.options) items.push_back(option.text);
  return option_words(items);
}

std::vector<fs::path> include_dirs_in_options(const KernelSpec& kernel, const Space& space) {
  std::vector<std::string> words = words_of_options(kernel);
  std::vector<fs::path> folders;
  for (const std::string& list : take_option(words, {"-I", "--include-path"})) {
    for (const std::string& name : split(list, ',')) {
      const fs::path folder = space.path.parent_path() / name;
      if (is_folder(folder) && !holds_system_headers(folder)) folders.push_back(folder);
    }
  }
  return folders;
}

/// Every text that the space can define the macro as.
std::vector<std::string> values_of_macro(const std::string& name, const KernelSpec& kernel,
                                         const Space& space, const Location& include) {
  std::optional<Value::List> values = Value::List{};
  for (const auto* variables : {&space.problem, &space.parameters}) {
    const auto variable = std::ranges::find(*variables, name, &Variable::name);
    if (variable == variables->end() || variable->define == Define::never) continue;
    // An application may give a problem that the space does not list.
    values = variables == &space.parameters ? possible_values(*variable) : std::nullopt;
  }
  if (const auto define = kernel.defines.find(name); define != kernel.defines.end()) {
    const bool follows_problem = std::ranges::any_of(
        define->second.names_used(),
        [&](const ScopeName& used) { return used.slot < space.first_parameter_slot(); });
    values = follows_problem ? std::nullopt : possible_values(define->second, space);
  }
  if (!values) {
    include.fail(fmt::format("warptune must know every header, and cannot list the values of '{}', "
                             "which names this one",
                             name),
                 "Choose among plain #include lines with #if.");
  }
  std::vector<std::string> texts;
  for (const Value& value : *values) texts.push_back(value.str());
  std::vector<std::string> words = words_of_options(kernel);
  for (const std::string& definition : take_option(words, {"-D", "--define-macro"})) {
    if (definition.starts_with(name + "=")) texts.push_back(definition.substr(name.size() + 1));
  }
  return texts;
}

// Only nvcc reads headers from the disk. The other compilers are handed them under other names.
void follow_computed_includes(SourceSet& sources, const KernelSpec& kernel, const Space& space) {
  const auto where = sources.computed_include();
  if (!where) return;
  const auto compilers = kernel.compiler ? possible_values(*kernel.compiler, space) : std::nullopt;
  if (!compilers || std::ranges::count(*compilers, Value("nvrtc")) > 0) {
    where->fail("warptune must know every header, and cannot follow an #include that a macro names",
                "Choose among plain #include lines with #if, or say 'compile: {compiler: nvcc}'.");
  }
  sources.add_computed_includes(
      [&](const std::string& name) { return values_of_macro(name, kernel, space, *where); });
}

fs::path find_source(const YamlNode& source, const Space& space) {
  const fs::path path = read_path(source, space);
  if (!is_file(path)) {
    std::vector<std::string> neighbours;
    for (const fs::path& file : list_folder(path.parent_path())) {
      neighbours.push_back(file.filename().string());
    }
    source.where.fail(fmt::format("there is no file {}", path.lexically_normal().string()),
                      fmt::format("Paths start at the space's folder. {}",
                                  suggest(path.filename().string(), neighbours)));
  }
  return path;
}

}  // namespace

std::shared_ptr<const SourceSet> read_sources(const YamlNode& source, const YamlNode* include_dirs,
                                              const KernelSpec& kernel, const Space& space) {
  if (!space.has_sources) return nullptr;
  const bool is_text = source.key == "code";
  const fs::path path = is_text ? space.path : find_source(source, space);
  std::vector<fs::path> folders;
  if (include_dirs != nullptr) {
    for (const YamlNode* item : include_dirs->items()) {
      folders.push_back(read_path(*item, space));
      if (!is_folder(folders.back())) {
        item->where.fail(
            fmt::format("there is no folder {}", folders.back().lexically_normal().string()),
            "Paths start at the space's folder.");
      }
    }
  }
  for (const fs::path& folder : include_dirs_in_options(kernel, space)) folders.push_back(folder);
  const auto sources =
      is_text ? std::make_shared<SourceSet>(path, "kernel.code", source.text(), folders)
              : std::make_shared<SourceSet>(path, folders);
  std::vector<std::string> words = words_of_options(kernel);
  for (const std::string& header : take_pre_includes(words))
    sources->add_pre_include(header, space.path.parent_path());
  follow_computed_includes(*sources, kernel, space);
  return sources;
}

}  // namespace warptune
