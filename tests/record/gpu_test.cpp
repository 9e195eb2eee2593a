// Real applications, with the real driver and CUPTI.

#include "core/support/subprocess.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class Recorded : public DeviceTest {
 protected:
  /// Builds the application, and gives what `record` says of it.
  Json record(const std::string& source, const std::string& kernel,
              const std::string& default_stream = "legacy") {
    const fs::path file = source_folder() / source;
    const SubprocessEnd built =
        run_to_end({{"/usr/bin/env", "nvcc", "-arch=native", "--default-stream", default_stream,
                     file, "-lcuda", "-o", project.path("app")}});
    EXPECT_TRUE(built.succeeded) << built.output;
    const Exit exit =
        project.run({"warptune", "record", "-o", project.path("rec"), "--kernel", kernel,
                     "--source", file, "--json", "--", project.path("app"), kernel});
    EXPECT_EQ(exit.status, 0) << exit.err;
    messages = exit.err;
    space = read_file_if_present(project.path("rec/" + kernel + ".yaml")).value_or("");
    return Json::parse(exit.out.substr(exit.out.find('{')));
  }

  /// Gives the run.
  Json record_and_tune(const std::string& kernel, const char* source = "tests/record/kinds.cu") {
    const Json report = record(source, kernel);
    EXPECT_EQ(report.at("spaces").at(0).at("replay"), "exact") << messages << space;
    EXPECT_EQ(report.at("complete"), true) << messages;
    EXPECT_THAT(space, HasSubstr("the very machine code"));
    // A recording tunes wherever it is put.
    fs::rename(project.path("rec"), project.path("moved"));
    const Exit tuned =
        project.run({"warptune", "tune", project.path("moved/" + kernel + ".yaml"), "--json"});
    EXPECT_EQ(tuned.status, 0) << tuned.err << space;
    advice = Json::parse(tuned.out).at("advice").at(0);
    return Json::parse(tuned.out).at("runs").at(0);
  }

  std::string messages;
  std::string space;
  Json advice;
};

TEST_P(Recorded, ATableInAStructAliasesAConstantAndATextureReplayBitForBit) {
  const Json run = record_and_tune("blend", "examples/record/blend.cu");
  EXPECT_EQ(run["counts"]["ok"], 12) << space;
  EXPECT_THAT(space,
              AllOf(HasSubstr("{name: background, points_to: out}"), HasSubstr("relocate: true"),
                    HasSubstr("name: opacity, memory: constant"), HasSubstr("filter: linear")));
  EXPECT_EQ(advice["problems"][0]["share"], 1);
}

TEST_P(Recorded, ArraysOfOnePoolKeepTheirPlacesAndTypes) {
  EXPECT_EQ(record_and_tune("pooled")["counts"]["ok"], 12) << space;
  EXPECT_THAT(space, AllOf(HasSubstr("{name: scaled, type: float32, size: n, access: write}"),
                           HasSubstr("{name: signs, type: int32, size: n, access: write}")));
}

TEST_P(Recorded, AListAndTheEndOfARangeAreRelocated) {
  EXPECT_EQ(record_and_tune("linked")["counts"]["ok"], 12) << space;
  EXPECT_THAT(space, HasSubstr("{name: end, points_to: begin, offset: 4096}"));
}

TEST_P(Recorded, VariablesHoldPointersAndResults) {
  EXPECT_EQ(record_and_tune("variables")["counts"]["ok"], 12) << space;
  EXPECT_THAT(space,
              HasSubstr("name: bins, memory: device, type: uint32, size: 16, access: read_write"));
}

TEST_P(Recorded, EachKindOfTextureReplays) {
  EXPECT_EQ(record_and_tune("textures")["counts"]["ok"], 12) << space;
}

TEST_P(Recorded, ATensorMapReplays) {
  if (device.compute_capability < 90) GTEST_SKIP() << "this GPU has no tensor maps";
  EXPECT_EQ(record_and_tune("tensor_map")["counts"]["ok"], 2) << space;
  EXPECT_THAT(space, HasSubstr("box: [16, 8]"));
}

TEST_P(Recorded, AGuessThatSkipsWorkFailsAlthoughTheOutputWasRightBefore) {
  EXPECT_EQ(record_and_tune("repeated")["counts"]["ok"], 12) << space;
  EXPECT_THAT(messages, HasSubstr("3 of the 4 launches of repeated ran inside CUDA graphs"));
  project.edit("moved/repeated.yaml", "grid: ceil_div(n, block_size)", "grid: 8");
  const Exit run = project.run(
      {"warptune", "run", project.path("moved/repeated.yaml"), "--config", "block_size=64"});
  EXPECT_THAT(run.err, HasSubstr("wrong_result"));
}

TEST_P(Recorded, AnOutputWhoseLastBitsVaryStartsAsPoison) {
  record("tests/record/kinds.cu", "summed");
  EXPECT_THAT(space, HasSubstr("{name: out, type: float32, size: 2 * n, access: write"))
      << messages;
}

TEST_P(Recorded, MemoryThatAnotherThreadFreesDoesNotEndTheApplication) {
  EXPECT_EQ(record("tests/record/kinds.cu", "freed").at("status"), 0) << messages;
}

TEST_P(Recorded, MappedAndPooledMemoryIsCapturedWhole) {
  EXPECT_EQ(record_and_tune("mapped")["counts"]["ok"], 12) << space;
}

TEST_P(Recorded, HostMemoryAThreadsOwnStreamAndAResetLoseNothing) {
  const Json report = record("tests/record/kinds.cu", "hosted", "per-thread");
  EXPECT_EQ(report.at("complete"), true) << messages;
  EXPECT_GT(report.at("kernels").at(0).at("time_ms"), 0);
  EXPECT_EQ(report.at("spaces").at(0).at("replay"), "exact") << messages << space;
  EXPECT_THAT(space, HasSubstr("managed or pinned host memory"));
}

TEST_P(Recorded, ACaptureWaitsForTheDefaultStreamAsTheLaunchDoes) {
  record("tests/record/kinds.cu", "mapped");
  const Exit exit =
      project.run({"warptune", "record", "-o", project.path("rec"), "--kernel", "mapped", "--skip",
                   "1", "--source", source_folder() / "tests/record/kinds.cu", "--",
                   project.path("app"), "ordered"});
  EXPECT_THAT(exit.err, HasSubstr("replays bit for bit"));
}

TEST_P(Recorded, ADefaultThatDoesNotReproduceTheRecordingIsExplained) {
  EXPECT_EQ(record("tests/record/kinds.cu", "clocked")["spaces"][0]["replay"], "failed");
  EXPECT_THAT(messages, AllOf(HasSubstr("does not reproduce the recording"),
                              HasSubstr("differs from run to run"), HasSubstr("reads the clock")));
}

WARPTUNE_ON_CUDA(Recorded);

}  // namespace
}  // namespace warptune::test
