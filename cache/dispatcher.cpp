#include "cache/dispatcher.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "core/support/hash.hpp"

namespace warptune {
namespace {

constexpr std::string_view dispatcher_prefix = "dispatcher-";

fs::path map_file_of(fs::path file) {
  return file.replace_filename("map-" + file.filename().string().substr(dispatcher_prefix.size()));
}

Shares shares_in(const Json& json) {
  return {json.at("mean"), json.at("fifth_percentile")};
}

Assessment assessment_in(const Json& json) {
  Assessment assessment{shares_in(json), count_from(json.at("shapes")), json.at("held_out"), {}};
  for (const Json& row : json.at("fewer_variants"))
    assessment.fewer.emplace_back(count_from(row.at("variants")), shares_in(row));
  return assessment;
}

Json dispatcher_json(const Dispatcher& dispatcher) {
  Json json = dispatcher.run_identity;
  json["timestamp"] = dispatcher.timestamp;
  json["plan"] = dispatcher.plan;
  json["region"] = dispatcher.region;
  json["constraints"] = dispatcher.constraints;
  for (const auto& [config, binaries, checks, serves, verified_shapes] : dispatcher.variants) {
    json["variants"].push_back({{"config", config},
                                {"binaries", binaries},
                                {"checks", checks},
                                {"serves", serves},
                                {"verified_shapes", verified_shapes}});
  }
  json["expected_share"] = dispatcher.assessment;
  json["tree"] = dispatcher.tree;
  return json;
}

}  // namespace

double size_of_shape(const Region& region, std::span<const Value> shape) {
  const bool has_ranges = region.has_ranges();
  double size = 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (has_ranges ? region.dimensions[i].range.has_value() : shape[i].is_number())
      size *= std::max(shape[i].real(), 1.0);
  }
  return size;
}

void to_json(Json& json, const Assessment& assessment) {
  json = {{"mean", assessment.shares.mean},
          {"fifth_percentile", assessment.shares.fifth_percentile},
          {"shapes", assessment.shapes},
          {"held_out", assessment.held_out},
          {"fewer_variants", Json::array()}};
  for (const auto& [variants, shares] : assessment.fewer) {
    json["fewer_variants"].push_back({{"variants", variants},
                                      {"mean", shares.mean},
                                      {"fifth_percentile", shares.fifth_percentile}});
  }
}

Dispatcher parse_dispatcher(std::string_view text, const fs::path& file) {
  const Json json = parse_stored_json(text);
  Dispatcher dispatcher;
  dispatcher.run_identity = read_run_identity(json, file);
  json.at("timestamp").get_to(dispatcher.timestamp);
  json.at("plan").get_to(dispatcher.plan);
  json.at("region").get_to(dispatcher.region);
  json.at("constraints").get_to(dispatcher.constraints);
  for (const Json& variant : json.at("variants")) {
    dispatcher.variants.push_back({variant.at("config"), variant.at("binaries"),
                                   variant.at("checks"), variant.at("serves"),
                                   count_from(variant.at("verified_shapes"))});
  }
  if (dispatcher.variants.empty() || dispatcher.variants.size() > most_variants)
    throw Error("the number of its variants is out of range");
  dispatcher.assessment = assessment_in(json.at("expected_share"));
  dispatcher.tree = read_decision_tree(json.at("tree"), dispatcher.region.dimensions.size(),
                                       dispatcher.variants.size());
  dispatcher.file = file;
  return dispatcher;
}

std::vector<Dispatcher> load_dispatchers(const DispatchFolder& folder,
                                         std::vector<std::string>& damage) {
  std::vector<Dispatcher> dispatchers;
  for (const fs::path& file : list_folder(folder.path)) {
    if (!file.filename().native().starts_with(dispatcher_prefix)) continue;
    try {
      if (const auto text = read_file_if_present(file))
        dispatchers.push_back(parse_dispatcher(*text, file));
    } catch (const NewerFormat&) {
      throw;
    } catch (const std::exception& error) {
      damage.push_back(fmt::format("{} is damaged ({}). 'warptune tune' makes it again",
                                   file.string(), error.what()));
    }
  }
  std::ranges::stable_sort(dispatchers, std::greater(), &Dispatcher::timestamp);
  return dispatchers;
}

std::vector<MapPoint> load_map(const Dispatcher& dispatcher) {
  std::vector<MapPoint> map;
  try {
    const Json json = parse_stored_json(read_file(map_file_of(dispatcher.file)));
    if (json.at("timestamp") != dispatcher.timestamp) return {};
    for (const Json& point : json.at("shapes")) {
      map.push_back({dispatcher.region.shape_of(point.at("problem")),
                     count_from(point.at("variant")), point.at("time_ms"), point.at("share")});
      if (map.back().variant >= dispatcher.variants.size() || !(map.back().time_ms > 0)) return {};
    }
  } catch (const std::exception&) {
    return {};
  }
  return map;
}

void store_dispatcher(const DispatchFolder& folder, Dispatcher& dispatcher,
                      const std::vector<MapPoint>& map) {
  dispatcher.file =
      folder.path / fmt::format("{}{}.json", dispatcher_prefix, digest(to_line(dispatcher.region)));
  Json json{
      {"format", cache_format}, {"timestamp", dispatcher.timestamp}, {"shapes", Json::array()}};
  for (const auto& [shape, variant, time_ms, share] : map) {
    json["shapes"].push_back({{"problem", dispatcher.region.problem_of(shape)},
                              {"variant", variant},
                              {"time_ms", time_ms},
                              {"share", share}});
  }
  replace_file(map_file_of(dispatcher.file), to_line(json) + '\n');
  replace_file(dispatcher.file, to_line(dispatcher_json(dispatcher)) + '\n');
}

// A launcher that loses a race for a binary compiles instead.
void remove_superseded(const DispatchFolder& folder) {
  std::vector<std::string> damage;
  const std::vector<Dispatcher> all = load_dispatchers(folder, damage);
  std::set<fs::path> needed;
  std::error_code already_gone;
  for (auto one = all.begin(); one != all.end(); ++one) {
    const auto covers_it = [&](const Dispatcher& newer) {
      return newer.region.covers(one->region);
    };
    if (std::any_of(all.begin(), one, covers_it)) {
      fs::remove(one->file, already_gone);
      fs::remove(map_file_of(one->file), already_gone);
      continue;
    }
    for (const Dispatcher::Variant& variant : one->variants) {
      for (const std::string& digest : variant.binaries) needed.insert(folder.binary_file(digest));
    }
  }
  for (const fs::path& file : list_folder(folder.path)) {
    if (file.extension() == ".bin" && !needed.contains(file)) fs::remove(file, already_gone);
  }
}

}  // namespace warptune
