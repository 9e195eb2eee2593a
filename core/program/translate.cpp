#include "core/program/translate.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <functional>
#include <set>

#include "core/program/kernel_tuner_prefix.hpp"
#include "core/support/text.hpp"
#include "embedded/portable_h.hpp"

namespace warptune {
namespace {

constexpr std::size_t largest_inlined_source = std::size_t{64} << 20;

std::string line_marker(std::size_t line, std::string name) {
  std::erase_if(name, [](char c) { return c == '"' || c == '\\'; });
  return fmt::format("\n#line {} \"{}\"\n", line, name);
}

/// NVRTC takes headers from memory. OpenCL gets them pasted in, which works on every runtime and
/// lets the runtime's own cache see an edit to a header.
class Assembler {
 public:
  Assembler(const SourceSet& sources, const Macros& macros, Backend backend,
            std::vector<Replacement> replacements = {})
      : files_(sources.files()),
        pastes_headers_(!traits_of(backend).compiles_to_ptx),
        replacements_(std::move(replacements)) {
    std::ranges::sort(replacements_, {}, [](const Replacement& one) { return one.site.begin; });
    for (const auto& [name, value] : macros) {
      define_ += fmt::format("\n#define {} {}", name, value);
      undefine_ += fmt::format("#undef {}\n", name);
    }
  }

  CompileRequest assemble() {
    CompileRequest request;
    request.source = rewrite(0);
    for (std::size_t file = 1; !pastes_headers_ && file < files_.size(); ++file) {
      request.headers.emplace_back(header_name(file), rewrite(file));
    }
    const SourceFile& main = files_[0];
    for (const Directive& directive : main.directives) {
      if (directive.kind != Directive::Kind::system_include || directive.end > main.preamble_end)
        continue;
      request.opening_includes +=
          main.text.substr(directive.begin, directive.end - directive.begin) + '\n';
    }
    return request;
  }

 private:
  static std::string header_name(std::size_t file) { return fmt::format("warptune_{}.h", file); }

  [[nodiscard]] std::string stretch(std::size_t file, std::size_t begin, std::size_t end) const {
    const std::string& original = files_[file].text;
    std::string text;
    for (const auto& [name, site, value] : replacements_) {
      if (site.file != file || site.begin < begin || site.end > end) continue;
      text += original.substr(begin, site.begin - begin) + value;
      begin = site.end;
    }
    return text.append(original, begin, end - begin);
  }

  std::string rewrite(std::size_t index) {
    const SourceFile& file = files_[index];
    open_files_.push_back(index);
    std::string text = line_marker(1, file.name);
    if (index == 0 && file.preamble_end == 0) text.insert(0, define_);
    std::size_t copied = 0;
    bool once = false;
    for (const Directive& directive : file.directives) {
      text += stretch(index, copied, directive.begin);
      copied = directive.end;
      once = once || directive.kind == Directive::Kind::pragma_once;
      const bool macros_defined = index != 0 || directive.end > file.preamble_end;
      text += replacement(file, directive, macros_defined);
      if (index == 0 && directive.end == file.preamble_end) text += define_;
      text += line_marker(directive.line, file.name);
      if (text.size() > largest_inlined_source) {
        throw InputError(fmt::format("{} grows past {} with its headers pasted in", file.name,
                                     format_bytes(largest_inlined_source)));
      }
    }
    text += stretch(index, copied, file.text.size());
    open_files_.pop_back();
    if (!once) return text + '\n';
    return fmt::format("#ifndef WARPTUNE_ONCE_{0}\n#define WARPTUNE_ONCE_{0}{1}\n#endif\n", index,
                       text);
  }

  std::string replacement(const SourceFile& file, const Directive& directive, bool macros_defined) {
    std::string text;
    switch (directive.kind) {
      case Directive::Kind::pragma_once: return {};
      case Directive::Kind::user_include: return user_include(directive.file);
      case Directive::Kind::portable_include:
        text = line_marker(1, "warptune/portable.h") + std::string(embedded::portable_h);
        break;
      case Directive::Kind::system_include:
        text = line_marker(directive.line, file.name) +
               system_include(file.text.substr(directive.begin, directive.end - directive.begin));
    }
    return macros_defined ? undefine_ + text + define_ : text;
  }

