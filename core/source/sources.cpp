#include "core/source/sources.hpp"

#include <algorithm>
#include <utility>

#include "core/support/files.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr std::size_t largest_source = std::size_t{16} << 20;
/// Stands for the including file in the link of a pre-included header.
constexpr std::size_t command_line = SIZE_MAX;
constexpr std::string_view portable_header = "warptune/portable.h";

std::size_t skip_blanks(std::string_view code, std::size_t from) {
  return std::min(code.find_first_not_of(" \t", from), code.size());
}

/// Follows a file's #if lines, to tell what is compiled under any macros.
class Conditions {
 public:
  /// Takes each line that is not blank. Returns the macro that it defines unconditionally, if any.
  std::optional<std::string> read(const SourceLine& line) {
    if (line.keyword.starts_with("if")) ++depth_;
    if (line.keyword == "endif" && --depth_ == 0) guard_depth_ = 0;
    // An include guard opens the file, and defines its macro without a value.
    if (++lines_ == 1 && line.keyword == "ifndef") guard_ = line.subject;
    if (line.keyword != "define") return std::nullopt;
    if (lines_ == 2 && line.subject == guard_ && trim(line.code).ends_with(guard_)) {
      guard_depth_ = 1;
      return std::nullopt;
    }
    return conditional() ? std::nullopt : std::optional<std::string>(line.subject);
  }

  [[nodiscard]] bool conditional() const { return depth_ > guard_depth_; }

 private:
  int lines_ = 0;
  int depth_ = 0;
  int guard_depth_ = 0;
  std::string_view guard_;
};

}  // namespace

std::string_view plain_name_of(std::string_view function) {
  const std::string_view qualified = trim(function.substr(0, function.find_first_of("<(")));
  return qualified.substr(qualified.rfind(':') + 1);
}

SourceSet::SourceSet(const fs::path& main, std::vector<fs::path> include_dirs)
    : include_dirs_(std::move(include_dirs)) {
  add_file(main, main.filename().string());
  scan_new_files();
}

SourceSet::SourceSet(const fs::path& holder, std::string name, std::string text,
                     std::vector<fs::path> include_dirs)
    : include_dirs_(std::move(include_dirs)), paths_{holder} {
  files_.push_back({std::move(name), normalise_text(std::move(text))});
  scan_new_files();
}

SourceSet::SourceSet(const Texts& texts, Links links) : links_(std::move(links)) {
  for (const auto& [name, text] : texts) files_.push_back({name, text});
  scan_new_files();
}

void SourceSet::scan_new_files() {
  while (scanned_ < files_.size()) scan(scanned_++);
}

void SourceSet::add_pre_include(const std::string& header, const fs::path& folder) {
  const auto file =
      is_file(folder / header) ? add_file(folder / header, header) : resolve(0, header, true);
  if (file) links_[{command_line, header, true}] = *file;
  scan_new_files();
}

std::optional<std::size_t> SourceSet::pre_include(const std::string& header) const {
  const auto link = links_.find({command_line, header, true});
  return link == links_.end() ? std::nullopt : std::optional(link->second);
}

// A header that is added may define the macro anew, or have such an #include itself.
void SourceSet::add_computed_includes(const OutsideMacros& outside) {
  first_computed_ = files_.size();
  for (std::size_t known = 0; std::exchange(known, files_.size()) < files_.size();) {
    std::vector<std::string_view> texts;
    for (const SourceFile& file : files_) texts.push_back(file.text);
    const auto headers = computed_header_names(texts, outside);
    if (!headers) {
      computed_include_->fail("the macros can name too many headers here to follow them all",
                              "Choose among plain #include lines with #if.");
    }
    for (const fs::path& folder : search_folders()) {
      for (const std::string& header : *headers) {
        if (is_file(folder / header)) add_file(folder / header, header);
      }
    }
    scan_new_files();
  }
}

std::size_t SourceSet::add_file(const fs::path& path, std::string name) {
  const fs::path canonical = fs::canonical(path);
  const auto known = std::ranges::find(paths_, canonical);
  if (known != paths_.end()) return static_cast<std::size_t>(known - paths_.begin());
  while (std::ranges::count(files_, name, &SourceFile::name) > 0) name.insert(0, "./");
  paths_.push_back(canonical);
  files_.push_back({std::move(name),
                    normalise_text(read_input_file(canonical, largest_source, "a source file"))});
  return files_.size() - 1;
}

