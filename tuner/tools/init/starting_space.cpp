#include "tuner/tools/init/starting_space.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/space/space.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/tools/init/default_compiler.hpp"
#include "tuner/tools/init/remedies.hpp"
#include "tuner/tools/init/space_text.hpp"
#include "tuner/tools/init/type_probe.hpp"

namespace warptune::init {
namespace {

/// `function` may give the parameters' types, to choose among overloads.
bool is_named(const KernelDeclaration& kernel, const std::string& function) {
  const std::string wanted = spelled(tokens_in(function));
  const std::string name = contains(wanted, "(")
                               ? spelled(tokens_in(kernel.name + "(" + kernel.signature + ")"))
                               : kernel.name;
  return name == wanted || name.ends_with("::" + wanted);
}

const KernelDeclaration& choose_kernel(const Declarations& found, const SourceSet& sources,
                                       const InitRequest& request) {
  const std::string& function = request.function;
  const std::string source = request.source;
  std::vector<std::string> names;
  for (const KernelDeclaration& kernel : found.kernels) {
    if (is_named(kernel, function)) return kernel;
    const std::string name =
        kernel.name + (contains(function, "(") ? "(" + kernel.signature + ")" : "");
    add_once(names, name);
  }
  const char* const remedy = sources.pastes_tokens() || sources.contains_word(function)
                                 ? " If a macro makes the kernel, write its space by hand."
                                 : "";
  if (names.empty())
    throw InputError(source + " defines no __global__, __kernel or WT_KERNEL function." + remedy);
  if (!function.empty()) {
    throw InputError(fmt::format("{} has no kernel '{}'. {}{}", source, function,
                                 suggest(function, names), remedy));
  }
  const KernelDeclaration& first = found.kernels[0];
  if (std::ranges::all_of(found.kernels, [&](const KernelDeclaration& other) {
        return other.name == first.name || (first.is_compiled && !other.is_compiled);
      }))
    return first;
  throw InputError(fmt::format("{} has several kernels: {}. Choose one with --function.", source,
                               join(names, ", ")));
}

// A macro that the user fixes is no parameter, unless it is the block's size.
void define(const std::string& macro, Outline& outline) {
  const std::string name = macro.substr(0, macro.find('='));
  if (!is_identifier(name)) throw InputError(fmt::format("-D: '{}' is no macro's name", name));
  if (std::ranges::count(outline.block, name) > 0) return;
  outline.options.push_back("-D" + macro);
  std::erase_if(outline.parameters, [&](const Parameter& parameter) {
    return parameter.name == name && !has_word(outline.function, name);
  });
}

void check_paths(const InitRequest& request) {
  if (!is_file(request.source)) throw InputError("there is no file " + request.source.string());
  for (const fs::path& folder : request.include_dirs) {
    if (!is_folder(folder)) throw InputError("-I: there is no folder " + folder.string());
  }
}

}  // namespace

StartingSpace write_starting_space(const InitRequest& request) {
  check_paths(request);
  std::vector<fs::path> folders = request.include_dirs;
  std::ranges::copy(folders_of_missing_headers(SourceSet(request.source, folders), request.source),
                    std::back_inserter(folders));
  const SourceSet sources(request.source, folders);
  std::vector<std::string> options;
  for (const std::string& macro : request.macros) options.push_back("-D" + macro);
  const Declarations found = read_declarations(sources, options);
  const KernelDeclaration& kernel = choose_kernel(found, sources, request);
  Outline outline = outline_of(kernel, found, sources);
  outline.include_dirs = folders;
  for (const std::string& macro : request.macros) define(macro, outline);
  outline.is_cuda = request.source.extension() != ".cl" && !has_token(kernel.body, "__kernel") &&
                    kernel.body[0] != "kernel";
  outline.uses_nvcc = outline.is_cuda && !found.is_portable && found.has_bare_host_code;

  const DeviceInfo device =
      device_to_compile_for(outline.is_cuda ? Backend::cuda : Backend::opencl);
  DefaultCompiler compiler(request.source, request.space, sources, device);
  Attempt settled = compiler.settle(outline);
  outline = std::move(settled.outline);
  StartingSpace space{outline.function, {}, {}, {}};
  if (settled.compiler == nullptr) {
    outline.uses_nvcc |= outline.is_cuda && !found.is_portable && includes_host_headers(sources);
    space.warnings.push_back(
        "the default was not compiled, and types were read from the text alone: " + settled.log);
  } else if (settled.compiled) {
    space.compiled_by = fmt::format("{} for {}", settled.compiler_name,
                                    outline.is_cuda ? device.architecture : device.name);
  } else {
    space.warnings.push_back(
        fmt::format("the default does not compile with {}:\n{}\nIf your build defines macros or "
                    "names folders of headers, give them with -D and -I.",
                    settled.compiler_name, errors_in(settled.log)));
  }
  if (settled.compiler != nullptr && outline.is_cuda)
    measure_types(outline.arguments, found, *settled.compiler, settled.request);
  for (Declared& argument : outline.arguments) {
    // The text does not show the padding that an attribute asks for.
    if (argument.measured || !sources.contains_word("aligned") ||
        !sources.contains_word("__attribute__"))
      resolve_pointee(argument, found);
  }

  space.yaml = write_space(outline, request.source, request.space.parent_path(), space.warnings);
  try {
    load_space_text(space.yaml, request.space);
  } catch (const InputError& error) {
    space.warnings.push_back(fmt::format("the space needs an edit: {}", error.what()));
  }
  return space;
}

}  // namespace warptune::init
