// What is listed and captured, and that the application comes to no harm.

#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "core/recording/data.hpp"
#include "core/recording/kernel_name.hpp"
#include "core/support/subprocess.hpp"
#include "tests/record/mock_recording.hpp"

namespace warptune::test {
namespace {

using Capturing = MockRecording;

TEST(KernelNames, AKernelIsNamedWithOrWithoutItsScopeAndArguments) {
  const std::string symbol = "_ZN2ns7reduce7IiLj256ELb1EEEvPKT_PS1_j";
  EXPECT_EQ(recorded::name_of_symbol(symbol), "ns::reduce7<int, 256, true>");
  for (const char* name : {"reduce7", "ns::reduce7", "reduce7<int,256u,true>", symbol.c_str()})
    EXPECT_TRUE(recorded::is_named(symbol, name)) << name;
  for (const char* name : {"reduce", "educe7", "s::reduce7", "reduce7<int, 32, true>"})
    EXPECT_FALSE(recorded::is_named(symbol, name)) << name;
  EXPECT_EQ(recorded::name_of_symbol("_ZN12_GLOBAL__N_11kEPFviE"), "k");
  EXPECT_EQ(recorded::name_of_symbol("_Z3actIfXadL_Z4siluIfET_RKS1_EEEvPS1_"),
            "act<float, &silu<float>>");
  EXPECT_EQ(recorded::name_of_symbol("_ZN14_INTERNAL_2_cu3accE"), "acc");
}

TEST_F(Capturing, KernelsAreListedByTheirShareOverThreadsGraphsAndChildProcesses) {
  const std::string script = R"("$0" threads=3 rows=4 & "$0" graph=6000 rows=4; wait)";
  const Exit exit = record_command({"--json"}, {"sh", "-c", script, application()});
  const Json report = Json::parse(exit.out);
  EXPECT_EQ(report["complete"], true);
  const Json& first = report["kernels"][0];
  EXPECT_EQ(first["name"], "scale<float, 4, true>");
  EXPECT_EQ(first["launches"], 4);
  EXPECT_EQ(first["launches_in_graphs"], 1);
  EXPECT_DOUBLE_EQ(first["share"].get<double>(), 90.0 / 92);
  EXPECT_EQ(first["shapes"][0]["grid"], Json({12, 1, 1}));
  EXPECT_THAT(exit.err, HasSubstr("rows: grid 150, block 32x4, 2304 shared bytes"));
}

TEST_F(Capturing, TheOutputTheStatusAndTheMaskStayTheApplicationsOwn) {
  const Exit alone =
      project.run({"mock-application", "print=hello", "umask", "scale=10", "status=7"});
  const Exit exit = record({"--kernel", "scale"}, {"print=hello", "umask", "scale=10", "status=7"});
  EXPECT_EQ(exit.out, alone.out);
  EXPECT_THAT(exit.out, HasSubstr("hello"));
  EXPECT_EQ(exit.status, 7);
  EXPECT_THAT(manifest("scale").gaps, ::testing::IsEmpty());
}

TEST_F(Capturing, TheApplicationsArgumentsReachItAsTheyAre) {
  EXPECT_EQ(record_command({}, {"printf", "<%s>", "[a,b]", "", "--", "--help", "++", "tune"}).out,
            "<[a,b]><><--><--help><++><tune>");
}

TEST_F(Capturing, TheApplicationIgnoresNoSignalThatItWouldNotAlone) {
  EXPECT_EQ(record_command({}, {"sh", "-c", "kill -XFSZ $$"}).status, 128 + SIGXFSZ);
}

TEST_F(Capturing, SignalsThatTheParentIgnoresChangeNothing) {
  const auto run_ignoring = [&](const std::string& signal, const Words& command) {
    Words words{"/usr/bin/env",
                "--ignore-signal=" + signal,
                program("warptune"),
                "record",
                "--json",
                "-o",
                project.path("rec"),
                "--"};
    words.insert(words.end(), command.begin(), command.end());
    return run_to_end({words, {}, project.environment}).output;
  };
  EXPECT_THAT(run_ignoring("CHLD", {application(), "scale=10", "status=7"}),
              ::testing::ContainsRegex(R"("status": ?7)"));
  EXPECT_EQ(manifest().kernels.size(), 1);
  EXPECT_THAT(run_ignoring("XFSZ", {"sh", "-c", "kill -XFSZ $$; echo survived"}),
              HasSubstr("survived"));
}

TEST_F(Capturing, AReaderThatGoesAwayCostsNeitherTheRecordingNorTheStatus) {
  const std::string script =
      R"({ "$0" record -o "$1" --kernel scale -- sh -c 'sleep 0.3; "$0" scale=10 status=7' "$2" 2>&1; echo $? > "$1.status"; } | true)";
  ASSERT_TRUE(run_to_end({{"/bin/sh", "-c", script, program("warptune"), project.path("rec"),
                           application()},
                          {},
                          project.environment})
                  .succeeded);
  EXPECT_EQ(read_file(project.path("rec.status")), "7\n");
  EXPECT_EQ(manifest("scale").launches.size(), 1);
}

TEST_F(Capturing, OnlyTheOwnerCanReadARecording) {
  record({"--kernel", "scale", "--source", source()}, {"scale=10"});
  ASSERT_TRUE(is_file(project.path("rec/scale.yaml")));
  const auto others = fs::perms::group_all | fs::perms::others_all;
  EXPECT_EQ(fs::status(project.path("rec")).permissions() & others, fs::perms::none);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(project.path("rec")))
    EXPECT_EQ(entry.status().permissions() & others, fs::perms::none) << entry.path();
}

TEST_F(Capturing, AFewLaunchesOfDifferentSizesAreKept) {
  record({"--kernel", "scale", "--launches", "2", "--skip", "1"},
         {"scale=5", "scale=1000", "halve=1000", "scale=3000", "scale=9000"});
  const std::vector<recorded::Launch> launches = manifest("scale").launches;
  ASSERT_EQ(launches.size(), 2);
  EXPECT_EQ(launches[0].allocations[0].bytes, 12000);
  EXPECT_EQ(launches[1].allocations[0].bytes, 4000);
}

TEST_F(Capturing, ProcessesThatLaunchAlikePushNoSizeOut) {
  record_command(
      {"--kernel", "scale", "--launches", "2"},
      {"sh", "-c", R"(for rank in 0 1; do "$0" scale=1000 scale=9000; done)", application()});
  const std::vector<recorded::Launch> launches = manifest("scale").launches;
  ASSERT_EQ(launches.size(), 2);
  EXPECT_EQ(launches[0].allocations[0].bytes, 36000);
  EXPECT_EQ(launches[1].allocations[0].bytes, 4000);
}

TEST_F(Capturing, MemoryThatIsFreedMeanwhileIsNotRead) {
  const Exit exit = record({"--kernel", "count"}, {"free-during-launch", "print=done"});
  EXPECT_EQ(exit.out, "done\n");
  EXPECT_THAT(exit.err, HasSubstr("not captured: memory that it may reach was freed meanwhile"));
}

TEST_F(Capturing, ATextureOverAnOutputIsNamed) {
  record({"--kernel", "count"}, {"write-under-texture"});
  EXPECT_THAT(manifest("count").launches.at(0).notes,
              ::testing::Contains(HasSubstr("a texture lies in memory that the kernel changes")));
}

TEST_F(Capturing, MemoryIsKeptAsItWasBeforeAndAfterAndEqualContentsOnce) {
  // Of more than one piece.
  const int count = 5'000'000;
  record({"--kernel", "scale"}, {"scale=" + std::to_string(count)});
  const fs::path folder = project.path("rec/scale");
  EXPECT_EQ(list_folder(recorded::data_folder(folder)).size(), 3);
  std::set<std::pair<std::string, std::string>> last_elements;
  const recorded::Manifest kept = manifest("scale");
  for (const recorded::Memory& memory : kept.launches.at(0).allocations) {
    recorded::check_data(recorded::data_folder(folder) / memory.after);
    last_elements.emplace(recorded::read_data(folder, memory.before, memory.bytes - 4, 4),
                          recorded::read_data(folder, memory.after, memory.bytes - 4, 4));
  }
  const auto bytes = [](float value) { return bytes_of(std::vector{value}); };
  EXPECT_EQ(last_elements,
            (std::set{std::pair(bytes(0), bytes(2 * count)), {bytes(count), bytes(count)}}));
}

TEST_F(Capturing, ALaunchOverTheSizeLimitIsNamedAndLeavesNothing) {
  const Exit exit = record({"--kernel", "scale", "--max-mb", "1"}, {"scale=100000", "scale=10"});
  EXPECT_THAT(exit.err, AllOf(HasSubstr("over the limit of 1"), HasSubstr("--max-mb")));
  EXPECT_EQ(manifest("scale").launches.size(), 1);
  EXPECT_THAT(manifest("scale").gaps, ::testing::SizeIs(1));
  for (const fs::path& file : list_folder(project.path("rec/scale/data")))
    EXPECT_EQ(fs::file_size(file), 40);
}

TEST_F(Capturing, TheSizeLimitCountsWhatOtherProcessesAreWriting) {
  const std::string script =
      R"(truncate -s 10M "$(echo "$1"/.recording-*)/data/.draft-other"; "$0" scale=300000)";
  EXPECT_THAT(record_command({"--kernel", "scale", "--max-mb", "12"},
                             {"sh", "-c", script, application(), project.path("rec")})
                  .err,
              HasSubstr("over the limit of 12"));
}

TEST_F(Capturing, AFullDiskIsNamedAndTheApplicationGoesOn) {
  const Exit exit = record_command(
      {"--kernel", "scale"}, {"env", "LD_PRELOAD=" + program("../lib/libfull_disk.so").string(),
                              application(), "scale=1000", "print=done"});
  EXPECT_EQ(exit.out, "done\n");
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err,
              AllOf(HasSubstr("No space left on device"), HasSubstr("recording is incomplete")));
  EXPECT_FALSE(is_folder(project.path("rec/scale")));
  EXPECT_THAT(manifest().gaps, Not(::testing::IsEmpty()));
}

