// The tuned copy against the driver's own device-to-device copy, interleaved in one process.
// Tune spaces/stream_copy.yaml first.

#include <fmt/core.h>

#include <array>

#include "core/backends/discovery.hpp"
#include "core/device/context.hpp"
#include "core/space/problems.hpp"
#include "kernels/stream_copy/reference.hpp"
#include "launcher/kernel_loader.hpp"
#include "tuner/base/statistics.hpp"

using namespace warptune;

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3)
    throw InputError("usage: copy-bandwidth spaces/stream_copy.yaml [DEVICE]");
  const auto space = load_space(argv[1]);
  const auto context = open_device(find_device(argc == 3 ? argv[2] : ""));
  const auto queue = context->make_queue();
  Catalog catalog(space, context->info(), {});
  const Catalog::Chosen chosen = catalog.choose(list_problems(*space, context->info())[0]);
  if (chosen.selection.source != Source::exact) throw Error(chosen.selection.reason);
  const LaunchShape shape =
      evaluate_launch(space->kernels[0].launch, chosen.instance.bind(chosen.selection.config));
  const auto tuned = KernelLoader(context, catalog.log()).load(chosen, space->kernels[0], shape);

  const auto words = static_cast<std::uint64_t>(chosen.instance.problem().find("words")->integer());
  const std::size_t bytes = words * sizeof words;
  const std::vector<std::uint64_t> values = stream_copy::source(words);
  const std::array memory{context->allocate(bytes), context->allocate(bytes)};
  const MemoryHandle src = memory[0]->handle();
  const MemoryHandle dst = memory[1]->handle();
  const std::array<std::function<void()>, 2> copies{
      [&] {
        tuned->launch(*queue, shape, std::array{raw(dst), raw(src), raw(words)});
      },
      [&] {
        queue->copy({dst, 0}, {src, 0}, bytes);
      }};

  queue->write({src, 0}, values.data(), bytes);
  std::vector<std::uint64_t> copied(words);
  for (const auto& copy : copies) {
    queue->fill({dst, 0}, 0, bytes);
    copy();
    queue->read(copied.data(), {dst, 0}, bytes);
    queue->synchronize();
    if (copied != values) throw Error("a copy is wrong");
  }

  constexpr int rounds = 51;
  std::array<std::vector<double>, 2> times;
  for (int turn = 0; turn < 2 * rounds; ++turn) {
    const std::size_t which = (turn + turn / 2) % 2;
    times[which].push_back(queue->time(
        {.prepare = copies[which], .work = copies[which], .gated = true, .started = {}}));
  }
  const auto rate = [&](std::size_t which) {
    return 2 * static_cast<double>(bytes) / median(times[which]) / 1e6;
  };
  fmt::print("{}, {:.3g} GB, reads and writes counted, median of {}\n", context->info().name,
             static_cast<double>(bytes) / 1e9, rounds);
  fmt::print("tuned   {:7.1f} GB/s  {}\n", rate(0), chosen.selection.config.describe());
  fmt::print("driver  {:7.1f} GB/s\nratio   {:7.1f}%\n", rate(1), 100 * rate(0) / rate(1));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "error: {}\n", error.what());
  return 1;
}
