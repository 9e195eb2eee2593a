// Spaces as people save them, and input past each limit.

#include <fmt/core.h>

#include <clocale>
#include <locale>

#include "cache/fingerprint.hpp"
#include "core/space/enumerate.hpp"
#include "core/support/text.hpp"
#include "tests/faults/stored_runs.hpp"
#include "tuner/results/gzip.hpp"
#include "tuner/results/result_file.hpp"

namespace warptune::test {
namespace {

class Input : public ScaleSpace {
 protected:
  /// All that tuning depends on.
  [[nodiscard]] std::string meaning() const {
    const Instance instance = load();
    std::string text = digest_of(kernel_fingerprint(instance.space())) +
                       digest_of(stated_conditions(instance.space(), instance.device())) +
                       instance.problem().key() + default_config(instance).key();
    for (const Value::List& values : instance.values()) text += Value(values).repr();
    return text + std::to_string(count_configurations(instance));
  }

  static std::string repeated(std::string_view part, std::size_t times) {
    std::string text;
    for (std::size_t i = 0; i < times; ++i) text += part;
    return text;
  }

  static std::string with_line_ends(std::string_view text, std::string_view end) {
    std::string saved;
    for (const char c : text) saved += c == '\n' ? end : std::string_view(&c, 1);
    return saved;
  }

  static std::string as_utf16(std::string_view ascii, bool big_endian) {
    std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
    for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
    return bytes;
  }

  static std::vector<std::string> as_editors_save(std::string_view text) {
    return {"\xEF\xBB\xBF" + std::string(text), with_line_ends(text, "\r\n"),
            with_line_ends(text, "\r"), as_utf16(with_line_ends(text, "\r\n"), false),
            as_utf16(text, true)};
  }

