// What the launcher costs beside a bare cuLaunchKernel: at a repeated launch, at a new size, and
// at a process's first launch, with 2 and with 10,000 entries in the cache.

#include <cuda.h>
#include <fmt/core.h>
#include <unistd.h>
#include <warptune/launcher.hpp>
#include <warptune/warptune.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <random>

#include "core/backends/discovery.hpp"
#include "core/cuda/driver.hpp"
#include "core/support/clock.hpp"
#include "core/support/hash.hpp"
#include "core/support/text.hpp"
#include "launcher/access.hpp"
#include "launcher/kernel_loader.hpp"
#include "tests/support/costs.hpp"

namespace warptune {
namespace {

constexpr std::uint64_t small = 1024;
constexpr std::uint64_t large = 2048;
constexpr std::uint64_t untuned = 1025;
constexpr std::size_t many_entries = 10'000;

/// What an application has in place before it meets warptune. It calls the driver by itself, so
/// that the first launch still pays for all of warptune's own start.
class Application {
 public:
  Application() {
    CUdevice device = 0;
    call<decltype(cuInit)>("cuInit", 0U);
    call<decltype(cuDeviceGet)>("cuDeviceGet", &device, 0);
    call<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain", &context, device);
    make_current(context);
    call<decltype(cuStreamCreate)>("cuStreamCreate", &stream, unsigned{CU_STREAM_NON_BLOCKING});
    for (CUdeviceptr* buffer : {&dst, &src}) {
      call<decltype(cuMemAlloc)>("cuMemAlloc_v2", buffer, std::size_t{1} << 20);
    }
  }

  void make_current(CUcontext which) const {
    call<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent", which);
  }
  void wait() const { call<decltype(cuStreamSynchronize)>("cuStreamSynchronize", stream); }

  [[nodiscard]] CUfunction load(const Binary& binary) const {
    CUmodule module = nullptr;
    CUfunction function = nullptr;
    call<decltype(cuModuleLoadData)>("cuModuleLoadData", &module, binary.image.data());
    call<decltype(cuModuleGetFunction)>("cuModuleGetFunction", &function, module,
                                        binary.symbol.c_str());
    return function;
  }

  template <typename Function, typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    Function* function = nullptr;
    driver_.require(function, name);
    if (function(arguments...) != CUDA_SUCCESS) throw Error(fmt::format("{} failed", name));
  }

  // The process's end frees these.
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUdeviceptr dst = 0;
  CUdeviceptr src = 0;

 private:
  SharedLibrary driver_{"the NVIDIA driver", {"libcuda.so.1"}};
};

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::string for_shell(const fs::path& path) {
  std::string text = "'";
  for (const char c : path.native()) text += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return text + "'";
}

std::string output_of(const std::string& command) {
  std::unique_ptr<FILE, int (*)(FILE*)> pipe(::popen(command.c_str(), "r"), ::pclose);
  if (!pipe) throw_system_error("cannot run " + command);
  std::string output;
  for (int c = 0; (c = std::fgetc(pipe.get())) != EOF;) output += static_cast<char>(c);
  if (::pclose(pipe.release()) != 0) throw Error("this failed: " + command);
  return output;
}

// These two run in a fresh process, and print "milliseconds name" lines.

void first_launch(const fs::path& space, const fs::path& cache, std::uint64_t words) {
  const Application application;
  const Stopwatch watch;
  Kernel kernel(space, {cache});
  kernel.launch_on(application.stream, {{"words", words}}, application.dst, application.src, words);
  fmt::print("{} total\n", watch.milliseconds());
  application.wait();
  const Match wanted = words == untuned ? Match::nearest_problem : Match::exact;
  if (kernel.choice({{"words", words}}).match() != wanted) throw Error("the cache was not used");
  if (contains(read_file("/proc/self/maps"), "libnvrtc")) throw Error("NVRTC was loaded");
}

void first_launch_in_steps(const fs::path& file, const fs::path& cache, std::uint64_t words) {
  const Application application;
  std::vector<std::pair<double, const char*>> laps;
  laps.reserve(16);
  Stopwatch watch;
  const auto lap = [&](const char* name) {
    laps.emplace_back(watch.milliseconds(), name);
    watch = {};
  };
  const auto space = load_space(file);
  lap("read the space and its sources");
  static_cast<void>(cuda::driver());
  lap("find the driver's functions");
  const auto context = detail::Access::state(Device::from_cuda())->context;
  lap("inspect the device");
  Catalog catalog(space, context->info(), {cache});
  const Catalog::Chosen chosen = catalog.choose({{{"words", words}}});
  const LaunchShape shape =
      evaluate_launch(space->kernels[0].launch, chosen.instance.bind(chosen.selection.config));
  lap("choose");
  const auto kernel = KernelLoader(context, catalog.log()).load(chosen, space->kernels[0], shape);
  kernel->prepare(shape, std::vector<std::size_t>(3, sizeof words));
  lap("read and load the binary");
  const std::array<const void*, 3> values{&application.dst, &application.src, &words};
  kernel->submit({nullptr, application.stream}, shape, values.data());
  lap("launch");
  application.wait();
  for (const auto& [milliseconds, name] : laps) fmt::print("{} {}\n", milliseconds, name);
}

class Benchmark {
 public:
  Benchmark(fs::path space, int processes)
      : space_(std::move(space)),
        processes_(processes),
        cache_(fs::temp_directory_path() / ("warptune-bench-" + unique_token())) {}
  Benchmark(const Benchmark&) = delete;
  Benchmark& operator=(const Benchmark&) = delete;
  ~Benchmark() {
    std::error_code ignored;
    fs::remove_all(cache_, ignored);
  }

