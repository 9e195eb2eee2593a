#include "tests/support/device_test.hpp"

#include <fmt/core.h>

#include "core/backends/discovery.hpp"
#include "core/support/text.hpp"

namespace warptune::test {

void DeviceTest::SetUp() {
  const bool cpu = GetParam() == Target::cpu;
  const DeviceList found =
      list_devices(GetParam() == Target::cuda ? Backend::cuda : Backend::opencl);
  const auto match = std::ranges::find(found.devices, cpu, &DeviceInfo::is_cpu);
  if (match != found.devices.end()) {
    device = *match;
    return;
  }
  if (cpu) FAIL() << "there is no OpenCL CPU device: install PoCL. " << found.why_none;
  GTEST_SKIP() << "skipped: there is no GPU for this back end. " << found.why_none;
}

void DeviceTest::write_kernel(const std::string& body, const std::string& before) const {
  project.write("kernel.cu", fmt::format(R"(#include <warptune/portable.h>
{}
WT_KERNEL k(WT_GLOBAL float* out, WT_GLOBAL float* in, int n) {{
  const int i = (int)wt_global_thread(0);
  if (i >= n) return;
{}
}}
)",
                                         before, body));
}

void DeviceTest::write_space(const std::string& parameters, const std::string& more) const {
  project.write("space.yaml", fmt::format(R"yaml(version: 1
name: example
kernel: {{source: kernel.cu, function: k, backends: [cuda, opencl]}}
problem: {{n: [1000]}}
parameters: {{{}}}
launch: {{block: 64, grid: "ceil_div(n, 64)"}}
arguments:
  - {{name: out, type: float32, size: n, access: write}}
  - {{name: in, type: float32, size: n, fill: random}}
  - {{name: n, type: int32, value: n}}
{}
)yaml",
                                          parameters, more));
}

void DeviceTest::launch_idle_blocks() const {
  project.edit("space.yaml", "ceil_div(n, 64)", "ceil_div(n, 64) + idle_blocks");
}

std::optional<std::string> DeviceTest::spin_function() const {
  const std::string head = "WT_FUNCTION void spin(WT_GLOBAL volatile float* in) ";
  if (device.is_cpu) return head + "{ while (*in < 1e30f) {} }";
  if (device.compute_capability == 0) return std::nullopt;
  return head + R"({
  wt_u64 start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < 15000000000UL);
})";
}

Exit DeviceTest::warptune(std::vector<std::string> words) const {
  words.insert(words.begin(), "warptune");
  words.insert(words.end(), {project.space(), "--device", device.selector()});
  return project.run(words);
}

Json DeviceTest::tune(const std::vector<std::string>& options) const {
  std::vector<std::string> words{"tune", "--json"};
  words.insert(words.end(), options.begin(), options.end());
  const Exit exit = warptune(words);
  EXPECT_EQ(exit.status, 0) << exit.err;
  return Json::parse(exit.out).at("runs").at(0);
}

Json DeviceTest::query(const std::vector<std::string>& options) const {
  std::vector<std::string> words{"query", "--json"};
  words.insert(words.end(), options.begin(), options.end());
  const Exit exit = warptune(words);
  EXPECT_EQ(exit.status, 0) << exit.err;
  return Json::parse(exit.out);
}

Json DeviceTest::results_of(const Json& run) {
  return Json::parse(read_file(run.at("results_file").get<std::string>())).at("cache");
}

std::string DeviceTest::statuses_of(const Json& run) {
  std::vector<std::string> parts;
  const Json results = results_of(run);
  for (const auto& [key, entry] : results.get_ref<const Json::object_t&>()) {
    parts.push_back(key + ":" + entry.at("warptune_status").get<std::string>());
  }
  return join(parts, " ");
}

std::string wasted_turns(const std::string& count) {
  return fmt::format(R"(float waste = 0;
  for (int turn = 0; turn < ({}); ++turn) waste = 0.5f * waste + turn;
  if (waste == 0.3f) return;
)",
                     count);
}

std::string name_of_target(const ::testing::TestParamInfo<Target>& info) {
  return info.param == Target::cuda ? "cuda" : "opencl";
}

}  // namespace warptune::test
