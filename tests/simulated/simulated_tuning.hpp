#pragma once

// The real `warptune tune`, with its workers and NVRTC, on the simulated driver. Candidates differ
// in the size of their block, by which the script tells them apart.

#include <nlohmann/json.hpp>

#include <fstream>

#include "core/support/text.hpp"
#include "tests/support/project.hpp"

namespace warptune::test {

class SimulatedTuning : public ::testing::Test {
 protected:
  SimulatedTuning() {
    project.write("kernel.cu", "extern \"C\" __global__ void k(float* out, float* in, int n) {}");
  }

  /// The first of `blocks` is the default. No kernel runs, so no output can be verified.
  void write_space(const std::string& blocks, const std::string& more = "") const {
    write_yaml("kernel: {source: kernel.cu, function: k}\nparameters: {threads: " + blocks +
               "}\nlaunch: {block: threads, grid: 1}\n" + more);
  }

  /// The loop of tests/support/test_driver.cpp: a block of 64 threads in one stream, and then one
  /// of 32 in another.
  void write_host_loop(const std::string& faults) const {
    fs::copy_file(program("../lib/libtest_driver.so"), project.path("libloop.so"));
    write_yaml(R"yaml(driver: libloop.so
timing: {clock: device}
kernels:
  add: {source: kernel.cu, function: k, launch: {block: 64}}
  twice: {source: kernel.cu, function: k, launch: {block: 32}}
parameters: {fault: )yaml" +
               faults + "}\n");
  }

  /// Measures the candidates in their order, and returns the run.
  Json tune(const std::string& script, const std::vector<std::string>& variables = {},
            const std::vector<std::string>& options = {}) {
    project.environment = {"LD_LIBRARY_PATH=" + program("../lib/simulated").string() + ":" +
                               project.path("lib").string(),
                           "SIMULATED_CUDA_SCRIPT=" + script,
                           "SIMULATED_CUDA_TRACE=" + project.path("trace").string()};
    project.environment.insert(project.environment.end(), variables.begin(), variables.end());
    std::vector<std::string> words{"warptune", "tune",       project.space(), "--device",
                                   "cuda:0",   "--strategy", "exhaustive",    "--jobs",
                                   "1",        "--json"};
    words.insert(words.end(), options.begin(), options.end());
    const Exit exit = project.run(words);
    warnings = exit.err;
    EXPECT_EQ(exit.status, 0) << exit.err;
    Json run = Json::parse(exit.out).at("runs").at(0);
    results_file_ = run.at("results_file").get<std::string>();
    results = Json::parse(read_file(results_file_)).at("cache");
    return run;
  }

  /// In the environment of the last run.
  [[nodiscard]] Json query() const {
    return Json::parse(
        project.run({"warptune", "query", project.space(), "--device", "cuda:0", "--json"}).out);
  }

  /// "32:ok 64:crashed".
  [[nodiscard]] std::string statuses() const {
    std::vector<std::string> parts;
    for (const auto& [key, entry] : results.get_ref<const Json::object_t&>()) {
      parts.push_back(key + ":" + entry.at("warptune_status").get<std::string>());
    }
    return join(parts, " ");
  }
  [[nodiscard]] std::string message_of(const std::string& key) const {
    return results.at(key).at("warptune_message");
  }
  [[nodiscard]] std::vector<double> samples_of(const std::string& key) const {
    return results.at(key).at("times");
  }

  /// The time that the search found. The results file has that of the finals in its place.
  [[nodiscard]] double search_time_of(int threads) const {
    std::ifstream journal(list_folder(results_file_.parent_path() / "journal").at(0));
    for (std::string line; std::getline(journal, line);) {
      if (!line.starts_with(R"({"result")")) continue;
      const Json result = Json::parse(line).at("result");
      if (result.at("config").at("threads") == threads) return result.at("time_ms");
    }
    throw std::out_of_range("the journal lacks this candidate");
  }

  /// The process that first launched this candidate.
  [[nodiscard]] pid_t worker_of(int threads) const {
    std::ifstream trace(project.path("trace"));
    pid_t process = 0;
    std::string kernel;
    for (int block = 0; trace >> process >> kernel >> block;) {
      if (block == threads) return process;
    }
    throw std::out_of_range("this candidate was never launched");
  }

  static std::vector<int> threads_of(const Json& finalists) {
    std::vector<int> threads;
    for (const Json& finalist : finalists) threads.push_back(finalist.at("config").at("threads"));
    return threads;
  }

  Project project;
  Json results;
  std::string warnings;

 private:
  void write_yaml(const std::string& rest) const {
    project.write("space.yaml", rest + R"yaml(
problem: {n: [1000]}
verify: {reference: none}
arguments:
  - {name: out, type: float32, size: n, access: write}
  - {name: in, type: float32, size: n}
  - {name: n, type: int32, value: n}
)yaml");
  }

  fs::path results_file_;
};

}  // namespace warptune::test
