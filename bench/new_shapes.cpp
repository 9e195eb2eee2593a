// What a launch costs at a shape that the launcher has never seen, over one at a shape that it has,
// and what a million such shapes leave in memory. The space must have been tuned.

#include <fmt/core.h>
#include <sys/resource.h>
#include <warptune/launcher.hpp>

#include <cstdio>

#include "core/support/clock.hpp"
#include "tuner/base/statistics.hpp"

namespace warptune {
namespace {

double peak_megabytes() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void measure_new_shapes(const char* space) {
  constexpr int most_size = 2048;
  constexpr int burst = 100;
  const Device device("cuda:0");
  const Buffer<float> in(device, most_size * most_size);
  const Buffer<float> out(device, most_size * most_size);
  const Stopwatch opening;
  Kernel kernel(device, space, {.strict = true});
  const auto launch = [&](int shape) {
    // An odd factor visits every shape once, in no simple order.
    const auto place =
        static_cast<int>(static_cast<unsigned>(shape) * 2654435761U % (most_size * most_size));
    const int rows = 1 + place / most_size;
    const int cols = 1 + place % most_size;
    kernel.launch({{"rows", rows}, {"cols", cols}}, out, in, rows, cols);
  };
  launch(0);
  fmt::print("The first launch: {:.2f} ms\n", opening.milliseconds());

  // Short bursts never fill the driver's queue, so the host's time is measured and not the GPU's.
  const auto time_burst = [&](int first) {
    device.synchronize();
    const Stopwatch watch;
    for (int shape = first; shape < first + burst; ++shape) launch(shape);
    return watch.seconds() * 1e9 / burst;
  };
  int seen = 0;
  for (const int end : {1'000, 10'000, 100'000, 1'000'000}) {
    std::vector<double> known;
    std::vector<double> added;
    for (; seen < end; seen += burst) {
      const double fresh = time_burst(seen);
      if (known.size() == 200) continue;
      known.push_back(time_burst(0));
      added.push_back(fresh - known.back());
    }
    fmt::print(
        "Up to {:>7} shapes: a known one {:.0f} ns, a new one {:.0f} ns more; the process has "
        "peaked at {:.1f} MiB\n",
        end, median(known), median(added), peak_megabytes());
  }
}

}  // namespace
}  // namespace warptune

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::fputs("usage: new-shapes bench/shapes/rows.yaml\n", stderr);
    return 2;
  }
  warptune::measure_new_shapes(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