TEST_F(Capturing, ALimitOnFileSizesDoesNotEndTheApplication) {
  const Exit exit = record_command(
      {"--kernel", "scale"}, {"sh", "-c", R"(ulimit -f 64; "$0" scale=100000)", application()});
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err, HasSubstr("over this process's limit"));
}

TEST_F(Capturing, WhatACrashLeavesIsKeptAndNeverPassesForWhole) {
  const Exit exit = record({"--kernel", "scale", "--source", source()}, {"scale=1000", "crash"});
  EXPECT_EQ(exit.status, 128 + SIGSEGV);
  EXPECT_THAT(exit.err, HasSubstr("incomplete: the application was ended by the signal 11"));
  EXPECT_THAT(read_file(project.path("rec/scale.yaml")), HasSubstr("the recording is incomplete"));
  EXPECT_THAT(project.run({"warptune", "space", project.path("rec/scale.yaml")}).err,
              HasSubstr("the recording is incomplete"));
  const Exit again = record_command({"--kernel", "scale", "--source", source(), "--json"}, {});
  EXPECT_THAT(again.err, HasSubstr("the recording is incomplete"));
  EXPECT_EQ(Json::parse(again.out)["complete"], false);
  EXPECT_EQ(Json::parse(record_command({"--json"}, {"true"}).out)["complete"], false);
  EXPECT_THAT(record({}, {"scale=10", "quit"}).err, HasSubstr("called _exit"));
}