  void expect_refusal(const std::string& cause) const {
    const Exit exit = project.run({"warptune", "space", project.space(), "--count"});
    EXPECT_EQ(exit.status, 2) << cause;
    EXPECT_THAT(exit.err, HasSubstr(cause));
    project.write("space.yaml", yaml);
  }
};

TEST_F(Input, EveryWayToSaveASpaceOrItsSourceMeansTheSame) {
  const std::string clean = meaning();
  for (const auto& [file, text] : {std::pair("space.yaml", yaml), std::pair("scale.cu", source)}) {
    for (const std::string& saved : as_editors_save(text)) {
      project.write(file, saved);
      EXPECT_EQ(meaning(), clean) << file;
    }
  }
}

TEST_F(Input, SoDoesEveryWayToSaveAResultFile) {
  const std::string text =
      "{\n\t\"tune_params_keys\": [\"x\"],\n\t\"cache\": {\"1\": {\"x\": 1, \"time\": "
      "\"25e-1\"}}\n}\n";
  for (const std::string& saved : as_editors_save(text))
    EXPECT_EQ(parse_result_file("file", gzip(saved)).at(0).records.at(0).score, 2.5);
}

// An application that links the launcher may have chosen one.
TEST_F(Input, ALocaleWithADecimalCommaChangesNothing) {
  edit("[1, 2, 4]", "[1, 2.5, 1000]");
  const std::string clean = meaning();
  const std::string command =
      fmt::format("localedef -i de_DE -f ISO-8859-1 '{}'", project.path("comma").string());
  if (std::system(command.c_str()) != 0) GTEST_SKIP() << "skipped: needs the package locales";
  ::setenv("LOCPATH", project.path("").c_str(), 1);
  const std::locale before = std::locale::global(std::locale("comma"));
  EXPECT_STREQ(std::localeconv()->decimal_point, ",");
  EXPECT_EQ(meaning(), clean);
  store_run(project.cache(), load(), {{config(1024), 1234.5}});
  EXPECT_EQ(choose_from(project.cache(), load()).entry->winner().time_ms, 1234.5);
  std::locale::global(before);
  ::unsetenv("LOCPATH");
  EXPECT_EQ(choose_from(project.cache(), load()).entry->winner().time_ms, 1234.5);
}

TEST_F(Input, EverySpellingMeansTheSame) {
  const std::string clean = meaning();
  const std::vector<std::pair<std::string, std::string>> spellings{
      {"version: 1", "%YAML 1.2\n---\n# caf\xE9, in Latin-1\nversion: '1'  # a comment"},
      {"[4096, 1000000]", "[4_096, 1e6]"},
      {"[4096, 1000000]", "\n    - \"4096\"\n    - '1E+06'"},
      {"[1, 2, 4]", "[&one 1, '2', 0x4, *one,]"},
      {"1.0e-5", "\"1e-5\"\n..."},
      {"  - block_size * per_thread <=", "  - >-\n    block_size * per_thread\n    <="},
      {"  - {name: out, type: float32, size: n, access: write}\n  - {name: in, type: float32, "
       "size: n, fill: random}",
       "  - {<<: &floats {type: float32, size: n, name: x}, name: out, access: write}\n"
       "  - {name: in, <<: [*floats, {fill: random, size: 1}]}"}};
  for (const auto& [from, to] : spellings) {
    edit(from, to);
    EXPECT_EQ(meaning(), clean) << to;
    project.write("space.yaml", yaml);
  }
}

TEST_F(Input, JsonMayHaveTabsCommentsAndEscapedCharacters) {
  project.write("space.yaml",
                "// first\n{\n\t// second\n"
                R"("name": "\ud83d\udd27 \\ud83d\\udd27",
    "kernel": {"source": "scale.cu", "function": "scale"}, "launch": {"block": 1, "grid": 1},
    "verify": {"reference": "none"}})");
  EXPECT_EQ(load_space(project.space())->name, "\U0001F527 \\ud83d\\udd27");
}

TEST_F(Input, ASlipIsNamed) {
  const std::vector<std::array<std::string, 3>> slips{
      {"  layout:", "  per_thread: [8]\n  layout:", "duplicate key 'per_thread'"},
      {"  layout:", "\tlayout:", "a tab for indentation"},
      {"<= 2048", "<= 2k", "without a unit"},
      {"1000000]", "1 MiB]", "the unit in '1 MiB' is not understood"},
      {"1000000]", "1,000,000]", "cuts this number in two"},
      {"[1, 2, 4]", "1, 2, 4", "'1, 2, 4' is not one value"},
      {"[1, 2, 4]", "[1 2 4]", "'1 2 4' is not one value"},
      {"[1, 2, 4]", "[1..4]", "'1..4' is not one value"},
      {"[1, 2, 4]", "[1, 2, ..., 4]", "'...' is not one value"},
      {"<= 2048", "<= 2049 \u2013 1", "typographic dash"},
      {"version: 1", "```yaml\nversion: 1", "code fence"},
      {"verify:", "limits: {run_seconds: 10s}\nverify:", "no unit"},
      {"size: n,", "size: max(n, 2),", "a comma ends the value"},
      {"version: 1", ", version: 1", "not valid YAML"}};
  for (const auto& [from, to, cause] : slips) {
    edit(from, to);
    expect_refusal(cause);
  }
}

// bench/input_limits.py measures the time and the memory that these take.
TEST_F(Input, ASpacePastALimitIsRefusedWithThatLimit) {
  std::string aliases = "[&a0 [1, 1]";
  for (int level = 1; level < 30; ++level)
    aliases += fmt::format(", &a{} [*a{}, *a{}]", level, level - 1, level - 1);
  std::string keys;
  for (int key = 0; key < 1001; ++key) keys += fmt::format("k{}: 1, ", key);
  const std::vector<std::pair<std::string, std::string>> values{
      {"1 #" + std::string(1 << 20, '-'), "over 1 MiB, the limit for a space"},
      {std::string(5000, '[') + std::string(5000, ']'), "nests over 32 deep"},
      {aliases + "]", "expands to over 100000 values"},
      {"[&a " + std::string(100'000, 'x') + repeated(", *a", 100) + "]", "or 8 MiB"},
      {"[" + repeated("1,", 100'001) + "]", "over 100000 values"},
      {"{" + keys + "}", "over 1000 keys"},
      {"range(10**12)", "at most 1000000 values"},
      {"[range(10**6), range(10**6), range(10**6)]", "lists over 2100000 values"},
      {"\"[[i, i] for i in range(10**6)]\"", "builds over 2100000 list items"},
      {"\"[i" + repeated(" + i", 100) + " for i in range(10**5)]\"", "over 8000000 steps"},
      {"\"[[0] * 10**5] * 10**5\"", "over 8000000 steps"},
      {"\"[[-1 in a for i in a] for a in [range(10**5)]]\"", "over 8000000 steps"}};
  for (const auto& [value, cause] : values) {
    edit("[1, 2, 4]", value);
    expect_refusal(cause);
  }
  fs::resize_file(project.path("scale.cu"), 17 << 20);
  expect_refusal("over 16 MiB, the limit for a source file");
  EXPECT_THAT(mistake_in([] { load_space("/dev/zero"); }), HasSubstr("the limit for a space"));
}

TEST_F(Input, AMessageQuotesOnlyTheStartOfAHugeValue) {
  const std::vector<std::pair<std::string, std::string>> places{
      {"block: block_size", "block: "},
      {"default: 256", "default: "},
      {"value: n", "value: "},
      {"grid: ceil_div(n, block_size * per_thread)", "grid: "}};
  for (const std::string value : {"[[[[]*9]*9*3]]*4**9", "'é' * 400000", "'a' * 10**6 + 1"}) {
    for (const auto& [written, key] : places) {
      edit(written, fmt::format("{}\"{}\"", key, value));
      const Exit exit = project.run({"warptune", "space", project.space()});
      EXPECT_EQ(exit.status, 2) << key << value;
      EXPECT_LT(exit.err.size(), 1000) << key << value;
      EXPECT_TRUE(contains(exit.err, "...") || contains(exit.err, "not a list"))
          << excerpt(exit.err);
      project.write("space.yaml", yaml);
    }
  }
  EXPECT_EQ(excerpt("a" + repeated("é", 50)), "a" + repeated("é", 39) + "...");
  EXPECT_EQ(Value(Value::List{1, "a", Value::List{2.5}}).brief_repr(), "[1, 'a', [2.5]]");
}

TEST_F(Input, AResultFilePastALimitIsRefusedWithThatLimit) {
  project.write("large.json", "{");
  fs::resize_file(project.path("large.json"), 257 << 20);
  project.write("bomb.json.gz", repeated(gzip(std::string(1 << 20, ' ')), 257));
  project.write("deep.json", "{\"cache\": " + std::string(100'000, '['));
  for (const auto& limit : {std::pair("large.json", "is over 256 MiB"),
                            std::pair("bomb.json.gz", "unpacks to over 256 MiB"),
                            std::pair("deep.json", "nest over 64 deep")}) {
    EXPECT_THAT(mistake_in([&] { read_result_file(project.path(limit.first)); }),
                HasSubstr(limit.second));
  }
}

}  // namespace
}  // namespace warptune::test