  void run() {
    const DeviceInfo device = find_device("cuda:0");
    fmt::print("{}, driver {}\n", device.name, device.driver_version);
    output_of(fmt::format(
        "{} tune {} --device cuda:0 --cache {} --budget 2 --problem words={} --problem words={} "
        "2>&1",
        for_shell(self_.parent_path() / "warptune"), for_shell(space_), for_shell(cache_), small,
        large));
    tuned_ = CacheLayout(cache_).folder_of({load_space(space_), device, {{{"words", small}}}});
    repeated_launches();
    new_sizes("2 entries");
    first_launches("exact, 2 entries", "--first", small);
    first_launches("the same in steps", "--steps", small);
    multiply_entries();
    new_sizes("10,000 entries");
    first_launches("exact, 10,000 entries", "--first", small);
    first_launches("nearest, 10,000 entries", "--first", untuned);
  }

 private:
  struct Way {
    std::string name;
    /// Takes the launch's number.
    std::function<void(int)> launch;
    bool has_current_context = true;
    std::vector<double> nanoseconds{};
    test::Costs costs{};
  };

  [[nodiscard]] Binary stored_binary() const {
    for (const fs::path& file : list_folder(tuned_.path)) {
      if (file.extension() == ".bin") return unpack_binary(read_file(file)).value();
    }
    throw Error("the tuner stored no binary");
  }

  void repeated_launches() {
    Kernel kernel(space_, {cache_});
    warptune_options options{};
    options.size = sizeof options;
    options.cache = cache_.c_str();
    warptune_kernel* opened = nullptr;
    const auto check = [](warptune_status status) {
      if (status != WARPTUNE_OK) throw Error(warptune_last_error());
    };
    check(warptune_kernel_open(nullptr, space_.c_str(), &options, &opened));
    const std::unique_ptr<warptune_kernel, void (*)(warptune_kernel*)> in_c(opened,
                                                                            warptune_kernel_close);

    const Choice choice = kernel.choice({{"words", small}});
    CUfunction function = application_.load(stored_binary());
    const auto bare = [&, grid = choice.grid()[0], block = choice.block()[0], words = small,
                       launch = cuda::driver().cuLaunchKernel](int) mutable {
      std::array<void*, 3> values{&application_.dst, &application_.src, &words};
      cuda::check(
          launch(function, grid, 1, 1, block, 1, 1, 0, application_.stream, values.data(), nullptr),
          "launch");
    };
    const auto through_launcher = [&](std::uint64_t words) {
      kernel.launch_on(application_.stream, {{"words", words}}, application_.dst, application_.src,
                       words);
    };
    const auto through_c = [&](int) {
      const warptune_dimension problem{"words", warptune_unsigned(small)};
      const std::array values{warptune_memory(std::bit_cast<void*>(application_.dst), SIZE_MAX),
                              warptune_memory(std::bit_cast<void*>(application_.src), SIZE_MAX),
                              warptune_unsigned(small)};
      check(warptune_kernel_launch(in_c.get(), application_.stream, &problem, 1, values.data(),
                                   values.size()));
    };
    std::vector<Way> ways{
        {"cuLaunchKernel", bare},
        {"cuLaunchKernel again (noise)", bare},
        {"launcher, one size", [&](int) { through_launcher(small); }},
        {"launcher, two sizes in turn",
         [&](int i) { through_launcher(i % 2 == 0 ? small : large); }},
        {"launcher, C API", through_c},
        {"launcher, no current context", [&](int) { through_launcher(small); }, false}};
    race(ways);
  }