std::optional<std::size_t> SourceSet::resolve(std::size_t from, const std::string& header,
                                              bool quoted) {
  if (const auto known = links_.find({from, header, quoted}); known != links_.end())
    return known->second;
  if (paths_.empty()) return std::nullopt;
  if (const fs::path beside = paths_[from].parent_path() / header;
      (quoted || header.starts_with('/')) && is_file(beside)) {
    const fs::path name = fs::path(files_[from].name).parent_path() / header;
    return add_file(beside, name.lexically_normal().string());
  }
  for (const fs::path& folder : include_dirs_) {
    if (is_file(folder / header)) return add_file(folder / header, header);
  }
  return std::nullopt;
}

// Stored winners are found by the digests of compile requests, which rest on what this finds. So
// it must keep to physical lines, and to spaces and tabs as the only blanks before a '#'.
void SourceSet::scan(std::size_t file) {
  const std::string code = blank_comments_and_literals(files_[file].text);
  bool in_preamble = true;
  Conditions conditions;
  std::size_t number = 0;
  std::size_t directive_end = 0;
  // An #include adds to files_, which may move the text. So only the code is viewed.
  for_each_line(code, code, Lines::physical, [&](const SourceLine& line) {
    ++number;
    const std::size_t end = offset_in(code, line.code) + line.code.size();
    const std::string_view up_to_end = std::string_view(code).substr(0, end);
    const std::size_t first = skip_blanks(up_to_end, offset_in(code, line.code));
    if (first == end) return;

    const bool is_directive = code[first] == '#';
    if (const auto macro = conditions.read(is_directive ? line : SourceLine{}))
      files_[file].fixed_macros.try_emplace(*macro, first);
    if (first >= directive_end && is_directive) {
      directive_end = end_of_joined_line(code, first);
      names_.read_directive(file, code, first, directive_end, conditions.conditional());
      const std::string_view keyword = up_to_end.substr(skip_blanks(up_to_end, first + 1));
      if ((keyword.starts_with("el") || keyword.starts_with("endif")) && directive_end == end)
        files_[file].branches.emplace_back(up_to_end.find_last_not_of(" \t") + 1, number);
    } else if (first >= directive_end) {
      names_.read_code(line.code, conditions.conditional());
    }
    auto directive = is_directive ? scan_directive(file, up_to_end, first, number) : std::nullopt;
    in_preamble = in_preamble && directive && directive->kind != Directive::Kind::user_include;
    if (in_preamble) files_[file].preamble_end = directive->end;
    if (!directive && first < directive_end) scan_header_tests(file, code, line.code);
    if (!directive) return scan_words(line.code);
    directive->conditional = conditions.conditional();
    files_[file].directives.push_back(*directive);
  });
  names_.finish(file, code);
}

// Portable code wraps the operator in a macro such as HAS_INCLUDE(header), which counts too.
void SourceSet::scan_header_tests(std::size_t file, std::string_view code, std::string_view line) {
  for_each_word(line, [&](std::string_view word) {
    const std::string_view bracket = first_token(after(line, word));
    if (bracket != "(" || !lowercase(word).ends_with("has_include")) return;
    const std::string_view quote = first_token(after(line, bracket));
    if (quote != "<" && quote != "\"") return;
    const bool quoted = quote != "<";
    const std::size_t open = offset_in(code, quote);
    const std::size_t close = files_[file].text.find(quoted ? '"' : '>', open + 1);
    const std::size_t end = code.find(')', close);
    if (end >= offset_in(code, line) + line.size()) return;
    const std::string header = files_[file].text.substr(open + 1, close - open - 1);
    if (header.starts_with("opencl-c")) return;
    const auto included = resolve(file, header, quoted);
    if (included) links_[{file, header, quoted}] = *included;
    files_[file].header_tests.push_back(
        {offset_in(code, word), end + 1, included || header == portable_header});
  });
}

