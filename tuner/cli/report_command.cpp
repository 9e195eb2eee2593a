#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/backends/discovery.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/cli/result_options.hpp"
#include "tuner/tools/report/diff.hpp"

namespace warptune::cli {
namespace {

// Of several, the one that `tune` would choose here.
DeviceResults device_to_report(ResultSource source) {
  std::erase_if(source.devices, [](const DeviceResults& device) { return device.sets.empty(); });
  if (source.devices.size() == 1) return std::move(source.devices[0]);
  try {
    const auto local =
        std::ranges::find(source.devices, find_device({}).identity(), &DeviceResults::identity);
    if (local != source.devices.end()) return std::move(*local);
  } catch (const Error&) {
    // Results are also read on machines without a device.
  }
  throw InputError(fmt::format("{} holds several devices: {}. Choose one with --device.",
                               source.argument, list_of(source.devices)));
}

class ReportCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    results_.declare(
        options,
        "A space, a device in the cache, a cache folder or a result file (default: the cache)");
    options.add("-o,--output,--html", output_, "FILE", "The page (default: warptune-report.html)");
  }

  int run() override {
    check_page_file(output_);
    std::vector<ResultSource> sources = results_.read(results_.filter());
    if (sources.size() > 1)
      throw InputError("a report shows one source. For several, use 'warptune diff --html'.");
    std::vector<DeviceResults> column;
    column.push_back(device_to_report(std::move(sources[0])));
    const Diff report(std::move(column));
    write_output(output_, diff_page(report));
    if (json) {
      Json whole = diff_json(report);
      whole["file"] = output_;
      print_json(whole);
    } else {
      fmt::print("{} shows {} on {}\n", output_,
                 report.comparisons.size() == 1
                     ? printable(report.comparisons[0].leader->describe())
                     : fmt::format("{} tunings", report.comparisons.size()),
                 printable(report.columns[0].name));
    }
    return done;
  }

 private:
  ResultOptions results_;
  std::string output_ = "warptune-report.html";
};

}  // namespace

std::unique_ptr<Command> make_report_command() {
  return std::make_unique<ReportCommand>();
}

}  // namespace warptune::cli
