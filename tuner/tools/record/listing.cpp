#include "tuner/tools/record/listing.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "core/device/launch_shape.hpp"
#include "core/recording/kernel_name.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/tools/report/table.hpp"

namespace warptune::recorded {
namespace {

constexpr std::size_t most_listed_kernels = 25;
constexpr std::size_t most_listed_shapes = 3;
constexpr std::size_t longest_listed_name = 70;

double milliseconds(const Usage& usage) {
  return static_cast<double>(usage.nanoseconds) / 1e6;
}

double share_of(const Usage& usage, const Manifest& manifest) {
  return static_cast<double>(usage.nanoseconds) /
         static_cast<double>(std::max<std::uint64_t>(manifest.nanoseconds(), 1));
}

std::string counted(std::size_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

std::string describe(const Shape& shape) {
  if (shape == Shape{}) return "other shapes";
  return fmt::format(
      "grid {}, block {}{}", describe_axes(shape.grid), describe_axes(shape.block),
      shape.shared_bytes > 0 ? fmt::format(", {} shared bytes", shape.shared_bytes) : "");
}

std::string listing_text(const Manifest& manifest) {
  Table table({">share", ">GPU time", ">launches", ">each", "kernel"});
  const auto add = [&](const Usage& usage, const std::string& what) {
    table.add({fmt::format("{:.1f}%", 100 * share_of(usage, manifest)),
               format_duration(milliseconds(usage)), std::to_string(usage.launches),
               format_duration(milliseconds(usage) / static_cast<double>(usage.launches)), what});
  };
  const std::size_t listed = std::min(manifest.kernels.size(), most_listed_kernels);
  for (const Kernel& kernel : std::span(manifest.kernels).first(listed)) {
    std::string name = excerpt(name_of_symbol(kernel.symbol), longest_listed_name);
    if (kernel.launches_in_graphs > 0)
      name += fmt::format(" ({} in graphs)", kernel.launches_in_graphs);
    if (kernel.shapes.size() == 1) {
      add(kernel.total(), fmt::format("{}: {}", name, describe(kernel.shapes[0].shape)));
      continue;
    }
    add(kernel.total(), name);
    const std::size_t shown = std::min(kernel.shapes.size(), most_listed_shapes);
    for (const Usage& usage : std::span(kernel.shapes).first(shown))
      add(usage, "  " + describe(usage.shape));
    if (shown < kernel.shapes.size())
      table.add({"", "", "", "", "  and " + counted(kernel.shapes.size() - shown, "more shape")});
  }
  std::string text = table.render();
  if (listed < manifest.kernels.size()) {
    text += fmt::format("and {}, which --json lists\n",
                        counted(manifest.kernels.size() - listed, "more kernel"));
  }
  return text;
}

Json listing_json(const Manifest& manifest) {
  Json kernels = Json::array();
  for (const Kernel& kernel : manifest.kernels) {
    Json shapes = Json::array();
    for (const Usage& usage : kernel.shapes) {
      shapes.push_back({{"grid", usage.shape.grid},
                        {"block", usage.shape.block},
                        {"shared_bytes", usage.shape.shared_bytes},
                        {"launches", usage.launches},
                        {"time_ms", milliseconds(usage)}});
    }
    kernels.push_back({{"name", name_of_symbol(kernel.symbol)},
                       {"symbol", kernel.symbol},
                       {"share", share_of(kernel.total(), manifest)},
                       {"time_ms", milliseconds(kernel.total())},
                       {"launches", kernel.total().launches},
                       {"launches_in_graphs", kernel.launches_in_graphs},
                       {"shapes", std::move(shapes)}});
  }
  return kernels;
}

std::string captures_text(const Manifest& manifest) {
  std::string text;
  for (const Launch& launch : manifest.launches) {
    double bytes = 0;
    for (const Memory& memory : launch.allocations) bytes += static_cast<double>(memory.bytes);
    std::vector<std::string> parts{fmt::format("{} in {}", format_bytes(bytes),
                                               counted(launch.allocations.size(), "allocation"))};
    if (!launch.variables.empty()) parts.push_back(counted(launch.variables.size(), "variable"));
    if (!launch.textures.empty()) parts.push_back(counted(launch.textures.size(), "texture"));
    if (!launch.tensor_maps.empty())
      parts.push_back(counted(launch.tensor_maps.size(), "tensor map"));
    text += fmt::format("Captured {} with {}: {}.\n", name_of_symbol(launch.call.symbol),
                        describe(launch.call.shape), join(parts, ", "));
  }
  return text;
}

std::string why_not_captured(const Manifest& manifest, const Request& request) {
  std::uint64_t launches = 0;
  std::uint64_t in_graphs = 0;
  std::vector<std::string> names;
  for (const Kernel& kernel : manifest.kernels) {
    add_once(names, short_name(kernel.symbol));
    if (!is_named(kernel.symbol, request.kernel)) continue;
    launches += kernel.total().launches;
    in_graphs += kernel.launches_in_graphs;
  }
  const std::string of_graphs =
      fmt::format("{} of the {} launches of {} ran inside CUDA graphs, where none can be captured",
                  in_graphs, launches, request.kernel);
  if (!manifest.launches.empty()) return in_graphs > 0 ? of_graphs : "";
  if (launches == 0 && manifest.calls.empty()) {
    return std::string(trim(fmt::format("no launch of a kernel named '{}' was seen. {}",
                                        request.kernel, suggest(request.kernel, names))));
  }
  if (launches > 0 && in_graphs == launches)
    return of_graphs + ". Run the application with its graphs turned off, or launch it once first";
  if (request.skipped > 0 && launches - in_graphs <= request.skipped)
    return fmt::format("--skip leaves none of the {} launches of {}", launches, request.kernel);
  return fmt::format("no launch of {} could be captured", request.kernel);
}

}  // namespace warptune::recorded