  // Short bursts never fill the driver's queue, so the host's time is measured and not the GPU's.
  // The ways take turns in a shuffled order, and are compared round by round.
  void race(std::vector<Way>& ways) const {
    constexpr int rounds = 1001;
    constexpr int burst = 100;
    std::vector<Way*> order;
    for (Way& way : ways) order.push_back(&way);
    std::mt19937 random;
    for (int round = -10; round < rounds; ++round) {
      std::ranges::shuffle(order, random);
      for (Way* way : order) {
        application_.make_current(way->has_current_context ? application_.context : nullptr);
        way->launch(0);
        const test::Costs before = test::costs_so_far();
        const Stopwatch watch;
        for (int i = 0; i < burst; ++i) way->launch(i);
        const double nanoseconds = watch.seconds() * 1e9 / burst;
        const test::Costs after = test::costs_so_far();
        application_.make_current(application_.context);
        application_.wait();
        if (round < 0) continue;
        way->nanoseconds.push_back(nanoseconds);
        way->costs.allocations += after.allocations - before.allocations;
        way->costs.locks += after.locks - before.locks;
      }
    }
    fmt::print("\nA repeated launch: medians of {} bursts of {}\n{:32}{:>8}{:>10}{:>13}{:>7}\n",
               rounds, burst, "", "ns", "added ns", "allocations", "locks");
    for (const Way& way : ways) {
      std::vector<double> added = way.nanoseconds;
      for (std::size_t i = 0; i < added.size(); ++i) added[i] -= ways[0].nanoseconds[i];
      fmt::print("{:32}{:8.0f}{:10.0f}{:13}{:7}\n", way.name, median_of(way.nanoseconds),
                 median_of(added), way.costs.allocations, way.costs.locks);
    }
  }

  void new_sizes(std::string_view title) const {
    Kernel kernel(space_, {cache_});
    std::vector<double> times;
    for (std::uint64_t words = untuned; words < untuned + 201; ++words) {
      const Stopwatch watch;
      kernel.launch_on(application_.stream, {{"words", words}}, application_.dst, application_.src,
                       words);
      times.push_back(watch.milliseconds());
      application_.wait();
    }
    fmt::print("\nA size not met before, {}: median {}\n", title,
               format_duration(median_of(times)));
  }

  void first_launches(std::string_view title, std::string_view mode, std::uint64_t words) const {
    std::vector<std::string> steps;
    std::map<std::string, std::vector<double>> times;
    for (int i = 0; i < processes_; ++i) {
      const std::string output = output_of(fmt::format(
          "{} {} {} {} {}", for_shell(self_), mode, for_shell(space_), for_shell(cache_), words));
      for (const std::string& line : split(trim(output), '\n')) {
        const std::string name = line.substr(line.find(' ') + 1);
        if (i == 0) steps.push_back(name);
        times[name].push_back(std::stod(line));
      }
    }
    fmt::print("The first launch, {}: {} processes\n", title, processes_);
    for (const std::string& name : steps) {
      fmt::print("  {:32} median {:.3f} ms, most {:.3f} ms\n", name, median_of(times[name]),
                 std::ranges::max(times[name]));
    }
  }

  // All for this very kernel and device, which is the worst case.
  void multiply_entries() const {
    const std::string entry = read_file(tuned_.entry_file());
    const std::string own = fmt::format("\"words\": {}", small);
    for (std::uint64_t words = 3 * small; words <= many_entries * small; words += small) {
      std::string text = entry;
      text.replace(text.find(own), own.size(), fmt::format("\"words\": {}", words));
      const EntryFolder folder{tuned_.path.parent_path() /
                               folder_name(Settings{{{"words", words}}})};
      replace_file(folder.entry_file(), text, Durability::disposable);
    }
  }

  fs::path self_ = fs::canonical("/proc/self/exe");
  fs::path space_;
  int processes_;
  fs::path cache_;
  Application application_;
  EntryFolder tuned_;
};

}  // namespace
}  // namespace warptune

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 4 && words[0] == "--first") {
    warptune::first_launch(words[1], words[2], std::stoull(words[3]));
  } else if (words.size() == 4 && words[0] == "--steps") {
    warptune::first_launch_in_steps(words[1], words[2], std::stoull(words[3]));
  } else if (words.size() == 1 || words.size() == 2) {
    warptune::Benchmark(words[0], words.size() == 2 ? std::max(std::stoi(words[1]), 1) : 9).run();
  } else {
    std::fputs("usage: launch-overhead spaces/stream_copy.yaml [PROCESSES]\n", stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
