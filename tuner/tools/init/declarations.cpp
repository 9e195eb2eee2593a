#include "tuner/tools/init/declarations.hpp"

#include <algorithm>
#include <utility>

#include "core/device/compile_options.hpp"
#include "core/support/text.hpp"
#include "tuner/tools/init/elements.hpp"
#include "tuner/tools/init/heads.hpp"

namespace warptune::init {
namespace {

class DeclarationReader {
 public:
  /// It leaves out what `branches` rule out. The values and types of `settled` stand against any
  /// other definition.
  DeclarationReader(const SourceSet& sources, const Branches& branches, const Declarations& settled)
      : sources_(sources), branches_(branches), settled_(settled) {
    found_.numbers = settled.numbers;
    found_.aliases = settled.aliases;
    found_.structs = settled.structs;
  }

  Declarations read(std::vector<std::string> options = {}) {
    for (const std::string& macro : take_option(options, {"-D", "--define-macro"})) {
      if (const std::size_t equals = macro.find('='); equals != std::string::npos)
        read_macro(macro.substr(0, equals), tokens_in(macro.substr(equals + 1)), false);
    }
    read_file_once(0);
    read_scope(found_.code, "");
    // A macro may be made of others that are defined after it.
    for (const auto& [name, value] : macros_) note_number(name, value);
    found_.has_bare_host_code &= !sources_.contains_word("__CUDACC_RTC__");
    return std::move(found_);
  }

 private:
  void read_file_once(std::size_t index) {
    if (!read_files_.insert(index).second) return;
    const SourceFile& file = sources_.files()[index];
    const std::string text = compiled_code(index);
    found_.has_bare_host_code |= contains(text, "<<<") || contains(text, "int main(");
    std::size_t copied = 0;
    for (const Directive& directive : file.directives) {
      found_.is_portable |= directive.kind == Directive::Kind::portable_include;
      if (directive.kind != Directive::Kind::user_include ||
          branches_.is_compiled(index, directive.begin) == Truth::no)
        continue;
      read_lines(text.substr(copied, directive.begin - copied));
      copied = directive.end;
      read_file_once(directive.file);
    }
    read_lines(text.substr(copied));
  }

  [[nodiscard]] std::string compiled_code(std::size_t index) const {
    const std::string code = blank_comments_and_literals(sources_.files()[index].text);
    std::string kept = code;
    for_each_line(code, code, Lines::logical, [&](const SourceLine& line) {
      const std::size_t begin = offset_in(code, line.code);
      if (branches_.is_compiled(index, begin) == Truth::no)
        kept.replace(begin, line.code.size(), line.code.size(), ' ');
    });
    return kept;
  }

  void read_lines(const std::string& code) {
    std::string guarded;
    Tokens directive;
    for_each_line(code, code, Lines::physical, [&](const SourceLine& line) {
      Tokens& tokens = !directive.empty() || line.is_directive() ? directive : found_.code;
      std::ranges::move(tokens_in(line.code), std::back_inserter(tokens));
      // Compilers also join a line whose backslash has blanks after it.
      if (!directive.empty() && trim(line.code).ends_with('\\')) return directive.pop_back();
      if (directive.size() > 2 && directive[1] == "ifndef") guarded = directive[2];
      if (directive.size() > 3 && directive[1] == "define")
        read_macro(directive[2], TokenSpan(directive).subspan(3), directive[2] == guarded);
      if (directive.size() > 2 && is_among(directive[1], " if elif ")) {
        conditions_.emplace_back(found_.code.size(), directive);
        found_.words_in_conditions.insert(directive.begin(), directive.end());
      }
      directive.clear();
    });
  }

  void read_macro(const std::string& name, TokenSpan value, bool is_guarded) {
    note_body(name, value);
    macros_.emplace_back(name, Tokens(value.begin(), value.end()));
    if (note_number(name, value)) {
      // One that is computed from others must go on following them.
      if (is_guarded && std::ranges::none_of(value, is_identifier))
        found_.overridable.push_back(name);
    } else if (element_of(spelled(value))) {
      found_.aliases.try_emplace(name, found_.declared(value, false));
    }
  }

  bool note_number(const std::string& name, TokenSpan value) {
    const auto number = found_.number_of(value);
    if (number) found_.numbers.try_emplace(name, *number);
    return number.has_value();
  }

  void note_alias(const std::string& name, const Declared& type) {
    if (!settled_.aliases.contains(name)) found_.aliases[name] = type;
  }

