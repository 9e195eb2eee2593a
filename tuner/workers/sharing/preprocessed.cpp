#include "tuner/workers/sharing/preprocessed.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <unordered_set>

#include "core/program/translate.hpp"
#include "core/source/lexer.hpp"
#include "tuner/workers/sharing/condition.hpp"

namespace warptune {
namespace {

class Preprocessor {
 public:
  Preprocessor(const CompileRequest& request, const MacroFacts& facts)
      : request_(request), facts_(facts) {
    for (const std::string& flag : facts.flags) macros_[flag] = std::nullopt;
    for (const std::string& name : facts.always_used) used_.insert(name);
    use_words_of(request.function);
    for (const std::string& option : request.options) {
      use_words_of(option);
      // -DNAME is one word.
      std::erase_if(macros_, [&](const auto& macro) { return contains(option, macro.first); });
    }
  }

  /// Nothing for a source that this cannot follow.
  std::optional<std::string> run() {
    if (!read(request_.source, 0) || !open_.empty()) return std::nullopt;
    for (bool grew = true; grew;) {
      grew = false;
      for (KeptLine& line : kept_) {
        if (line.macro.empty() || !(keeps_all_macros_ || used_.contains(line.macro))) continue;
        line.macro = {};
        use_words_of(line.text);
        keeps_all_macros_ = keeps_all_macros_ || contains(line.text, "##");
        grew = true;
      }
    }
    std::string text;
    for (const KeptLine& line : kept_) {
      if (line.macro.empty()) (text += line.text) += '\n';
    }
    return text;
  }

 private:
  struct KeptLine {
    std::string_view text;
    /// For a #define or an #undef, until the macro is known to be used.
    std::string_view macro;
  };

  struct OpenIf {
    bool is_live = false;
    /// An earlier branch was surely taken, or the whole #if is in dead code.
    bool is_settled = false;
    /// Set once a branch is in doubt: what is known whichever is taken.
    std::optional<KnownMacros> common{};
  };

  [[nodiscard]] bool is_live() const { return open_.empty() || open_.back().is_live; }

  void use_words_of(std::string_view text) {
    for_each_word(text, [&](std::string_view word) { used_.insert(word); });
  }

  void keep(std::string_view line, std::string_view code) {
    kept_.push_back({line, {}});
    use_words_of(contains(code, "_Pragma") ? line : code);
  }

  bool read(std::string_view file, int depth) {
    // Headers that include each other can be met very many times.
    constexpr std::size_t most_bytes = std::size_t{8} << 20;
    bytes_read_ += file.size();
    if (bytes_read_ > most_bytes || depth > 64) return false;
    const std::string_view text = texts_.emplace_back(replace_all(file, "\\\n", ""));
    const std::string_view code =
        texts_.emplace_back(blank_comments_and_literals(std::string(text)));
    if (contains(code, "R\"") || contains(code, "%:") || contains(text, "pop_macro")) return false;
    bool follows = true;
    for_each_line(text, code, Lines::physical,
                  [&](const SourceLine& line) { follows = follows && read_line(line, depth); });
    return follows;
  }

  bool read_line(const SourceLine& line, int depth) {
    if (!line.is_directive()) {
      if (is_live() && !trim(line.code).empty()) keep(line.text, line.code);
      return true;
    }
    // A comment over several lines can hide where a directive begins or ends.
    const std::size_t opened = line.text.rfind("/*");
    if (first_token(line.text) != "#" ||
        (opened != std::string_view::npos && !contains(line.text.substr(opened + 2), "*/")))
      return false;
    // Dead code may hold any text after a '#'.
    const std::string_view keyword = first_token(trim(line.code).substr(1));
    if (keyword.starts_with("if")) open_.push_back({false, !is_live()});
    if (keyword.starts_with("if") || keyword.starts_with("el") || keyword == "endif") {
      if (open_.empty() || keyword.starts_with("elifdef") || keyword == "elifndef") return false;
      branch(line.text, keyword, after(line.code, keyword));
    } else if (!is_live() || keyword == "line") {
      if (is_live()) kept_.push_back({line.text, {}});
    } else if (keyword == "define" || keyword == "undef") {
      define(line);
    } else {
      keep(line.text, line.code);
      if (keyword == "include") return include(line.text, depth);
    }
    return true;
  }

