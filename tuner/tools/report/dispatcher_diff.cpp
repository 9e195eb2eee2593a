#include "tuner/tools/report/dispatcher_diff.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "tuner/tools/report/dispatch_summary.hpp"

namespace warptune {
namespace {

using ShapePair = DispatcherComparison::Pair;

Block variants_block(const DispatcherComparison& comparison,
                     const std::vector<std::string>& labels) {
  Block block{"The variants, and the share of the shapes that each serves:", {{{"variant"}}}};
  std::map<std::string, std::size_t> places;
  std::vector<Cell> mean{{"expected share of the best speed"}};
  std::vector<Cell> fifth{{"at the 5th percentile"}};
  for (std::size_t i = 0; i < labels.size(); ++i) {
    block.rows[0].push_back({labels[i]});
    const Dispatcher* dispatcher = comparison.columns[i].dispatcher;
    const Shares shares = dispatcher != nullptr ? dispatcher->assessment.shares : Shares();
    mean.push_back(
        {dispatcher != nullptr ? fmt::format("{:.1f}%", 100 * shares.mean) : "no dispatcher"});
    fifth.push_back(
        {dispatcher != nullptr ? fmt::format("{:.1f}%", 100 * shares.fifth_percentile) : ""});
    if (dispatcher == nullptr) continue;
    for (const Dispatcher::Variant& variant : dispatcher->variants) {
      const auto [place, is_new] = places.try_emplace(variant.config.key(), block.rows.size());
      if (is_new) block.rows.emplace_back(labels.size() + 1)[0].text = variant.config.describe();
      block.rows[place->second][i + 1].text = fmt::format("{:.1f}%", 100 * variant.serves);
    }
  }
  for (std::vector<Cell>& row : block.rows)
    row[0].marked = std::ranges::any_of(row, &std::string::empty, &Cell::text);
  block.rows.insert(block.rows.end(), {mean, fifth});
  return block;
}

std::vector<Cell> band_row(const std::string& name, std::span<const ShapePair> pairs) {
  const auto count = static_cast<double>(pairs.size());
  double logarithms = 0;
  for (const ShapePair& pair : pairs) logarithms += std::log(pair.speed);
  const double differing =
      static_cast<double>(std::ranges::count_if(pairs, &ShapePair::differs)) / count;
  const auto [slowest, fastest] = std::ranges::minmax(pairs, {}, &ShapePair::speed);
  return {{name, differing > 0.5},
          {std::to_string(pairs.size())},
          {fmt::format("{:.0f}%", 100 * differing)},
          {fmt::format("{:.2f}x", std::exp(logarithms / count))},
          {fmt::format("{:.2f}x to {:.2f}x", slowest.speed, fastest.speed)}};
}

/// Each dimension in up to four bands of about as many shapes, or by its texts.
Block bands_block(const Region& region, std::vector<ShapePair> pairs, const std::string& caption) {
  constexpr std::size_t bands = 4;
  Block block{
      caption,
      {{{"shapes"}, {"timed"}, {"another variant"}, {"speed"}, {"range"}}, band_row("all", pairs)}};
  std::vector<double> coordinates;
  for (std::size_t i = 0; i < region.dimensions.size(); ++i) {
    const auto place_of = [&](const ShapePair& pair) {
      coordinates_of(region, pair.shape, coordinates);
      return coordinates[i];
    };
    std::ranges::stable_sort(pairs, {}, place_of);
    if (pairs.front().shape[i] == pairs.back().shape[i]) continue;
    for (std::size_t begin = 0, end = 0; begin < pairs.size(); begin = end) {
      const Value& low = pairs[begin].shape[i];
      end =
          std::min(pairs.size(), begin + (low.is_text() ? 1 : (pairs.size() + bands - 1) / bands));
      while (end < pairs.size() && pairs[end].shape[i] == pairs[end - 1].shape[i]) ++end;
      const Value& high = pairs[end - 1].shape[i];
      const std::string& name = region.dimensions[i].name;
      block.rows.push_back(band_row(low == high
                                        ? fmt::format("{}={}", name, low.str())
                                        : fmt::format("{} {} to {}", name, low.str(), high.str()),
                                    std::span(pairs).subspan(begin, end - begin)));
    }
  }
  return block;
}

}  // namespace

Section dispatcher_section(const DispatcherComparison& comparison,
                           const std::vector<std::string>& labels) {
  Section section{comparison.title(), {variants_block(comparison, labels)}};
  for (std::size_t i = comparison.first + 1; i < labels.size(); ++i) {
    if (comparison.columns[i].dispatcher == nullptr) continue;
    const std::string& first = labels[comparison.first];
    std::vector<ShapePair> pairs = comparison.pairs_of(i);
    section.blocks.push_back(
        pairs.empty()
            ? Block{fmt::format(
                  "{} and {} timed no shape in common. Tune both with the same ranges and seed.",
                  first, labels[i])}
            : bands_block(comparison.leader().region, std::move(pairs),
                          fmt::format("Where {} parts from {}:", labels[i], first)));
  }
  return section;
}

Json dispatcher_comparison_json(const DispatcherComparison& comparison) {
  Json json{{"space", comparison.leader().run_identity.space}, {"dispatchers", Json::array()}};
  for (std::size_t i = 0; i < comparison.columns.size(); ++i) {
    const auto& [dispatcher, map] = comparison.columns[i];
    Json& own = json["dispatchers"].emplace_back(
        dispatcher != nullptr ? describe_dispatcher(*dispatcher) : Json());
    if (dispatcher == nullptr) continue;
    own["shapes"] = own["against_first"] = Json::array();
    for (const auto& [shape, variant, time_ms, share] : map) {
      own["shapes"].push_back({{"problem", dispatcher->region.problem_of(shape)},
                               {"variant", variant + 1},
                               {"time_ms", time_ms},
                               {"share", share}});
    }
    for (const ShapePair& pair : comparison.pairs_of(i)) {
      own["against_first"].push_back(
          {{"problem", comparison.leader().region.problem_of(pair.shape)},
           {"same_config", !pair.differs()},
           {"speed", pair.speed}});
    }
  }
  return json;
}

}  // namespace warptune
