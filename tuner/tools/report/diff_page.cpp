#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <numeric>

#include "core/support/text.hpp"
#include "embedded/page_css.hpp"
#include "embedded/page_js.hpp"
#include "tuner/tools/report/diff.hpp"

namespace warptune {
namespace {

Json section_json(const Section& section) {
  Json blocks = Json::array();
  for (const Block& block : section.blocks) {
    Json rows = Json::array();
    for (const std::vector<Cell>& cells : block.rows) {
      Json& row = rows.emplace_back();
      for (const Cell& cell : cells)
        row.push_back({{"text", cell.text},
                       {"marked", cell.marked},
                       {"heat", cell.heat ? Json(*cell.heat) : Json()}});
    }
    blocks.push_back({{"text", block.text}, {"rows", rows}});
  }
  return {{"title", section.title}, {"blocks", blocks}};
}

// Six digits are more than any timer gives, and halve the page.
double rounded(double number) {
  const std::string digits = fmt::format("{:.6g}", number);
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

// The order of the search, as far as the source tells it.
std::vector<const Record*> in_order_tried(const ResultSet& set) {
  std::vector<const Record*> records;
  for (const Record& record : set.records) {
    if (record.status != Status::unfit) records.push_back(&record);
  }
  if (std::ranges::none_of(records, &std::string::empty, &Record::timestamp))
    std::ranges::stable_sort(records, {}, &Record::timestamp);
  return records;
}

// Registers, occupancy and metrics: each number that the records have besides their time.
Json figures_json(const std::vector<const Record*>& records) {
  constexpr std::size_t most_figures = 8;
  constexpr std::string_view own_prefix = "warptune_";
  Json figures = Json::object();
  for (std::size_t i = 0; i < records.size(); ++i) {
    if (records[i]->extras.empty()) continue;
    const Json extras = Json::parse(records[i]->extras);
    for (const auto& [key, figure] : extras.get_ref<const Json::object_t&>()) {
      if (!figure.is_number() || key.ends_with("_time")) continue;
      const std::string name = key.substr(key.starts_with(own_prefix) ? own_prefix.size() : 0);
      if (!figures.contains(name) && figures.size() == most_figures) continue;
      Json& column = figures[name];
      if (column.is_null()) column = Json::array_t(records.size());
      column[i] = figure.is_number_float() ? Json(rounded(figure)) : figure;
    }
  }
  Json list = Json::array();
  for (auto& [name, column] : figures.get_ref<Json::object_t&>())
    list.push_back({{"name", name}, {"numbers", std::move(column)}});
  return list;
}

Json failures_json(const ResultSet& set) {
  constexpr std::size_t longest_message = 2000;
  std::map<Status, std::pair<std::size_t, const Record*>> kinds;
  for (const Record& record : set.records) {
    if (record.status != Status::ok)
      ++kinds.try_emplace(record.status, 0, &record).first->second.first;
  }
  Json failures = Json::array();
  for (const auto& [status, kind] : kinds) {
    failures.push_back({{"kind", name_of(status)},
                        {"count", kind.first},
                        {"config", set.config_at(kind.second->point).describe()},
                        {"message", kind.second->message.substr(0, longest_message)}});
  }
  return failures;
}

// By columns, which keeps a hundred thousand results small and quick to sort.
Json results_json(const Side& side, const std::string& label) {
  const ResultSet& set = *side.set;
  const std::vector<const Record*> records = in_order_tried(set);
  Json json{{"label", label},
            {"objective", set.objective},
            {"maximise", set.maximise},
            {"winnersOnly", set.winners_only},
            {"winner", nullptr},
            {"byDefault", nullptr},
            {"failures", failures_json(set)},
            {"figures", figures_json(records)}};
  Json scores = Json::array();
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Record& record = *records[i];
    scores.push_back(set.cost_of(record) ? Json(rounded(*record.score))
                                         : Json(name_of(record.status)));
    if (&record == side.best) json["winner"] = i;
    if (record.point == set.default_point) json["byDefault"] = i;
  }
  json["scores"] = std::move(scores);
  json["parameters"] = Json::array();
  for (std::size_t parameter = 0; parameter < set.names.size(); ++parameter) {
    if (set.values[parameter].size() < 2 && !set.winners_only) continue;
    Json values = Json::array();
    for (const Value& value : set.values[parameter]) values.push_back(value.str());
    Json choices = Json::array();
    for (const Record* record : records) choices.push_back(record->point[parameter]);
    const Effect* effect = side.effect_of(set.names[parameter]);
    json["parameters"].push_back(
        {{"name", set.names[parameter]},
         {"values", std::move(values)},
         {"choices", std::move(choices)},
         {"importance",
          effect != nullptr && effect->importance ? Json(*effect->importance) : Json()}});
  }
  return json;
}

// With no '<' left, nothing in the data can end its element or start a comment.
std::string as_script_data(const Json& json) {
  std::string text;
  for (const char c : to_line(json)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

}  // namespace

std::string diff_page(const Diff& diff) {
  Json data{{"title", join(diff.labels, " \u00b7 ")},
            {"devices", section_json(devices_section(diff))},
            {"comparisons", Json::array()}};
  for (const DispatcherComparison& comparison : diff.dispatchers) {
    Json section = section_json(dispatcher_section(comparison, diff.labels));
    Json dispatchers = dispatcher_comparison_json(comparison).at("dispatchers");
    for (std::size_t i = 0; i < diff.labels.size(); ++i) {
      if (dispatchers[i].is_null()) continue;
      dispatchers[i].erase("file");
      dispatchers[i]["label"] = diff.labels[i];
      section["sets"].push_back(std::move(dispatchers[i]));
    }
    data["comparisons"].push_back(std::move(section));
  }
  for (const Comparison& comparison : diff.comparisons) {
    Json section = section_json(comparison_section(comparison, diff.labels));
    for (std::size_t i = 0; i < diff.labels.size(); ++i) {
      if (comparison.sides[i].set != nullptr)
        section["sets"].push_back(results_json(comparison.sides[i], diff.labels[i]));
    }
    data["comparisons"].push_back(std::move(section));
  }
  return fmt::format(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>warptune</title>
<style>
{}</style>
<body>
<noscript>This page is drawn by a script of its own, and loads nothing.</noscript>
<script id="data" type="application/json">{}</script>
<script>
"use strict";
{}</script>
</body>
</html>
)",
                     embedded::page_css, as_script_data(data), embedded::page_js);
}

}  // namespace warptune
