#include "tuner/workers/sharing/preprocessed.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <random>

#include "core/program/translate.hpp"
#include "core/support/text.hpp"
#include "tests/support/project.hpp"
#include "tuner/workers/compile_costs.hpp"
#include "tuner/workers/sharing/condition.hpp"

namespace warptune::test {
namespace {

class Preprocessed : public ::testing::Test {
 protected:
  /// One letter for each of a = 0, 1, 2 with b = 1, 2, equal where they share a compilation.
  std::string classes(const std::string& text, const std::string& b = "[1, 2]") {
    project.write("k.cu", text + "\n__global__ void k() {}\n");
    const Instance instance = project.instance(fmt::format(
        "kernel: {{source: k.cu, function: k}}\nlaunch: {{block: 1, grid: 1}}\n"
        "verify: {{reference: none}}\narguments: []\nparameters: {{a: [0, 1, 2], b: {}}}",
        b));
    std::map<std::string, char> letters;
    std::string found;
    for (std::uint32_t i = 0; i < 6; ++i) {
      const CompileRequest request =
          translate(instance, instance.space().kernels[0], instance.config_at({i / 2, i % 2}));
      const auto next = static_cast<char>('A' + letters.size());
      found += letters.try_emplace(preprocessed_digest(request, macro_facts(instance)), next)
                   .first->second;
    }
    return found;
  }

  Project project;
};

TEST_F(Preprocessed, WhatOnlyDeadCodeUsesCausesNoCompilation) {
  EXPECT_EQ(classes("#if a\nint x = b;\n#endif"), "AABCBC");
  EXPECT_EQ(classes("#if a == 0\nint x = b;\n#elif a > 5\nint y = a;\n#else\nint z;\n#endif"),
            "ABCCCC");
  EXPECT_EQ(classes("#ifndef b\n#define b 4\n#endif\nint x = a; // b"), "AABBCC");
  EXPECT_EQ(classes("#define WIDE (a * b > 2)\n#if WIDE\nint x;\n#endif"), "AAAAAB");
  EXPECT_EQ(classes("#if a && \\\n  b_padded\nint x;\n#endif", "[plain, padded]"), "AAABAB");
  EXPECT_EQ(classes("int w;\n#include <cmath>\n#if a\nint x = b;\n#endif"), "AABCBC");
  project.write("h.cuh", "#pragma once\n#define N (a + 1)\n#if N > 1\nint x = b;\n#endif\n");
  EXPECT_EQ(classes("#include \"h.cuh\""), "AABCBC");
}

TEST_F(Preprocessed, WhateverMayMatterKeepsThemApart) {
  for (const char* text : {
           "#define INNER b\n#define OUTER(x) x + INNER\nint y = OUTER(a);",
           "#ifdef __CUDA_ARCH__\nint x = a;\n#else\nint x = b;\n#endif",
           "#if a + b > __CUDA_ARCH__\nint x;\n#endif",
           "#define O 0\n#ifdef NEW\n#undef O\n#define O 1\n#endif\n#if O\nint x = a + b;\n#endif",
           "#define F(x) x\n#if F(1)\nint x = a + b;\n#endif",
           "#if a - 5 > 1u\nint x = b;\n#endif",
           "#if 0 /* or\n */ || 1\nint x = a + b;\n#endif",
           "#if 0\nint x = a + b;\n#endif\n#define CAT(x, y) x##y\nint CAT(y, z);",
           "#if 0\nb\n#endif\nint x = a;\n_Pragma(\"unroll b\")",
           "#define MODE (a + b)\n#include <cmath>",
           "const char* s = R\"(\n#if 0\n)\"; int x = a + b; const char* t = R\"(\n#endif\n)\";",
           "#if a\n#endif\n#endif\n#if b",
       }) {
    EXPECT_EQ(classes(text), "ABCDEF") << text;
  }
  EXPECT_EQ(classes("#if a\n#endif", "{values: [1, 2], define: always}"), "ABCDCD");
  EXPECT_EQ(classes("#if a\nint x = __LINE__;\n#else\nint x = __LINE__;\n#endif"), "AABBBB");
}

std::string random_condition(std::mt19937& random, int depth) {
  constexpr std::array leaves{"0", "1",  "2",   "7",    "010",        "0x11",
                              "a", "-3", "SUM", "gone", "defined(a)", "defined gone"};
  constexpr std::array signs{"||", "&&", "|",  "^",  "&", "==", "!=", "<", ">",
                             "<=", ">=", "<<", ">>", "+", "-",  "*",  "/", "%"};
  if (depth == 0) return leaves[random() % leaves.size()];
  const std::string left = random_condition(random, depth - 1);
  const char* sign = signs[random() % signs.size()];
  const std::string both = fmt::format("{} {} {}", left, sign, random_condition(random, depth - 1));
  return random() % 3 == 0 ? fmt::format("{}({})", random() % 4 == 0 ? "!" : "", both) : both;
}

TEST_F(Preprocessed, ConditionsAreDecidedAsTheSystemsPreprocessorDoes) {
  const KnownMacros macros{{"a", "5"}, {"SUM", "a + 1"}, {"gone", std::nullopt}};
  std::mt19937 random(1);  // The cases must repeat.
  std::string text = "#define a 5\n#define SUM a + 1\n";
  int decided = 0;
  for (int i = 0; i < 3000; ++i) {
    const std::string condition = random_condition(random, 1 + i % 3);
    const auto truth = decide_condition(condition, macros);
    if (!truth) continue;
    ++decided;
    text += fmt::format("#if {0}({1})\n\"{1}\"\n#endif\n", *truth ? "!" : "", condition);
  }
  EXPECT_GT(decided, 2000);
  project.write("conditions.h", text + "agreed\n");
  const std::string command =
      fmt::format("cpp -P '{}' 2>&1", project.path("conditions.h").string());
  const std::shared_ptr<FILE> pipe(::popen(command.c_str(), "r"), ::pclose);
  std::string output(1000, '\0');
  output.resize(std::fread(output.data(), 1, output.size(), pipe.get()));
  EXPECT_EQ(trim(output), "agreed");
}

TEST(CompileCosts, AConfigurationThatWasNotSeenIsJudgedByItsValues) {
  const auto tile = [](int x, int y) { return Settings{{{"x", x}, {"y", y}}}; };
  CompileCosts costs;
  EXPECT_EQ(costs.expected(tile(1, 1)), costs.expected(tile(8, 8)));
  for (const auto& [x, y] : {std::pair(1, 1), {1, 8}, {8, 1}, {2, 2}})
    costs.note(tile(x, y), 100.0 * x * y);
  EXPECT_GT(costs.expected(tile(8, 8)), costs.expected(tile(8, 2)));
  EXPECT_GT(costs.expected(tile(8, 2)), costs.expected(tile(1, 2)));
}

}  // namespace
}  // namespace warptune::test
