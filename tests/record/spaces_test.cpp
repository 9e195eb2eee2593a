// The spaces that are written from recordings, and what is refused.

#include "core/recording/data.hpp"
#include "core/space/allocations.hpp"
#include "core/space/argument_values.hpp"
#include "core/support/text.hpp"
#include "tests/record/recorded_spaces.hpp"
#include "tuner/measure/array_file.hpp"
#include "tuner/measure/preflight.hpp"
#include "tuner/tools/record/plan.hpp"

namespace warptune::test {
namespace {

TEST_F(RecordedSpaces, EachSizeIsAProblemWithItsOwnDataAndTheRecordedLaunchIsTheDefault) {
  const std::string text = write("scale", {"scale=1000", "halve=5000"});
  EXPECT_THAT(text, AllOf(HasSubstr("function: 'scale<float, ITEMS, true>'"),
                          HasSubstr("register_cap: [0, 64, 48, 40]"),
                          HasSubstr("grid: ceil_div(n, block_size * ITEMS)  # GUESS")));
  for (const auto& [n, factor, blocks] : {std::tuple(1000, 2.0F, 2), {5000, 0.5F, 10}}) {
    const Instance one = instance("scale", {{{"n", n}}});
    preflight(one);
    const Settings usual = one.config_at(one.written_default());
    EXPECT_EQ(launch(one, usual).grid[0], blocks);
    EXPECT_EQ(launch(one, usual).block[0], 128);
    EXPECT_EQ(encode_argument(one.space().arguments[2], one.base()), bytes_of(std::vector{factor}));
    ArrayFile expected(*one.space().buffers[0].expected, ScalarType::float32);
    EXPECT_THAT(std::string(expected.next_piece()),
                ::testing::EndsWith(bytes_of(std::vector{factor * static_cast<float>(n)})));
  }
}

TEST_F(RecordedSpaces, TheApplicationsOtherLaunchesGiveTheGridAndTheSharedMemory) {
  EXPECT_THAT(write("rows", {"rows=4", "rows=8", "rows=1"}), HasSubstr("block: [32, block_y]"));
  const LaunchShape shape = launch(instance("rows"), {{{"block_y", 16}, {"register_cap", 0}}});
  EXPECT_EQ(shape.grid[0], 38);
  EXPECT_EQ(shape.shared_bytes, 18 * 96 * 4);
  EXPECT_FALSE(is_file(project.path("rec/rows.2.yaml")));
}

TEST_F(RecordedSpaces, FromOneLaunchTheSharedMemoryErrsUpwards) {
  write("rows", {"rows=4"});
  for (const int rows : {1, 4, 16}) {
    const Settings config{{{"block_x", 32}, {"block_y", rows}, {"register_cap", 0}}};
    EXPECT_GE(launch(instance("rows"), config).shared_bytes, (2 + rows) * 96 * 4);
  }
}

TEST_F(RecordedSpaces, PointersInStructsAndTablesKeepTheirAllocationsAndPlaces) {
  const std::string text = write("mixed", {module(), "mixed"});
  EXPECT_THAT(text, AllOf(HasSubstr("TILE: {values: [16, 32,"), HasSubstr("# RADIUS: {values: [2]"),
                          HasSubstr("{name: rows, points_to: batch_rows}"),
                          HasSubstr("{name: scale, type: float64, value: 0.1}"),
                          HasSubstr("name: weights, memory: constant"),
                          HasSubstr("texture: {shape: [64], memory: linear")));
  const Instance one = instance("mixed");
  preflight(one);
  const Space& space = one.space();
  ASSERT_EQ(space.allocations.size(), 4);
  EXPECT_THAT(offsets_in(space.allocations[0], space, one.base()),
              ::testing::ElementsAre(0, 64, 516, 1024));
  EXPECT_EQ(space.arguments[2].bytes, 32);
  EXPECT_EQ(space.arguments[2].fields[1].offset, 8);
  const BufferSpec& table = space.buffers[space.allocations[1].buffers[0]];
  EXPECT_TRUE(table.is_relocated);
  EXPECT_EQ(ArrayFile(std::get<DataFile>(table.fill), table.type).next_piece(),
            bytes_of(std::vector{space.allocations[2].address->count({}),
                                 space.allocations[3].address->count({})}));
}

TEST_F(RecordedSpaces, EachValueOfAFlagGetsASpace) {
  write("signs", {"signs=0", "signs=1"});
  EXPECT_THAT(messages, ::testing::ContainsRegex("Now run: .*signs.yaml' '.*signs.2.yaml'"));
  for (const auto& [file, flag] : {std::pair("signs", '\0'), {"signs.2", '\1'}}) {
    const Instance one = instance(file);
    EXPECT_EQ(encode_argument(one.space().arguments[1], one.base()), std::string(1, flag));
  }
}

TEST_F(RecordedSpaces, OnlyNamesThatDivideTheWorkAreTuned) {
  const Words tuned{"kTileSize", "NUM_WARPS", "NSTAGES", "VEC_WIDTH", "SOFTMAX_UNROLL", "CHUNK"};
  const Words kept{"QUANTILE", "NUM_ITEMS", "VECTOR_DIM", "ITERS_PER_CHUNK", "MAXTILES"};
  std::string macros;
  for (const Words& names : {tuned, kept}) {
    for (const std::string& name : names) macros += "#define " + name + " 4\n";
  }
  project.edit("kernels.cu", "#define RADIUS", macros + "#define RADIUS");
  project.edit("kernels.cu", "row[columns]", join(tuned, " + ") + " + " + join(kept, " + "));
  write("rows", {"rows=1"});
  const Instance one = instance("rows");
  const Settings usual = one.config_at(one.written_default());
  for (const std::string& name : tuned) EXPECT_NE(usual.find(name), nullptr) << name;
  for (const std::string& name : kept) EXPECT_EQ(usual.find(name), nullptr) << name;
}

TEST_F(RecordedSpaces, AKernelOfTheSameNameInAnotherNamespaceIsNotTakenForIt) {
  project.edit(
      "kernels.cu", "struct Batch {",
      "namespace old { __global__ void rows(float* out, int, int) { *out = 1; } }\nstruct Batch {");
  write("rows", {"rows=1"});
  EXPECT_EQ(instance("rows").space().kernels[0].function, "rows");
  project.write("kernels.cu", "namespace present {\n" + read_file(source()) + "}\n");
  EXPECT_THAT(write("rows", {"rows=1"}),
              HasSubstr("it may be present::old::rows or present::rows"));
}

TEST_F(RecordedSpaces, TheSourceMayBeAHeader) {
  fs::rename(source(), project.path("kernels.h"));
  record({"--kernel", "scale", "--source", project.path("kernels.h")}, {"scale=1000"});
  const Exit exit =
      project.run({"warptune", "compile", project.path("rec/scale.yaml"), "--arch", "sm_80"});
  EXPECT_EQ(exit.status, 0) << exit.err;
}

TEST(RecordedNames, AVariableInANamespaceKeepsAPlainNameWhereItsFirstIsTaken) {
  recorded::Plan plan;
  for (const char* expected : {"tables_weights", "tables_weights_2", "tables_weights_3"}) {
    const std::string name = plan.free_name("tables::weights");
    EXPECT_EQ(name, expected);
    plan.segments.emplace_back().name = name;
  }
}

TEST_F(RecordedSpaces, TheBuildsOptionsAreFoundByItsMachineCode) {
  EXPECT_THAT(write("mixed", {module({"--use_fast_math"}), "mixed"}),
              AllOf(HasSubstr("the very machine code"), HasSubstr("options: ['--use_fast_math']")));
  EXPECT_THAT(write("mixed", {module({"-G"}), "mixed"}),
              HasSubstr("GUESS: these settings give other machine code"));
}

TEST_F(RecordedSpaces, ALaterModuleWithAKernelOfTheSameNameHidesNoVariable) {
  const std::string first = module();
  record({"--kernel", "mixed"}, {first, first, "mixed"});
  EXPECT_EQ(manifest("mixed").launches.at(0).variables.size(), 1);
  EXPECT_THAT(manifest("mixed").launches.at(0).notes, ::testing::IsEmpty());

  record({"--kernel", "mixed"}, {first, module({"-Dweights=others", "-G"}), "mixed"});
  const recorded::Launch launch = manifest("mixed").launches.at(0);
  EXPECT_EQ(launch.variables.at(0).symbol, "weights");
  EXPECT_THAT(launch.notes, ::testing::ElementsAre(HasSubstr("different kernels of this name")));
}

TEST_F(RecordedSpaces, ALaunchOfAKernelWhoseModuleIsNotYetLoadedHasItsVariablesAndCode) {
  EXPECT_THAT(
      write("mixed", {"lazy-" + module(), "mixed"}),
      AllOf(HasSubstr("name: weights, memory: constant"), HasSubstr("the very machine code")));
}

TEST_F(RecordedSpaces, WhatCannotBeReplayedOrVerifiedIsNamed) {
  EXPECT_THAT(write("surface", {"surface"}),
              HasSubstr("'image' is a surface, which cannot be captured"));
  EXPECT_THAT(write("mixed", {"mipmaps"}),
              HasSubstr("the texture 'line' cannot be captured, because it has mipmaps"));
  EXPECT_THAT(write("scale", {"idle=100"}), HasSubstr("the launch changed no memory"));
  EXPECT_THAT(write("rows", {"rows=1"}),
              HasSubstr("no __constant__ or __device__ variable is captured"));
  project.edit("kernels.cu", "int columns,", "int columns, int more,");
  EXPECT_THAT(write("rows", {"rows=1"}),
              HasSubstr("the source does not define rows with its 3 parameters"));
}

TEST_F(RecordedSpaces, ASpaceCanBeWrittenLaterAndCompilesWhereverTheFolderIsPut) {
  project.write("include/sizes.h", "#define TILE 16\n");
  project.edit("kernels.cu", "#define TILE 16", "#include <sizes.h>");
  record({"--kernel", "mixed"}, {"mixed"});
  project.write("rec/mixed.yaml", "# my edits");
  EXPECT_EQ(
      record_command({"--kernel", "mixed", "--source", source(), "-I", project.path("include")}, {})
          .status,
      0);
  EXPECT_EQ(read_file(project.path("rec/mixed.yaml.old")), "# my edits");
  fs::remove(source());
  fs::remove_all(project.path("include"));
  fs::rename(project.path("rec"), project.path("elsewhere"));
  const Exit exit = project.run({"warptune", "compile", project.path("elsewhere/mixed.yaml"),
                                 "--arch", "sm_80", "--config", "TILE=64"});
  EXPECT_EQ(exit.status, 0) << exit.err;
}

TEST_F(RecordedSpaces, ADamagedRecordingIsRefusedWithItsCause) {
  write("scale", {"scale=1000"});
  const fs::path data = std::get<DataFile>(instance("scale").space().buffers[1].fill).path;
  const fs::path listing = project.path("rec/scale/recording.json");
  const auto refusal = [&](const fs::path& file, const std::optional<std::string>& contents) {
    const std::string whole = read_file(file);
    contents ? replace_file(file, *contents) : static_cast<void>(fs::remove(file));
    std::string message = mistake_in([&] { preflight(instance("scale")); });
    EXPECT_THAT(record_command({"--kernel", "scale", "--source", source()}, {}).status, 2);
    replace_file(file, whole);
    return message;
  };
  std::string flipped = read_file(data);
  flipped[777] ^= 1;
  EXPECT_THAT(refusal(data, flipped), HasSubstr("has been cut short or changed"));
  EXPECT_THAT(refusal(data, flipped.substr(0, 400)), HasSubstr("has been cut short or changed"));
  EXPECT_THAT(refusal(data, std::nullopt), HasSubstr("is missing"));
  const std::string text = read_file(listing);
  EXPECT_THAT(refusal(listing, text.substr(0, 200)), HasSubstr("cut short, or is no JSON"));
  EXPECT_THAT(refusal(listing, replace_all(text, "\"registers\":72", "\"registers\":73")),
              HasSubstr("has changed since it was written"));
  EXPECT_THAT(refusal(listing, replace_all(text, "\"format\":1", "\"format\":2")),
              HasSubstr("it has format 2"));
  EXPECT_THAT(refusal(listing, "[]"), HasSubstr("no recording's manifest"));
  EXPECT_THAT(refusal(listing, std::nullopt), HasSubstr("there is no such file"));
  preflight(instance("scale"));
}

TEST_F(RecordedSpaces, ARecordingOfFormatOneOpens) {
  fs::copy(source_folder() / "tests/data/recording-1", project.path("rec"),
           fs::copy_options::recursive);
  EXPECT_EQ(preflight(instance("mixed")).count("reference file of out"), 1);
  const recorded::Launch kept = manifest("mixed").launches.at(0);
  EXPECT_EQ(kept.allocations.size(), 4);
  EXPECT_EQ(kept.textures.at(0).layout.shape[0], 64);
  EXPECT_TRUE(kept.variables.at(0).is_constant);
}

}  // namespace
}  // namespace warptune::test
