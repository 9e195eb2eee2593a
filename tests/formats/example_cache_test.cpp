#include <nlohmann/json.hpp>

#include <set>

#include "core/support/text.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class ExampleCache : public ::testing::Test {
 protected:
  const fs::path cache = source_folder() / "examples/cache";
  Project project;
};

TEST_F(ExampleCache, EveryShippedSpaceHasAWinnerOnBothDevices) {
  const Exit exit = project.run({"warptune", "diff", cache, "--json"});
  ASSERT_EQ(exit.status, 0) << exit.err;
  const Json diff = Json::parse(exit.out);
  EXPECT_THAT(diff["devices"].get<std::vector<std::string>>(),
              ::testing::ElementsAre(HasSubstr("H100"), HasSubstr("H200")));
  std::set<std::string> compared;
  for (const Json& comparison : diff["comparisons"]) {
    compared.insert(comparison["space"].get<std::string>());
    for (const Json& best : comparison["best"]) EXPECT_GT(best["time_ms"], 0) << comparison;
  }
  std::set<std::string> shipped;
  for (const fs::path& file : list_folder(source_folder() / "spaces")) shipped.insert(file.stem());
  EXPECT_EQ(compared, shipped);
}

TEST_F(ExampleCache, HoldsEntriesAloneAndNamesNoMachinesPaths) {
  std::size_t entries = 0;
  for (const auto& item : fs::recursive_directory_iterator(cache)) {
    if (item.is_directory()) continue;
    ASSERT_EQ(item.path().filename(), "entry.json");
    const Json entry = Json::parse(read_file(item.path()));
    EXPECT_EQ(entry["space_file"], "spaces/" + entry["space"].get<std::string>() + ".yaml");
    ++entries;
  }
  EXPECT_GT(entries, 0);
}

TEST_F(ExampleCache, TheReadmeShowsItsRealDiff) {
  const std::string readme = read_file(source_folder() / "README.md");
  const std::size_t start = readme.find("$ warptune diff examples/cache");
  ASSERT_NE(start, std::string::npos);
  const auto lines = split(readme.substr(start, readme.find("```", start) - start), '\n');
  std::vector<std::string> words = split(lines[0].substr(2), ' ');
  words[2] = cache;
  const std::string output = project.run(words).out;
  ASSERT_GT(lines.size(), 5);
  for (std::size_t i = 1; i < lines.size(); ++i) EXPECT_THAT(output, HasSubstr(lines[i] + "\n"));
}

}  // namespace
}  // namespace warptune::test
