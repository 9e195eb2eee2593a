#include "core/program/assemble.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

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
            std::vector<Replacement> replacements)
      : files_(sources.files()),
        pastes_headers_(!traits_of(backend).compiles_to_ptx),
        replacements_(std::move(replacements)) {
    answer_header_tests();
    std::ranges::sort(replacements_, {}, [](const Replacement& one) { return one.site.begin; });
    for (const auto& [name, value] : macros) {
      define_ += fmt::format("\n#define {} {}", name, value);
      undefine_ += fmt::format("#undef {}\n", name);
    }
  }

  /// `first` are the files to include before the main source.
  CompileRequest assemble(const std::vector<std::size_t>& first) {
    CompileRequest request;
    for (const std::size_t file : first)
      request.source += fmt::format("{}\n{}\n{}", define_, user_include(file), undefine_);
    request.source += rewrite(0);
    for (std::size_t file = 1; !pastes_headers_ && file < files_.size(); ++file) {
      request.headers.emplace_back(header_name(file), rewrite(file));
    }
    if (!first.empty()) return request;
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

  // Any other header is for a CUDA compiler to find, and OpenCL has none: see system_include().
  void answer_header_tests() {
    for (std::size_t file = 0; file < files_.size(); ++file) {
      for (const auto& [begin, end, is_found] : files_[file].header_tests) {
        if (!is_found && !pastes_headers_) continue;
        replacements_.push_back(
            {{}, {NameSite::Kind::macro, file, begin, end, true}, is_found ? " 1 " : " 0 "});
      }
    }
  }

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

}  // namespace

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

CompileRequest assemble(const SourceSet& sources, const Macros& macros, Backend backend,
                        std::vector<Replacement> replacements,
                        const std::vector<std::size_t>& pre_includes) {
  return Assembler(sources, macros, backend, std::move(replacements)).assemble(pre_includes);
}

}  // namespace warptune