std::optional<Directive> SourceSet::scan_directive(std::size_t file, std::string_view code,
                                                   std::size_t begin, std::size_t line) {
  const std::size_t keyword = skip_blanks(code, begin + 1);
  if (code.substr(keyword).starts_with("pragma") && trim(code.substr(keyword + 6)) == "once") {
    return Directive{Directive::Kind::pragma_once, begin, code.rfind("once") + 4, line};
  }
  if (!code.substr(keyword).starts_with("include")) return std::nullopt;

  const std::size_t open = skip_blanks(code, keyword + 7);
  const std::string_view text = std::string_view(files_[file].text).substr(0, code.size());
  const bool quoted = text.substr(open).starts_with('"');
  const std::size_t close = text.find(quoted ? '"' : '>', open + 1);
  if (close == std::string_view::npos || !(quoted || text[open] == '<')) {
    if (!computed_include_) computed_include_ = location_in(file, begin);
    return std::nullopt;
  }
  const std::string header(text.substr(open + 1, close - open - 1));
  Directive directive{Directive::Kind::system_include, begin, close + 1, line};
  if (header == portable_header) {
    directive.kind = Directive::Kind::portable_include;
  } else if (const auto included = resolve(file, header, quoted)) {
    directive.kind = Directive::Kind::user_include;
    directive.file = links_[{file, header, quoted}] = *included;
  }
  return directive;
}

std::vector<std::string> SourceSet::kernel_names() const {
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;
  std::ranges::copy_if(kernel_names_, std::back_inserter(names),
                       [&](const std::string& name) { return seen.insert(name).second; });
  return names;
}

bool SourceSet::contains_word_or_flag(const std::string& name) const {
  return contains_word(name) ||
         std::ranges::any_of(words_, [prefix = name + "_"](const std::string& word) {
           return word.starts_with(prefix);
         });
}

std::optional<std::string> SourceSet::unknown_word_in(std::string_view name) const {
  std::optional<std::string> unknown;
  for_each_word(name, [&](std::string_view word) {
    if (!unknown && !contains_word(std::string(word))) unknown = word;
  });
  return unknown;
}

Location SourceSet::location_in(std::size_t file, std::size_t offset) const {
  return {std::make_shared<Document>(Document{files_[file].name, files_[file].text}), offset};
}

std::vector<fs::path> SourceSet::search_folders() const {
  std::vector<fs::path> folders = include_dirs_;
  if (paths_.empty() || !(computed_include_ || contains_word("__has_include"))) return folders;
  for (const fs::path& file : paths_) {
    add_once(folders, file.parent_path());
  }
  return folders;
}

std::vector<std::size_t> SourceSet::unconditional_files() const {
  std::vector<std::size_t> reached{0};
  for (const auto& [link, file] : links_) {
    if (std::get<0>(link) == command_line) reached.push_back(file);
  }
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (const Directive& directive : files_[reached[i]].directives) {
      const bool follows =
          directive.kind == Directive::Kind::user_include && !directive.conditional;
      if (follows) add_once(reached, directive.file);
    }
  }
  return reached;
}

std::optional<Location> SourceSet::fixed_definition(const std::string& name) const {
  for (const std::size_t file : unconditional_files()) {
    const auto& macros = files_[file].fixed_macros;
    if (const auto found = macros.find(name); found != macros.end())
      return location_in(file, found->second);
  }
  return std::nullopt;
}

// Other functions may have constants of their own by the same name, which must keep their values.
// So only the definitions that the kernel is the most likely to see are taken.
std::vector<NameSite> SourceSet::definitions_of(const std::string& name,
                                                std::string_view function) const {
  const std::string_view kernel = plain_name_of(function);
  const auto distance = [&](const NameSite& site) {
    if (site.function == kernel) return 0;
    return site.function.empty() ? 1 : 2;
  };
  std::vector<NameSite> sites = names_.sites_of(name);
  std::erase_if(sites, [&](const NameSite& site) {
    return site.kind == NameSite::Kind::variable || site.file >= first_computed_;
  });
  if (sites.empty()) return sites;
  const int nearest = distance(std::ranges::min(sites, {}, distance));
  std::erase_if(sites, [&](const NameSite& site) { return distance(site) != nearest; });
  return sites;
}

bool SourceSet::declares(const std::string& name, bool under_conditions) const {
  const bool anywhere = under_conditions && !names_.is_in_directive(name);
  return std::ranges::any_of(names_.sites_of(name), [&](const NameSite& site) {
    return site.kind != NameSite::Kind::macro &&
           (anywhere ||
            (!site.conditional && std::ranges::count(unconditional_files(), site.file) > 0));
  });
}

void SourceSet::scan_words(std::string_view code) {
  pastes_tokens_ = pastes_tokens_ || contains(code, "##");
  std::string_view previous;
  for_each_word(code, [&](std::string_view word) {
    const bool declares = (previous == "void" || previous == "WT_KERNEL") &&
                          !word.starts_with("__") && first_token(after(code, word)) == "(";
    if (declares) kernel_names_.emplace_back(word);
    words_.emplace(word);
    previous = word;
  });
}

}  // namespace warptune
