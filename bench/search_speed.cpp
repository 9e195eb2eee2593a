// The two costs of a search that are its own, in processor time. bench/search_speed.py runs it.
//   search-speed SPACE                  lists the valid configurations; prints 0 for too many
//   search-speed SPACE STRATEGY BUDGET  searches, with made-up times in the place of a device

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "core/backends/discovery.hpp"
#include "tuner/search/domain.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {
namespace {

double processor_ms() {
  return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

// What Kernel Tuner builds too: a list of the configurations that can be drawn from and tested.
void list_all(const Instance& instance) {
  fmt::print("{}\n", Domain(instance).size().value_or(0));
}

Result made_up_result(const Instance& instance, const Point& point) {
  Result result;
  result.config = instance.config_at(point);
  result.time_ms = 1;
  for (std::size_t k = 0; k < point.size(); ++k)
    result.time_ms *= 1.2 + std::sin(static_cast<double>(k + point[k] + point[k / 2])) / 5;
  return result;
}

void time_choices(const Instance& instance, const std::string& name, std::uint64_t budget) {
  const double start_ms = processor_ms();
  const auto strategy = make_strategy(name, {std::make_shared<const Domain>(instance), 0, true});
  const double ready_ms = processor_ms();
  double longest_ms = 0;
  for (std::uint64_t i = 0; i < budget; ++i) {
    const double before_ms = processor_ms();
    strategy->tell(made_up_result(instance, strategy->ask().value()));
    longest_ms = std::max(longest_ms, processor_ms() - before_ms);
  }
  fmt::print("{:.0f} ms to start, {:.3f} ms a choice, {:.1f} ms at most\n", ready_ms - start_ms,
             (processor_ms() - ready_ms) / static_cast<double>(budget), longest_ms);
}

}  // namespace
}  // namespace warptune

int main(int argc, char** argv) try {
  using namespace warptune;
  if (argc != 2 && argc != 4)
    throw std::runtime_error("usage: search-speed SPACE [STRATEGY BUDGET]");
  std::vector<std::string> faults;
  const Instance instance(load_space_to_count(argv[1], faults), stand_in_device(Backend::cuda), {});
  if (argc == 2) {
    list_all(instance);
  } else {
    time_choices(instance, argv[2], std::stoull(argv[3]));
  }
} catch (const std::exception& error) {
  static_cast<void>(std::fputs(error.what(), stderr));
  return 2;
}