  void note_body(const std::string& name, TokenSpan body) {
    Tokens& known = found_.bodies[name];
    known.insert(known.end(), body.begin(), body.end());
  }

  /// `body`, a part of the code, and the conditions of the #if lines within it.
  [[nodiscard]] Tokens with_conditions(TokenSpan body) const {
    Tokens tokens(body.begin(), body.end());
    const auto begin = static_cast<std::size_t>(body.data() - found_.code.data());
    for (const auto& [position, condition] : conditions_) {
      if (position >= begin && position <= begin + body.size())
        tokens.insert(tokens.end(), condition.begin(), condition.end());
    }
    return tokens;
  }

  void read_scope(TokenSpan tokens, const std::string& prefix) {
    std::size_t begin = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i] != ";" && tokens[i] != "{") continue;
      const TokenSpan head = tokens.subspan(begin, i - begin);
      if (tokens[i] == ";") {
        read_statement(head, prefix);
      } else {
        const TokenSpan body = enclosed(tokens, i);
        i += body.size() + 1;
        read_block(head, body, i + 1 < tokens.size() ? tokens[i + 1] : "", prefix);
      }
      begin = i + 1;
    }
  }

  void read_statement(TokenSpan tokens, const std::string& prefix) {
    if (tokens.size() < 3) return;
    if (starts_a_kernel(tokens)) {
      if (tokens[0] == "template")
        declared_kernels_.push_back(read_kernel_head(tokens, prefix, found_));
    } else if (tokens[0] == "using" && tokens[2] == "=") {
      note_alias(tokens[1], found_.declared(tokens.subspan(3), false));
      note_body(tokens[1], tokens);
    } else if (tokens[0] == "typedef") {
      const Declared alias = found_.declared(tokens.subspan(1));
      note_alias(alias.name, alias);
      note_body(alias.name, tokens);
    } else if (has_token(tokens, "__constant__") ||
               (has_token(tokens, "__device__") && !has_token(plain_head(tokens), "("))) {
      for (Declared& variable : variables(tokens)) {
        variable.name.insert(0, prefix);
        variable.is_variable = true;
        if (variable.initial.empty()) found_.variables.push_back(std::move(variable));
      }
    } else if (has_token(tokens, "const") || has_token(tokens, "constexpr")) {
      for (const Declared& variable : variables(tokens)) {
        note_number(variable.name, tokens_in(variable.initial));
        note_body(variable.name, tokens_in(variable.initial));
      }
    }
  }

  void read_block(TokenSpan whole_head, TokenSpan body, const std::string& next,
                  const std::string& prefix) {
    const Tokens head = plain_head(whole_head);
    if (head.empty()) return;
    const auto opening = std::ranges::find(head, "(");
    const auto keyword = std::ranges::find_if(head, [](const std::string& word) {
      return is_among(word, " namespace struct class enum ");
    });
    if (starts_a_kernel(whole_head)) {
      read_kernel(whole_head, body, prefix);
    } else if (opening != head.end()) {
      if (opening != head.begin()) note_body(*(opening - 1), with_conditions(body));
    } else if (keyword == head.end()) {
      if (head[0] == "extern") read_scope(body, prefix);
    } else if (*keyword == "namespace") {
      const std::string name = spelled({keyword + 1, head.end()});
      read_scope(body, name.empty() ? prefix : prefix + name + "::");
    } else if (*keyword == "enum") {
      read_enumerators(body);
    } else {
      if (keyword + 1 != head.end()) read_struct(*(keyword + 1), body, prefix);
      if (head[0] == "typedef") read_struct(next, body, prefix);
    }
  }

  void read_enumerators(TokenSpan body) {
    for (const TokenSpan item : split_outside_brackets(body, ",")) {
      if (item.size() > 2) note_number(item[0], item.subspan(2));
    }
  }

  void read_struct(const std::string& name, TokenSpan body, const std::string& prefix) {
    note_body(name, with_conditions(body));
    std::vector<Declared> members;
    for (std::size_t i = 0, begin = 0; i < body.size(); ++i) {
      if (is_among(body[i], " public private protected ")) begin = std::min(i + 2, body.size());
      if (i < begin || (body[i] != ";" && body[i] != "{")) continue;
      const TokenSpan statement = body.subspan(begin, i - begin);
      const Tokens head = plain_head(statement);
      const bool is_function = std::ranges::find(head, "(") < std::ranges::find(head, "=") ||
                               has_token(head, "operator");
      if (body[i] == "{") {
        const TokenSpan inside = enclosed(body, i);
        i += inside.size() + 1;
        const bool is_type = !head.empty() && is_among(head[0], " struct class enum union ");
        // Otherwise the braces hold a member's initial value, and its statement goes on.
        if (!is_function && !is_type) continue;
        if (is_type) read_block(statement, inside, "", prefix);
      } else if (has_token(head, "static") || has_token(head, "using") ||
                 has_token(head, "typedef")) {
        read_statement(statement, prefix);
      } else if (!is_function && !has_token(head, "friend")) {
        std::ranges::move(variables(statement), std::back_inserter(members));
      }
      begin = i + 1;
    }
    std::erase_if(members, [](const Declared& member) { return member.name.empty(); });
    // The general template comes before its specialisations.
    found_.structs.try_emplace(name, std::move(members));
  }

  void read_kernel(TokenSpan head, TokenSpan body, const std::string& prefix) {
    KernelDeclaration kernel = read_kernel_head(head, prefix, found_);
    std::ranges::move(with_conditions(body), std::back_inserter(kernel.body));
    // A template's defaults stand in its first declaration alone.
    std::vector<Declared>& own = kernel.template_parameters;
    for (const KernelDeclaration& earlier : declared_kernels_) {
      if (earlier.name != kernel.name || earlier.template_parameters.size() != own.size()) continue;
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (own[i].initial.empty()) own[i].initial = earlier.template_parameters[i].initial;
      }
    }
    if (!kernel.name.empty()) found_.kernels.push_back(std::move(kernel));
  }

  /// "float a, b[2]".
  std::vector<Declared> variables(TokenSpan tokens) {
    std::vector<Declared> all;
    for (const TokenSpan item : split_outside_brackets(tokens, ",")) {
      all.push_back(found_.declared(item));
      all.back().type = all[0].type;
      all.back().in_constant_memory = all[0].in_constant_memory;
      all.back().is_const = all[0].is_const;
    }
    return all;
  }

  const SourceSet& sources_;
  const Branches& branches_;
  const Declarations& settled_;
  std::set<std::size_t> read_files_;
  Declarations found_;
  /// Templates that were declared without a body.
  std::vector<KernelDeclaration> declared_kernels_;
  /// Each #if line, after its position in the code.
  std::vector<std::pair<std::size_t, Tokens>> conditions_;
  std::vector<std::pair<std::string, Tokens>> macros_;
};