  [[nodiscard]] std::optional<bool> decide(std::string_view keyword, std::string_view rest) const {
    if (keyword == "else") return true;
    if (!keyword.ends_with("def")) return decide_condition(rest, macros_);
    const auto macro = macros_.find(first_token(rest));
    if (macro == macros_.end()) return std::nullopt;
    return macro->second.has_value() == (keyword == "ifdef");
  }

  void branch(std::string_view line, std::string_view keyword, std::string_view rest) {
    OpenIf& open = open_.back();
    if (open.common) {
      std::erase_if(*open.common, [&](const auto& macro) {
        const auto now = macros_.find(macro.first);
        return now == macros_.end() || now->second != macro.second;
      });
      macros_ = *open.common;
      if (keyword == "endif") kept_.push_back({line, {}});
    }
    if (keyword == "endif") return open_.pop_back();
    const std::optional<bool> taken = open.is_settled ? false : decide(keyword, rest);
    open.is_live = taken != false;
    if (!open.is_live) return;
    if (taken) {
      open.is_settled = true;
      // Branches of equal text still differ in __LINE__.
      kept_.push_back({"#taken", {}});
      return kept_.push_back({line, {}});
    }
    open.common = macros_;
    keep(line, rest);
  }

  void define(const SourceLine& line) {
    const std::string_view body = after(line.code, line.subject);
    kept_.push_back({line.text, line.subject});
    macros_[line.subject] = line.keyword == "define" ? std::optional(trim(body)) : std::nullopt;
    if (line.keyword == "define" && body.starts_with('(')) macros_.erase(line.subject);
  }

  bool include(std::string_view line, int depth) {
    for (const auto& [name, text] : request_.headers) {
      if (contains(line, '"' + name + '"')) return read(text, depth + 1);
    }
    // A system header may read, define or undefine any macro that is not hidden from it.
    std::unordered_set<std::string_view> hidden;
    for (auto earlier = kept_.rbegin() + 1; earlier != kept_.rend(); ++earlier) {
      if (earlier->text.starts_with("#line ")) continue;
      if (!earlier->text.starts_with("#undef ")) break;
      hidden.insert(earlier->macro);
    }
    for (const KeptLine& earlier : kept_) {
      if (!hidden.contains(earlier.macro)) used_.insert(earlier.macro);
    }
    std::erase_if(macros_, [&](const auto& macro) {
      return macro.second || std::ranges::count(facts_.flags, macro.first) == 0;
    });
    return true;
  }

  const CompileRequest& request_;
  const MacroFacts& facts_;
  /// All the views below point into these.
  std::deque<std::string> texts_;
  std::size_t bytes_read_ = 0;
  KnownMacros macros_;
  std::vector<OpenIf> open_;
  std::vector<KeptLine> kept_;
  std::unordered_set<std::string_view> used_;
  /// Pasted tokens can spell any name.
  bool keeps_all_macros_ = false;
};

}  // namespace

MacroFacts macro_facts(const Instance& instance) {
  MacroFacts facts;
  const Space& space = instance.space();
  for (const auto* variables : {&space.problem, &space.parameters}) {
    for (const Variable& variable : *variables) {
      if (variable.define == Define::always) facts.always_used.push_back(variable.name);
    }
  }
  for (std::size_t i = 0; i < space.parameters.size(); ++i) {
    if (space.parameters[i].define == Define::never) continue;
    for (const Value& value : instance.values()[i]) {
      if (value.is_text()) facts.flags.push_back(flag_for(space.parameters[i].name, value.text()));
    }
  }
  return facts;
}

std::string preprocessed_digest(const CompileRequest& request, const MacroFacts& facts) {
  CompileRequest remains = request;
  remains.max_registers = 0;
  if (auto text = Preprocessor(request, facts).run()) {
    remains.source = std::move(*text);
    remains.headers.clear();
  }
  return remains.digest();
}

}  // namespace warptune
