#include <array>
#include <cstring>
#include <numeric>

#include "cache/fingerprint.hpp"
#include "core/space/argument_values.hpp"
#include "core/space/enumerate.hpp"
#include "core/space/problems.hpp"
#include "core/support/hash.hpp"
#include "tests/support/scale_space.hpp"
#include "tuner/measure/array_file.hpp"
#include "tuner/measure/preflight.hpp"

namespace warptune::test {
namespace {

using Spaces = ScaleSpace;

TEST_F(Spaces, CountsWhatTheConstraintsAllow) {
  EXPECT_EQ(count_configurations(load()), (32 + 32 + 16) * 3);
  EXPECT_EQ(default_config(load()).key(), config(256).key());
}

TEST_F(Spaces, TestsAConstraintAsSoonAsItsParametersAreBound) {
  edit("block_size * per_thread <= 2048", "block_size == 256");
  const Instance instance = load();
  Enumerator walk(instance);
  int count = 0;
  while (walk.next()) ++count;
  EXPECT_EQ(count, 9);
  EXPECT_EQ(walk.steps(), 32 + 3 + 9);
}

TEST_F(Spaces, ALaterConstraintMayGuardADivision) {
  edit("[1, 2, 4]", "[1, 0, 2]");
  edit("block_size * per_thread <= 2048", "64 % per_thread == 0\n  - per_thread * len(layout) > 0");
  EXPECT_EQ(count_configurations(load()), 32 * 2 * 3);
  edit("> 0", ">= 0");
  EXPECT_THAT(mistake_in([&] { count_configurations(load()); }), HasSubstr("division by zero"));
}

TEST_F(Spaces, ValuesMayFollowTheDeviceAndTheProblem) {
  edit("[1, 2, 4]", "[1, device.sm_count, n // 4, \"range(2, 4)\", 2, unsigned int, \"'7'\"]");
  EXPECT_EQ(Value(load().values()[1]).repr(), "[1, 132, 1024, 2, 3, 'unsigned int', '7']");
}

TEST_F(Spaces, ADefaultThatAProblemRulesOutGivesWayToAValidOne) {
  edit("<= 2048", "<= n");
  EXPECT_EQ(default_config(load({{{"n", 100}}})).key(), config(32).key());
}

TEST_F(Spaces, EveryCombinationOfTheProblemIsListed) {
  edit("  n: [4096, 1000000]", "  n: [4096, 2**20]\n  kind: [a, b]");
  const auto space = load_space(project.space());
  EXPECT_EQ(list_problems(*space, imaginary_gpu()).size(), 4);
  const auto given = list_problems(*space, imaginary_gpu(), {{{"n", 77.0}}});
  ASSERT_EQ(given.size(), 2);
  EXPECT_EQ(given[1].describe(), "n=77 kind=b");
  EXPECT_THAT(mistake_in([&] {
                list_problems(*space, imaginary_gpu(), {{{"m", 1}}});
              }),
              HasSubstr("has no 'm'"));
}

TEST_F(Spaces, AStructIsLaidOutAsInC) {
  edit("{name: n, type: int32, value: n}",
       "{name: p, type: struct, fields: [{type: int8, value: -1}, {type: float64, value: 0.5},"
       " {type: uint16, value: [1, n]}]}");
  const Instance instance = load();
  const std::string bytes = encode_argument(instance.space().arguments[2], instance.base());
  struct Expected {
    std::int8_t a;
    double b;
    std::array<std::uint16_t, 2> c;
  } value{};
  ASSERT_EQ(bytes.size(), sizeof value);
  std::memcpy(&value, bytes.data(), sizeof value);
  EXPECT_EQ(std::tuple(value.a, value.b, value.c[0], value.c[1]), std::tuple(-1, 0.5, 1, 4096));
}

TEST_F(Spaces, TheWayAFileWasSavedDoesNotMatter) {
  const Fingerprint clean = kernel_fingerprint(load().space());
  std::string crlf = "\xEF\xBB\xBF";
  std::string utf16 = "\xFF\xFE";
  for (const char c : yaml) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string& saved : {crlf, utf16}) {
    const Instance instance = project.instance(saved);
    EXPECT_EQ(count_configurations(instance), 240);
    EXPECT_EQ(kernel_fingerprint(instance.space()), clean);
  }
}

struct Mistake {
  std::string from;
  std::string to;
  std::string place;
  std::string cause;
  std::string suggestion;
};

TEST_F(Spaces, AMistakeGetsItsPlaceItsCauseAndASuggestion) {
  const std::vector<Mistake> mistakes{
      {"* per_thread <=", "* per_thraed <=", "13:18", "unknown name 'per_thraed'", "'per_thread'"},
      {"- block_size * per_thread <= 2048", "- >-\n    block_size *\n    pre_thread", "15:5",
       "unknown name", "'per_thread'"},
      {"range(32, 1025", "rnage(32, 1025", "9:25", "unknown function", "'range'"},
      {"constraints:", "constraint:", "12:1", "unknown key 'constraint'", "'constraints'"},
      {"  block:", "  blocks:", "15:3", "unknown key 'blocks' in 'launch'", "'block'"},
      {"default: 256", "defualt: 256", "9:47", "unknown key", "'default'"},
      {"access: write", "acess: write", "18:41", "unknown key", "'access'"},
      {"access: write", "access: wirte", "18:49", "cannot be 'wirte'", "'write'"},
      {"type: int32", "type: int33", "20:21", "unknown type", "'int32'"},
      {"fill: random", "fill: rnadom", "19:46", "unknown fill", "'random'"},
      {"version: 1", "version: 2", "1:10", "version 1, not 2", "Upgrade"},
      {"scale.cu", "scael.cu", "4:11", "there is no file", "'scale.cu'"},
      {"function: scale", "function: scael", "5:13", "no function 'scael'", "'scale'"},
      {"default: 256", "default: 250", "9:56", "not among the values", "'256'"},
      {"<= 2048", "<= 128", "13:5", "default configuration breaks", "block_size=32"},
      {"<= 2048", "<= 1", "13:5", "no configuration meets", "Loosen"},
      {"[1, 2, 4]", "[]", "10:15", "has no values", "at least one"},
      {"[1, 2, 4]", "[1, block_size * 2]", "10:19", "cannot be used here", "depend"},
      {"  layout:", "  per_thread:", "11:3", "duplicate key 'per_thread'", "10:3"},
      {"  layout:", "  n:", "11:3", "both a problem value and a parameter", "Rename"},
      {"  layout:", "  time:", "11:3", "reserved", "another"},
      {"  layout:", "\tlayout:", "11:1", "tab", "spaces"},
      {"  grid: ", "  grid:\xC2\xA0", "16:8", "no-break space", "ordinary"},
      {"fill: random", "memory: local", "19:48", "no argument", "launch.shared_bytes"},
      {"size: n, fill", "size: max(n, 1), fill", "19:37", "a comma ends the value", "quotes"},
      {"ceil_div(n, block_size * per_thread)", "n / block_size", "16:9", "whole number",
       "ceil_div"},
      {"  grid: ceil_div(n, block_size * per_thread)\n", "", "14:1", "lacks 'grid'", "Add it"},
      {"value: n", "value: n ** 3", "20:35", "does not fit int32", "type"},
      {"size: n, access", "size: n * per_thread, access", "18:38", "differs", "elements"},
      {", access: write", "", "17:1", "no argument is an output", "access: write"},
      {"1.0e-5", "1,0e-5", "22:9", "must be a number", "decimal point"},
      {"fill: random", "fill: {random: [2, 1]}", "19:59", "no value lies", "upper bound"},
      {"fill: random", "fill: {file: x.npy}", "19:53", "no such file", "space's folder"},
      {"[none, packed, padded]", "[none, packed", "12:12", "not valid YAML", "brackets"},
      {"kernel:", "kernels:", "3:1", "needs a driver", "Add 'driver'"},
      {"name: scale", "driver: x.so", "16:3", "a driver gives the grid", "Remove"},
      {"rtol: 1.0e-5", "reference: driver", "22:14", "has no driver", "Add 'driver'"},
      {"name: scale", "name: &a [*a]", "2:11", "alias", "holds it"},
  };
  for (const Mistake& mistake : mistakes) {
    project.write("space.yaml", yaml);
    edit(mistake.from, mistake.to);
    EXPECT_THAT(mistake_in([&] { preflight(load()); }),
                AllOf(HasSubstr("space.yaml:" + mistake.place + ":"), HasSubstr(mistake.cause),
                      HasSubstr(mistake.suggestion)))
        << mistake.to;
  }
}

TEST(ArrayFile, ReadsNpyAndRawFiles) {
  const Project project;
  const std::string data = bytes_of<std::int16_t>({1, 2, 3, 256});
  const auto read = [&](const std::string& name, const std::string& bytes) {
    project.write(name, bytes);
    return std::string(ArrayFile({project.path(name), {}}, ScalarType::int16).next_piece());
  };
  EXPECT_EQ(read("a.bin", data), data);
  EXPECT_EQ(read("a.npy", npy_file("<i2", "(2, 2)", data)), data);
  EXPECT_EQ(read("a.npy", npy_file(">i2", "(4,)", data, true)),
            bytes_of<std::int16_t>({256, 512, 768, 1}));

  const std::vector<std::pair<std::string, std::string>> refused{
      {npy_file("<f8", "(1,)", data), "holds float64, but the argument is int16"},
      {npy_file("<i2", "(2, 2)", data, true), "Fortran order"},
      {npy_file("<i2", "(5,)", data), "needs 10 bytes, but 8 follow"},
      {npy_file("<i2", "(-4,)", data), "no valid shape"},
      {npy_file("<i2", "(4,)", data).substr(0, 40), "ends inside its header"},
      {data, "no .npy file"}};
  for (const auto& item : refused) {
    EXPECT_THAT(mistake_in([&] { read("a.npy", item.first); }), HasSubstr(item.second));
  }
  EXPECT_THAT(mistake_in([&] { read("a.bin", "odd"); }), HasSubstr("no whole number"));
}

TEST(ArrayFile, ALargeOneComesInPiecesAndHasTheDigestOfTheWhole) {
  const Project project;
  std::vector<std::uint32_t> values(700'001);
  std::iota(values.begin(), values.end(), 0);
  const std::string whole = bytes_of(values);
  for (std::uint32_t& value : values) value = __builtin_bswap32(value);
  project.write("a.npy", npy_file(">u4", "(700001,)", bytes_of(values)));
  const DataFile file{project.path("a.npy"), {}};

  ArrayFile array(file, ScalarType::uint32);
  EXPECT_EQ(array.bytes(), whole.size());
  EXPECT_EQ(digest_of_pieces([&] { return array.next_piece(); }), digest(whole));

  ArrayFile shrinking(file, ScalarType::uint32);
  fs::resize_file(file.path, 2'000'000);
  EXPECT_LT(shrinking.next_piece().size(), whole.size());
  EXPECT_THAT(mistake_in([&] { shrinking.next_piece(); }), HasSubstr("shrank while it was read"));
}

}  // namespace
}  // namespace warptune::test