/// The compiled ones come first, with their own parameters and with all branches of their bodies.
std::vector<KernelDeclaration> joined_kernels(std::vector<KernelDeclaration> compiled,
                                              std::vector<KernelDeclaration> all) {
  std::vector<KernelDeclaration> others;
  for (KernelDeclaration& kernel : all) {
    const auto is_same = [&](const KernelDeclaration& own) {
      return own.name == kernel.name && own.signature == kernel.signature;
    };
    const auto same = std::ranges::find_if(compiled, is_same);
    const auto own = same != compiled.end()
                         ? same
                         : std::ranges::find(compiled, kernel.name, &KernelDeclaration::name);
    if (own != compiled.end()) std::ranges::copy(kernel.body, std::back_inserter(own->body));
    kernel.is_compiled = false;
    if (same == compiled.end()) others.push_back(std::move(kernel));
  }
  std::ranges::move(others, std::back_inserter(compiled));
  return compiled;
}

}  // namespace

// Which branches are compiled is partly a guess, and tuning changes it. So it only decides among
// several definitions of a name, and nothing that another branch has is lost.
Declarations read_declarations(const SourceSet& sources, const std::vector<std::string>& options) {
  Branches branches(sources, options);
  const Declarations compiled =
      DeclarationReader(sources, branches, {}).read(option_words(options));
  Declarations all = DeclarationReader(sources, {}, compiled).read();
  all.kernels = joined_kernels(compiled.kernels, std::move(all.kernels));
  std::erase_if(all.overridable, [&](const std::string& name) {
    return std::ranges::count(compiled.overridable, name) == 0 &&
           std::ranges::any_of(sources.definitions_of(name, {}), [&](const NameSite& site) {
             return branches.is_compiled(site) == Truth::yes;
           });
  });
  all.branches = std::move(branches);
  return all;
}

}  // namespace warptune::init