TEST_F(Capturing, ASignalReachesTheApplicationAndWhatWasCapturedIsKept) {
  const std::string mark = project.path("launched");
  const pid_t child = project.start(
      {"warptune", "record", "-o", project.path("rec"), "--kernel", "scale", "--", "sh", "-c",
       R"("$0" scale=10; touch "$1"; exec sleep 100)", application(), mark});
  for (int waits = 0; waits < 6000 && !is_file(mark); ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  ::kill(child, SIGTERM);
  EXPECT_EQ(project.wait(child).status, 128 + SIGTERM);
  EXPECT_EQ(manifest("scale").launches.size(), 1);
}

TEST_F(Capturing, WithoutCuptiOrUnderAnotherProfilerTheApplicationIsNotStarted) {
  for (const auto& [variable, cause] :
       {std::pair("WARPTUNE_CUPTI=/nowhere", "CUPTI is missing"),
        {"CUDA_INJECTION64_PATH=other.so", "another profiler is active"}}) {
    project.environment = {variable};
    const Exit exit = record({}, {"print=started"});
    EXPECT_EQ(exit.status, 1);
    EXPECT_EQ(exit.out, "");
    EXPECT_THAT(exit.err, HasSubstr(cause));
  }
}

TEST_F(Capturing, AProfilerInsideTheApplicationOrABrokenCuptiIsNamed) {
  EXPECT_THAT(record({}, {"profiled", "scale=10"}).err,
              HasSubstr("another profiler or debugger is using CUPTI"));
  EXPECT_THAT(
      record_command({}, {"env", "-u", "CUDA_INJECTION64_PATH", application(), "scale=10"}).err,
      HasSubstr("no process of the application used CUDA"));
  project.environment = {"WARPTUNE_CUPTI=" + source().string()};
  const Exit exit = record({}, {"scale=10", "status=3"});
  EXPECT_THAT(exit.err, HasSubstr("incomplete: cannot load CUPTI"));
  EXPECT_EQ(exit.status, 3);
}

TEST_F(Capturing, WhatCuptiLosesIsNamed) {
  EXPECT_THAT(record({}, {"scale=10", "untimed"}).err,
              HasSubstr("incomplete: CUPTI left launches without a time"));
  EXPECT_THAT(record({}, {"scale=10", "fail-cupti"}).err,
              HasSubstr("so later launches are missing: no room"));
}

TEST_F(Capturing, ANumberThatEqualsAStaleTexturesHandleReadsNothing) {
  for (const std::string way : {"memory", "smaller", "array", "context", "device"}) {
    record({"--kernel", "count"}, {"outlive-texture=" + way});
    ASSERT_THAT(manifest("count").gaps, ::testing::IsEmpty()) << way;
    const recorded::Launch launch = manifest("count").launches.at(0);
    for (const recorded::Texture& texture : launch.textures) EXPECT_EQ(texture.bytes, 0) << way;
    fs::remove_all(project.path("rec"));
  }
}

TEST_F(Capturing, ATensorMapIsKnownWithTheBitThatLibrariesClearAndWithNoOtherChange) {
  record({"--kernel", "tiles"}, {"change-map=85"});
  const recorded::Launch launch = manifest("tiles").launches.at(0);
  ASSERT_EQ(launch.tensor_maps.size(), 1);
  EXPECT_EQ(launch.tensor_maps[0].bytes, launch.call.parameters[0]);
  EXPECT_EQ(launch.allocations.at(0).bytes, 256);
  record({"--kernel", "tiles"}, {"change-map=84"});
  EXPECT_THAT(manifest("tiles").launches.at(0).tensor_maps, ::testing::IsEmpty());
}

TEST_F(Capturing, AKernelThatIsNotCapturedIsExplainedAndAnEarlierRecordingStays) {
  record({"--kernel", "scale"}, {"scale=10"});
  EXPECT_THAT(record({"--kernel", "scale"}, {"graph=10"}).err,
              HasSubstr("1 of the 1 launches of scale ran inside CUDA graphs"));
  EXPECT_THAT(record({"--kernel", "scale", "--skip", "1"}, {"scale=20"}).err,
              HasSubstr("--skip leaves none"));
  EXPECT_THAT(record({"--kernel", "scael"}, {"scale=10"}).err, HasSubstr("Did you mean 'scale'?"));
  EXPECT_EQ(manifest("scale").launches.at(0).allocations[0].bytes, 40);
}

TEST_F(Capturing, MistakesShowBeforeTheApplicationRuns) {
  project.write("rec/rows/notes.txt", "mine");
  for (const auto& [options, cause] : std::vector<std::pair<Words, std::string>>{
           {{"--source", source()}, "--source needs --kernel"},
           {{"--kernel", "scale", "--source", "absent.cu"}, "there is no file"},
           {{"--kernel", "scal", "--source", source()}, "has no kernel 'scal'"},
           {{"--kernel", "../x"}, "no kernel's name"},
           {{"--kernel", "rows"}, "exists, and is no recording"}}) {
    const Exit exit = record(options, {"print=started"});
    EXPECT_EQ(exit.status, 2) << cause;
    EXPECT_EQ(exit.out, "");
    EXPECT_THAT(exit.err, HasSubstr(cause));
  }
  EXPECT_THAT(record_command({}, {"no-such-program"}).err,
              HasSubstr("cannot start no-such-program"));
}

}  // namespace
}  // namespace warptune::test