  // An OpenCL runtime has no headers of its own to offer, but would search the working directory,
  // where an edit goes unnoticed.
  [[nodiscard]] std::string system_include(const std::string& directive) const {
    if (!pastes_headers_ || contains(directive, "<opencl-c")) return directive;
    return fmt::format("#error {} is neither beside this file nor in kernel.include_dirs",
                       directive.substr(directive.find_first_of("<\"")));
  }

  std::string user_include(std::size_t file) {
    // A file that includes itself, directly or not, is stopped there by its guard.
    if (file == 0) return {};
    if (!pastes_headers_) return fmt::format("#include \"{}\"", header_name(file));
    return std::ranges::count(open_files_, file) > 0 ? std::string() : rewrite(file);
  }

  const std::vector<SourceFile>& files_;
  bool pastes_headers_;
  std::vector<Replacement> replacements_;
  std::string define_;
  std::string undefine_;
  std::vector<std::size_t> open_files_;
};

// The lines that are added to a branch count even where it is skipped, and its #line does not.
// assert() puts line numbers into the machine code, which must be that of the user's own build.
// Other compilers' requests stay as they are, since stored winners are found by their digests.
void restore_line_numbers(const SourceSet& sources, std::vector<Replacement>& replacements) {
  for (std::size_t index = 0; index < sources.files().size(); ++index) {
    const SourceFile& file = sources.files()[index];
    if (file.directives.empty()) continue;
    for (const auto& [offset, line] : file.branches) {
      replacements.push_back(
          {{}, {NameSite::Kind::macro, index, offset, offset, true}, line_marker(line, file.name)});
    }
  }
}

std::vector<const Variable*> variables_of(const Space& space) {
  std::vector<const Variable*> variables;
  for (const Variable& dimension : space.problem) variables.push_back(&dimension);
  for (const Variable& parameter : space.parameters) variables.push_back(&parameter);
  std::ranges::sort(variables, {}, &Variable::name);
  return variables;
}

std::string substitute(std::string_view function, const Space& space, const Bindings& bindings) {
  const std::vector<const Variable*> variables = variables_of(space);
  std::string result;
  std::size_t copied = 0;
  for_each_word(function, [&](std::string_view word) {
    const auto found = std::ranges::find(variables, word, &Variable::name);
    if (found == variables.end()) return;
    const auto begin = static_cast<std::size_t>(word.data() - function.data());
    result += function.substr(copied, begin - copied);
    result += spell_in_c(bindings[(*found)->slot]);
    copied = begin + word.size();
  });
  return result + std::string(function.substr(copied));
}

// `template <int TILE>` or `int block_size` would become `int 32`. A text value is no such error,
// as where it renames a function, unless it is meant as a template's argument.
bool would_break_declaration(const Variable& variable, const Value& value,
                             const KernelSpec& kernel) {
  bool is_template_argument = false;
  const std::string_view function = kernel.function;
  for_each_word(function.substr(std::min(function.find('<'), function.size())),
                [&](std::string_view word) { is_template_argument |= word == variable.name; });
  // For NVRTC, host code stands under an #if, and may use the name as it likes.
  return (!value.is_text() || is_template_argument) &&
         kernel.sources->declares(variable.name, kernel.compiler.has_value());
}

Macros macros_for(const Space& space, const KernelSpec& kernel, const Bindings& bindings,
                  const std::vector<std::string>& options) {
  const std::vector<const Variable*> variables = variables_of(space);
  // An option or a text value can name a parameter too.
  std::set<std::string, std::less<>> other_words;
  const auto remember = [&](std::string_view word) { other_words.emplace(word); };
  for (const std::string& option : options) for_each_word(option, remember);
  for (const Variable* variable : variables) {
    const Value& value = bindings[variable->slot];
    if (value.is_text()) for_each_word(value.text(), remember);
  }

  Macros macros;
  for (const Variable* variable : variables) {
    if (variable->define == Define::never || variable->define == Define::replace) continue;
    const bool always = variable->define == Define::always;
    const auto offer = [&](const std::string& name, const std::string& value) {
      if (always || kernel.sources->contains_word(name) || other_words.contains(name))
        macros.emplace_back(name, value);
    };
    const Value& value = bindings[variable->slot];
    if (always || !would_break_declaration(*variable, value, kernel))
      offer(variable->name, spell_in_c(value));
    if (value.is_text()) offer(flag_for(variable->name, value.text()), "1");
  }
  return macros;
}

}  // namespace

std::string flag_for(const std::string& name, const std::string& text) {
  std::string flag = name + "_" + text;
  std::ranges::replace_if(flag, std::not_fn(is_word_character), '_');
  return flag;
}

CompileRequest assemble(const SourceSet& sources, const Macros& macros, Backend backend) {
  return Assembler(sources, macros, backend).assemble();
}

CudaCompiler compiler_for(const KernelSpec& kernel, const Bindings& bindings,
                          const DeviceInfo& device) {
  if (!kernel.compiler) return CudaCompiler::nvrtc;
  const std::string name = kernel.compiler->evaluate(bindings).str();
  if (name == "nvrtc") return CudaCompiler::nvrtc;
  if (name != "nvcc") {
    kernel.compiler->fail(bindings, fmt::format("there is no compiler '{}'", name),
                          "The choices are nvrtc and nvcc.");
  }
  if (!device.traits().compiles_to_ptx) {
    kernel.compiler->fail(bindings, fmt::format("nvcc cannot compile for {}", device.selector()),
                          "Choose a CUDA device, or write \"'nvcc' if device.backend == 'cuda' "
                          "else 'nvrtc'\".");
  }
  return CudaCompiler::nvcc;
}

BuildSettings build_settings(const Instance& instance, const KernelSpec& kernel,
                             const Settings& config) {
  const Space& space = instance.space();
  const Bindings bindings = instance.bind(config);
  BuildSettings build;
  for (const CompileOption& option : kernel.options) {
    if (!option.text.empty() && option.when.holds(bindings)) build.options.push_back(option.text);
  }
  if (kernel.convention == Convention::kernel_tuner) {
    build.macros = KernelTunerPrefix(instance, kernel, bindings, build.options).macros();
  } else {
    build.macros = macros_for(space, kernel, bindings, build.options);
  }
  for (const auto& [name, value] : kernel.defines) {
    if (!kernel.sources->contains_word(name) && !kernel.sources->pastes_tokens()) continue;
    build.macros.emplace_back(name, spell_in_c(value.evaluate(bindings)));
  }
  build.replacements = replacements_for(space, kernel, bindings);
  build.function = substitute(kernel.function, space, bindings);
  const std::uint64_t cap = kernel.max_registers.count(bindings);
  build.max_registers = instance.device().honours_register_cap() ? cap : 0;
  build.compiler = compiler_for(kernel, bindings, instance.device());
  return build;
}

CompileRequest translate(const Instance& instance, const KernelSpec& kernel,
                         const Settings& config) {
  BuildSettings build = build_settings(instance, kernel, config);
  if (build.compiler == CudaCompiler::nvcc)
    restore_line_numbers(*kernel.sources, build.replacements);
  CompileRequest request = Assembler(*kernel.sources, build.macros, instance.device().backend,
                                     std::move(build.replacements))
                               .assemble();
  if (kernel.convention == Convention::kernel_tuner) {
    KernelTunerPrefix(instance, kernel, instance.bind(config), build.options)
        .apply_unroll_factors(request);
  }
  request.function = std::move(build.function);
  request.options = std::move(build.options);
  request.max_registers = build.max_registers;
  request.compiler = build.compiler;
  if (kernel.compiler) {
    request.working_folder = instance.space().path.parent_path();
    for (const auto& folder : kernel.sources->search_folders())
      request.search_folders.push_back(folder);
  }
  return request;
}

}  // namespace warptune
