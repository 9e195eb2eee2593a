#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/backends/discovery.hpp"
#include "core/support/text.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/tools/report/table.hpp"

namespace warptune::cli {
namespace {

class DevicesCommand final : public Command {
 public:
  void declare(OptionTable& /*options*/) override {}

  int run() override {
    Table table({"device", "name", "architecture", ">multiprocessors", ">memory", "identity"});
    Json listed{{"devices", Json::array()}, {"unavailable", Json::object()}};
    for (const Backend backend : all_backends) {
      const DeviceList found = list_devices(backend);
      if (found.devices.empty()) {
        listed["unavailable"][name_of(backend)] = found.why_none;
        if (!json) fmt::print(stderr, "no {} device: {}\n", name_of(backend), found.why_none);
      }
      for (const DeviceInfo& device : found.devices) {
        table.add({device.selector(), device.name, device.architecture,
                   std::to_string(device.sm_count),
                   format_bytes(static_cast<double>(device.memory_bytes)), device.identity()});
        Json item{{"id", device.selector()}};
        item.update(device);
        listed["devices"].push_back(item);
      }
    }
    if (json) {
      print_json(listed);
    } else if (!listed["devices"].empty()) {
      fmt::print("{}", table.render());
    }
    return done;
  }
};

}  // namespace

std::unique_ptr<Command> make_devices_command() {
  return std::make_unique<DevicesCommand>();
}

}  // namespace warptune::cli
