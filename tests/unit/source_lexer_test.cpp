#include <gmock/gmock.h>

#include "core/source/lexer.hpp"

namespace warptune::test {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

/// Each line's keyword and subject.
std::vector<std::pair<std::string, std::string>> heads_of(const std::string& text, Lines kind) {
  std::vector<std::pair<std::string, std::string>> heads;
  for_each_line(text, blank_comments_and_literals(text), kind,
                [&](const SourceLine& line) { heads.emplace_back(line.keyword, line.subject); });
  return heads;
}

TEST(SourceLexer, BlankingKeepsEveryOffsetAndLine) {
  EXPECT_EQ(blank_comments_and_literals("a/*\n*/b // c\nd"), "a  \n  b     \nd");
  EXPECT_EQ(blank_comments_and_literals(R"("\"//" + 'x' + 1'000)"), "\"      + '   + 1'000");
  EXPECT_EQ(blank_comments_and_literals("R\"x()\"\n)x\";"), "R\"    \n   ;");
}

TEST(SourceLexer, ATokenIsAWordOrOneOtherCharacterAndKnowsItsOffset) {
  const std::string_view code = " n_1<<\t0x2 ";
  std::vector<std::pair<std::string_view, std::size_t>> tokens;
  for_each_token(code, [&](auto token) { tokens.emplace_back(token, offset_in(code, token)); });
  EXPECT_THAT(tokens, ElementsAre(Pair("n_1", 1U), Pair("<", 4U), Pair("<", 5U), Pair("0x2", 7U)));
}

TEST(SourceLexer, OnlyALogicalLineGoesOnPastABackslash) {
  const std::string text = " # /* if */ define \\\n  N 4\n// #undef N\n#endif";
  EXPECT_THAT(heads_of(text, Lines::logical),
              ElementsAre(Pair("define", "N"), Pair("", ""), Pair("endif", "")));
  EXPECT_THAT(heads_of(text, Lines::physical),
              ElementsAre(Pair("define", ""), Pair("", ""), Pair("", ""), Pair("endif", "")));
}

}  // namespace
}  // namespace warptune::test
