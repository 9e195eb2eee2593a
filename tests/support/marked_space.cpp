#include "tests/support/marked_space.hpp"

#include <cstdlib>

#include "cache/entry.hpp"
#include "core/program/translate.hpp"

namespace warptune::test {

void write_marked_space(const Project& project) {
  project.write("kernel.cu", R"(#include <warptune/portable.h>
WT_KERNEL k(WT_GLOBAL float* out, WT_GLOBAL const float* in, int n) {
  const int i = (int)wt_global_thread(0);
  if (i < n) out[i] = in[i] + mark;
}
)");
  project.write("space.yaml", R"yaml(name: marked
kernel: {source: kernel.cu, function: k, backends: [cuda, opencl]}
problem: {n: [1000]}
parameters:
  mark: "range(1, 10)"
  threads: [64, 128, 65536]
constraints: [mark > 0]
launch: {block: threads, grid: "ceil_div(n, threads)"}
arguments:
  - {name: out, type: float32, size: n, access: write}
  - {name: in, type: float32, size: n, fill: random}
  - {name: n, type: int32, value: n}
verify: {reference: none}
)yaml");
}

EntryFolder store_winner(const fs::path& cache, const Instance& instance, const Settings& winner,
                         const std::optional<Binary>& binary) {
  EntryFolder folder = CacheLayout(cache).folder_of(instance);
  const JournalHeader header =
      journal_header(instance, stated_conditions(instance.space(), instance.device()));
  Entry entry;
  entry.run_identity = header.run_identity;
  entry.default_config = header.default_config;
  entry.ranking = {{winner, 1, 0, false, {}}};
  if (binary) {
    entry.binaries = {translate(instance, instance.space().kernels[0], winner).digest()};
    replace_file(folder.binary_file(entry.binaries[0]), pack(*binary), Durability::disposable);
  }
  write_entry(folder, entry);
  return folder;
}

Settings marked(int mark, int threads) {
  return {{{"mark", mark}, {"threads", threads}}};
}

decltype(Options::log) Messages::callback() {
  return [this](Severity severity, const std::string& message) {
    const std::lock_guard lock(mutex_);
    all_.emplace_back(severity, message);
  };
}

std::vector<std::string> Messages::of(Severity severity) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> found;
  for (const auto& [own, message] : all_) {
    if (own == severity) found.push_back(message);
  }
  return found;
}

ScopedVariable::ScopedVariable(std::string name, const std::string& value)
    : name_(std::move(name)), before_(environment_variable(name_.c_str())) {
  ::setenv(name_.c_str(), value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
  before_ ? ::setenv(name_.c_str(), before_->c_str(), 1) : ::unsetenv(name_.c_str());
}

Instance MarkedSpace::on(const DeviceInfo& other, int n) const {
  return {load_space(project.space()), other, {{{"n", n}}}};
}

EntryFolder MarkedSpace::store(int n, int mark) const {
  return store_winner(project.cache(), of_size(n), marked(mark));
}

int MarkedSpace::mark_run_by(Kernel& kernel, std::size_t n) {
  const Buffer<float> in(kernel.device(), std::vector<float>(n, 100));
  const Buffer<float> out(kernel.device(), std::vector<float>(n, 0));
  kernel.launch({{"n", n}}, out, in, n);
  const std::vector<float> values = out.read();
  EXPECT_TRUE(values == std::vector<float>(n, values[0]));
  return static_cast<int>(values[0]) - 100;
}

int MarkedSpace::mark_of_a_new_kernel(std::size_t n) const {
  Kernel kernel = open();
  return mark_run_by(kernel, n);
}

}  // namespace warptune::test
