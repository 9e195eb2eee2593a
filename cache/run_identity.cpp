#include "cache/run_identity.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace warptune {

void to_json(Json& json, const RunIdentity& run_identity) {
  json = {{"format", cache_format},
          {"space", run_identity.space},
          {"space_file", run_identity.space_file},
          {"function", run_identity.function},
          {"device", run_identity.device},
          {"problem", run_identity.problem},
          {"kernel", run_identity.kernel},
          {"conditions", run_identity.conditions}};
  if (!run_identity.verified) json["verified"] = false;
}

void check_format(const Json& json, const std::filesystem::path& file) {
  const std::uint64_t format = count_from(json.at("format"));
  if (format > cache_format) {
    throw NewerFormat(fmt::format(
        "{} has cache format {}, and this release reads up to {}. Upgrade warptune, or use "
        "another cache.",
        file.string(), format, cache_format));
  }
}

RunIdentity read_run_identity(const Json& json, const std::filesystem::path& file) {
  check_format(json, file);
  RunIdentity run_identity;
  json.at("space").get_to(run_identity.space);
  json.at("space_file").get_to(run_identity.space_file);
  json.at("function").get_to(run_identity.function);
  json.at("device").get_to(run_identity.device);
  json.at("problem").get_to(run_identity.problem);
  json.at("kernel").get_to(run_identity.kernel);
  json.at("conditions").get_to(run_identity.conditions);
  run_identity.verified = json.value("verified", true);
  return run_identity;
}

}  // namespace warptune
