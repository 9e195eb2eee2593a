#include "core/cuda/nvcc/translation_unit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/source/lexer.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

constexpr std::string_view copy_prefix = "warptune_copy_";
constexpr std::string_view request_prefix = "warptune_request_";

// Of one width, so that mangled names stay valid when one takes the place of another.
std::string copy_name(std::size_t copy) {
  return fmt::format("{}{:03}", copy_prefix, copy);
}

std::string request_name(std::size_t request) {
  return fmt::format("{}{:03}", request_prefix, request);
}

// System headers cannot stand in a namespace, so they are included before it. Which ones those are,
// and under which macros, follows from the source's directives alone. Each of the user's macros is
// saved where it is first set, so that it can be put back for the code that follows.
std::string directives_of(const std::string& text, std::set<std::string>& macros) {
  std::string kept;
  const std::string code = blank_comments_and_literals(text);
  for_each_line(text, code, Lines::logical, [&](const SourceLine& line) {
    const bool is_for_code = line.keyword == "pragma" && !line.subject.ends_with("_macro");
    if (line.keyword.empty() || line.keyword == "line" || is_for_code) return;
    if (line.keyword == "define" || line.keyword == "undef") {
      macros.emplace(line.subject);
      kept += fmt::format(
          "#ifndef warptune_saved_{0}\n#define warptune_saved_{0}\n#pragma push_macro(\"{0}\")\n"
          "#endif\n",
          line.subject);
    }
    const std::string_view directive = line.text.substr(line.code.find('#'));
    const std::size_t comment = directive.rfind("/*");
    const bool comment_goes_on =
        comment != std::string_view::npos && !contains(directive.substr(comment), "*/");
    kept += fmt::format("{}{}\n", directive, comment_goes_on ? "*/" : "");
  });
  return kept;
}

// Line numbers stay, since assert() puts them into the machine code.
std::string code_of(const std::string& text, const std::string& copy) {
  std::string kept;
  const std::string code = blank_comments_and_literals(text);
  for_each_line(text, code, Lines::logical, [&](const SourceLine& line) {
    std::string written(line.text);
    const std::size_t quote = written.find('"');
    if (line.keyword.starts_with("include") && !contains(line.text, "\"warptune_"))
      written = "// " + written;
    if (line.keyword == "line" && quote != std::string::npos) written.insert(quote + 1, copy + "/");
    // Functions with C linkage are one and the same in every namespace.
    for (std::size_t at = written.size(); at > 0;) {
      at = written.rfind("\"C\"", at - 1);
      if (at == std::string::npos) break;
      if (at < line.code.size() && trim(line.code.substr(0, at)).ends_with("extern"))
        written.insert(at + 2, "++");
    }
    (kept += written) += '\n';
  });
  return kept;
}

std::string for_each_macro(const std::set<std::string>& macros, std::string_view pattern) {
  std::string text;
  for (const std::string& macro : macros) text += replace_all(pattern, "NAME", macro);
  return text;
}

// The function makes the compiler name this place when a template fails to instantiate.
std::string marker_for(const CompileRequest& request, std::size_t index) {
  return fmt::format(
      "\n#line 1 \"{0}\"\n"
      "void {0}() {{ (void){1}; }} "
      "extern \"C\" {{ __device__ void* {2} = (void*){1}; }}\n",
      request_name(index), request.function, TranslationUnit::address_variable(index));
}

// As a string's first characters stand in PTX.
std::string as_ptx_bytes(std::string_view text) {
  std::string bytes;
  for (const char c : text) bytes += fmt::format("{}, ", static_cast<int>(c));
  return bytes;
}

}  // namespace

TranslationUnit::TranslationUnit(const std::vector<const CompileRequest*>& requests) {
  std::vector<const CompileRequest*> originals;
  std::vector<std::string> markers;
  for (const CompileRequest* request : requests) {
    const auto equal = std::ranges::find_if(originals, [&](const CompileRequest* other) {
      return other->source == request->source && other->headers == request->headers;
    });
    const auto copy = static_cast<std::size_t>(equal - originals.begin());
    if (copy == originals.size()) originals.push_back(request);
    markers.resize(originals.size());
    markers[copy] += marker_for(*request, copy_of_.size());
    copy_of_.push_back(copy);
  }
  copies_ = originals.size();
  files_.emplace_back(main_file, "");
  if (copies_ > 1) {
    for (std::size_t copy = 0; copy < copies_; ++copy)
      add_copy(*originals[copy], copy, markers[copy]);
    return;
  }
  files_[0].second = originals[0]->source + markers[0];
  files_.insert(files_.end(), originals[0]->headers.begin(), originals[0]->headers.end());
}

void TranslationUnit::add_copy(const CompileRequest& request, std::size_t copy,
                               const std::string& markers) {
  const std::string name = copy_name(copy);
  std::set<std::string> macros;
  const auto add = [&](const std::string& file, const std::string& text) {
    files_.emplace_back(fmt::format("{}/includes/{}", name, file), directives_of(text, macros));
    files_.emplace_back(fmt::format("{}/{}", name, file), code_of(text, name));
  };
  add(main_file, request.source);
  for (const auto& [file, text] : request.headers) add(file, text);

  std::string& text = files_[0].second;
  text += fmt::format("#include \"{}/includes/{}\"\n", name, main_file);
  text += for_each_macro(macros,
                         "#ifdef warptune_saved_NAME\n#undef warptune_saved_NAME\n"
                         "#pragma pop_macro(\"NAME\")\n#endif\n");
  text += for_each_macro(macros, "#pragma push_macro(\"NAME\")\n");
  text += fmt::format("namespace {0} {{\n#include \"{0}/{1}\"\n{2}}}\n#line 1 \"{1}\"\n", name,
                      main_file, markers);
  text += for_each_macro(macros, "#pragma pop_macro(\"NAME\")\n");
}

TranslationUnit::Files TranslationUnit::includes_of(const CompileRequest& request) {
  std::set<std::string> macros;
  Files files{{main_file, directives_of(request.source, macros)}};
  for (const auto& [file, text] : request.headers)
    files.emplace_back(file, directives_of(text, macros));
  return files;
}

std::string TranslationUnit::address_variable(std::size_t request) {
  return fmt::format("warptune_address_{}", request);
}

bool TranslationUnit::is_foreign(std::string_view symbol, std::size_t request) const {
  return contains(symbol, copy_prefix) && !contains(symbol, copy_name(copy_of_[request]));
}

std::string TranslationUnit::without_position(std::string_view text, std::size_t request) const {
  const std::string copy = copy_name(copy_of_[request]);
  std::string plain = replace_all(text, request_name(request), "the space's function");
  // A failed assert() prints its file and its function.
  for (const std::string& prefix : {copy + "/", copy + "::"})
    plain = replace_all(replace_all(plain, prefix, ""), as_ptx_bytes(prefix), "");
  return replace_all(plain, copy, copy_name(0));
}

std::string TranslationUnit::errors_of(std::string_view log, std::size_t request) const {
  std::string errors;
  while (!log.empty()) {
    const std::string_view paragraph = log.substr(0, log.find("\n\n"));
    log.remove_prefix(std::min(log.size(), paragraph.size() + 2));
    if (!contains(paragraph, "error")) continue;
    const bool is_own = contains(paragraph, request_prefix)
                            ? contains(paragraph, request_name(request))
                            : copies_ > 1 && contains(paragraph, copy_name(copy_of_[request]));
    if (is_own) errors += without_position(paragraph, request) + "\n\n";
  }
  return std::string(trim(errors));
}

}  // namespace warptune::cuda
