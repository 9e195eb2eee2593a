#include "core/device/binary.hpp"

#include <nlohmann/json.hpp>

#include <charconv>

#include "core/support/hash.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr std::string_view magic = "warptune-binary-1 ";

template <typename Visitor, typename ResourcesType>
void visit_fields(ResourcesType& resources, Visitor visit) {
  visit("registers", resources.registers);
  visit("spill_bytes", resources.spill_bytes);
  visit("shared_bytes", resources.shared_bytes);
  visit("occupancy", resources.occupancy);
}

std::optional<std::uint64_t> number_before(std::string_view text, std::string_view phrase) {
  const std::size_t end = text.find(phrase);
  if (end == std::string_view::npos) return std::nullopt;
  std::size_t start = end;
  while (start > 0 && is_digit(text[start - 1])) --start;
  std::uint64_t number = 0;
  if (std::from_chars(&text[start], &text[end], number).ec != std::errc()) return std::nullopt;
  return number;
}

std::string_view take_line(std::string_view& bytes) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
  return line;
}

}  // namespace

void to_json(Json& json, const Resources& resources) {
  json = Json::object();
  visit_fields(resources, [&](const char* name, const auto& field) {
    if (field) json[name] = *field;
  });
}

void from_json(const Json& json, Resources& resources) {
  visit_fields(resources, [&]<typename T>(const char* name, std::optional<T>& field) {
    if (!json.contains(name)) return;
    field =
        std::is_integral_v<T> ? static_cast<T>(count_from(json.at(name))) : json.at(name).get<T>();
  });
}

Resources resources_in_ptxas_log(std::string_view log, std::string_view symbol) {
  Resources resources;
  const std::size_t start = log.find("entry function '" + std::string(symbol) + "'");
  if (start == std::string_view::npos) return resources;
  const std::string_view report = log.substr(start);
  resources.registers = number_before(report, " registers");
  // A kernel without shared memory has no such figure, so the next kernel's must not be read.
  if (const std::size_t used = report.find(" registers"); used != std::string_view::npos) {
    const std::string_view line = report.substr(used, report.find('\n', used) - used);
    resources.shared_bytes = number_before(line, " bytes smem").value_or(0);
  }
  const auto stores = number_before(report, " bytes spill stores");
  const auto loads = number_before(report, " bytes spill loads");
  if (stores && loads) resources.spill_bytes = *stores + *loads;
  return resources;
}

std::string pack(const Binary& binary) {
  Json header{{"symbol", binary.symbol},
              {"load_options", binary.load_options},
              {"resources", binary.resources},
              {"parameter_sizes", binary.parameter_sizes}};
  if (!binary.added_options.empty()) header["added_options"] = binary.added_options;
  if (binary.local_parameters) header["local_parameters"] = *binary.local_parameters;
  const std::string body = to_line(header) + '\n' + binary.image;
  return std::string(magic) + digest(body) + '\n' + body;
}

std::optional<Binary> unpack_binary(std::string_view bytes) {
  const std::string_view checksum_line = take_line(bytes);
  if (checksum_line != std::string(magic) + digest(bytes)) return std::nullopt;
  try {
    const Json header = Json::parse(take_line(bytes));
    Binary binary{
        std::string(bytes),           header.at("symbol"),
        header.at("load_options"),    header.at("resources"),
        header.at("parameter_sizes"), header.value("added_options", std::vector<std::string>())};
    if (header.contains("local_parameters"))
      binary.local_parameters = header.at("local_parameters").get<std::vector<std::size_t>>();
    return binary;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace warptune
