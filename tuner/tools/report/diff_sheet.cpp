#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "core/support/text.hpp"
#include "tuner/tools/report/diff.hpp"

namespace warptune {
namespace {

using Row = std::vector<Cell>;

constexpr const char* not_measured = "not measured";

Row heading_row(std::string corner, const std::vector<std::string>& labels) {
  Row row{{std::move(corner)}};
  for (const std::string& label : labels) row.push_back({label});
  return row;
}

template <typename Item, typename Describe>
Row row_of(Cell name, const std::vector<Item>& items, const Describe& describe) {
  Row row{std::move(name)};
  for (const Item& item : items) row.push_back(Cell{describe(item)});
  return row;
}

std::string as_percent(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

// Every value that the device's sets have for it: a cache may span two driver versions.
std::string device_fact(const DeviceResults& column,
                        const std::function<std::string(const RunIdentity&)>& fact) {
  std::set<std::string> values;
  for (const ResultSet& set : column.sets) {
    if (set.run_identity) values.insert(fact(*set.run_identity));
  }
  values.erase("");
  return values.empty() ? "unknown" : join({values.begin(), values.end()}, ", ");
}

std::string provenance(const DeviceResults& column) {
  if (column.sets.empty()) return "none";
  const auto has_foreign = [](const ResultSet& set) {
    return std::ranges::any_of(set.records, &Record::foreign);
  };
  if (std::ranges::all_of(column.sets, &ResultSet::is_verified))
    return std::ranges::any_of(column.sets, has_foreign) ? "some not verified" : "warptune";
  return column.sets[0].imported ? "imported, not verified" : "not verified";
}

Cell relative_speed_cell(const RelativeSpeed& relative_speed) {
  if (relative_speed.record == nullptr) return {not_measured};
  if (!relative_speed.share) return {name_of(relative_speed.record->status)};
  return {(relative_speed.within_noise ? "~" : "") + as_percent(*relative_speed.share), false,
          std::min(1.0, *relative_speed.share)};
}

Row relative_speeds_row(std::string name, const std::vector<RelativeSpeed>& relative_speeds,
                        const std::vector<Side>& sides) {
  Row row{{std::move(name)}};
  for (std::size_t i = 0; i < sides.size(); ++i)
    row.push_back(relative_speed_cell(relative_speeds[i]));
  return row;
}

std::string best_text(const Side& side) {
  if (side.best == nullptr) return side.set == nullptr ? not_measured : "none valid";
  if (side.set->objective == "time") return format_duration(*side.best->score);
  return fmt::format("{:.4g} {}", *side.best->score, side.set->objective);
}

std::string count_text(const Side& side) {
  if (side.set == nullptr) return "-";
  if (side.set->winners_only) return fmt::format("best {} kept", side.valid);
  const auto tried = std::ranges::count_if(
      side.set->records, [](const Record& record) { return record.status != Status::unfit; });
  return fmt::format("{} of {}", side.valid, tried);
}

Block winners_block(const Comparison& comparison, const std::vector<std::string>& labels) {
  const std::vector<Side>& sides = comparison.sides;
  Block block{
      "",
      {heading_row("winner", labels),
       row_of({comparison.leader->objective == "time" ? "time" : "score"}, sides, best_text)}};
  if (comparison.sides_with_results() > 1) {
    block.rows.push_back(row_of({"speed"}, sides, [&](const Side& side) -> std::string {
      if (!side.speed) return "-";
      return fmt::format("{}{:.2f}x", side.speed_within_noise ? "~" : "", *side.speed);
    }));
  }
  if (std::ranges::any_of(sides,
                          [](const Side& side) { return side.by_default.record != nullptr; })) {
    block.rows.push_back(row_of({"gain on default"}, sides, [](const Side& side) -> std::string {
      const RelativeSpeed& relative_speed = side.by_default;
      if (!relative_speed.share)
        return relative_speed.record == nullptr ? "-" : name_of(relative_speed.record->status);
      return fmt::format("{}{:.2f}x", relative_speed.within_noise ? "~" : "",
                         1 / *relative_speed.share);
    }));
  }
  if (std::ranges::any_of(sides, [](const Side& side) {
        return side.best != nullptr && side.best->foreign && side.set->is_verified();
      })) {
    block.rows.push_back(row_of({"output"}, sides, [](const Side& side) {
      if (side.best == nullptr) return "-";
      return side.set->has_verified(*side.best) ? "verified" : "not verified";
    }));
  }
  block.rows.push_back(row_of({"valid results"}, sides, count_text));
  for (const ParameterChange& parameter : comparison.parameters) {
    if (!parameter.varies) continue;
    block.rows.push_back(
        row_of({parameter.name, parameter.winners_differ}, sides, [&](const Side& side) {
          const Value::List values = side.best_values_of(parameter.name);
          return values.empty() ? "-" : values[0].str();
        }));
  }
  return block;
}

std::vector<Block> transfer_blocks(const Comparison& comparison,
                                   const std::vector<std::string>& labels) {
  Block table{"Speed with another device's winner, as a share of the column's best:",
              {heading_row("winner of", labels)}};
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (comparison.sides[i].best != nullptr)
      table.rows.push_back(
          relative_speeds_row(labels[i], comparison.transfer[i], comparison.sides));
  }
  if (table.rows.size() == 1) return {};
  const auto& portable = comparison.portable;
  if (!portable) return {table, {"No configuration is known to be valid on all of them."}};
  table.rows.push_back(
      relative_speeds_row("best for all", portable->relative_speeds, comparison.sides));
  Settings shown = portable->config;
  std::erase_if(shown.items, [&](const Setting& setting) {
    return !std::ranges::find(comparison.parameters, setting.name, &ParameterChange::name)->varies;
  });
  return {table,
          {fmt::format("Best for all, with a mean of {} among {} valid on each: {}",
                       as_percent(portable->mean_share), portable->candidates, shown.describe())}};
}

Cell effect_cell(const Side& side, const std::string& parameter) {
  const Effect* effect = side.effect_of(parameter);
  if (effect == nullptr) return {"-"};
  constexpr std::size_t most_shown = 3;
  std::vector<std::string> values;
  for (const Value& value : side.best_values_of(parameter)) values.push_back(value.str());
  if (values.size() > most_shown) {
    values[most_shown - 1] = fmt::format("+{}", values.size() - most_shown + 1);
    values.resize(most_shown);
  }
  const std::string share =
      effect->importance ? fmt::format("{:.0f}%", 100 * *effect->importance) : "?";
  return {fmt::format("{} ({})", share, join(values, ","))};
}

std::optional<Block> effects_block(const Comparison& comparison,
                                   const std::vector<std::string>& labels) {
  std::vector<std::pair<double, const ParameterChange*>> weighed;
  bool any_known = false;
  for (const ParameterChange& parameter : comparison.parameters) {
    double most = 0;
    for (const Side& side : comparison.sides) {
      const Effect* effect = side.effect_of(parameter.name);
      if (effect == nullptr || !effect->importance) continue;
      most = std::max(most, *effect->importance);
      any_known = true;
    }
    if (parameter.varies) weighed.emplace_back(-most, &parameter);
  }
  if (!any_known) return std::nullopt;
  std::ranges::stable_sort(weighed);
  Block block{"Each parameter's share of the variation in time (and its best values):",
              {heading_row("parameter", labels)}};
  for (const auto& [weight, parameter] : weighed) {
    Row& row = block.rows.emplace_back(Row{{parameter->name, parameter->best_values_moved}});
    for (const Side& side : comparison.sides) row.push_back(effect_cell(side, parameter->name));
  }
  return block;
}

}  // namespace

Diff::Diff(std::vector<DeviceResults> devices)
    : columns(std::move(devices)),
      labels(labels_of(columns)),
      dispatchers(compare_dispatchers(columns)) {
  for (const AlignedSets& aligned : align_sets(columns))
    comparisons.push_back(compare(aligned, labels));
}

Section devices_section(const Diff& diff) {
  const auto condition = [](const char* name) {
    return [name](const RunIdentity& run_identity) {
      return run_identity.conditions.contains(name) ? run_identity.conditions.at(name) : "";
    };
  };
  const auto bytes = [](std::uint64_t DeviceInfo::*field) {
    return [field](const RunIdentity& run_identity) {
      return run_identity.device.*field == 0
                 ? ""
                 : format_bytes(static_cast<double>(run_identity.device.*field));
    };
  };
  const std::vector<std::pair<const char*, std::function<std::string(const RunIdentity&)>>> facts{
      {"back end",
       [](const RunIdentity& run_identity) { return name_of(run_identity.device.backend); }},
      {"architecture",
       [](const RunIdentity& run_identity) { return run_identity.device.architecture; }},
      {"multiprocessors",
       [](const RunIdentity& run_identity) {
         return std::to_string(run_identity.device.sm_count);
       }},
      {"shared memory", bytes(&DeviceInfo::max_shared_bytes)},
      {"L2 cache", bytes(&DeviceInfo::l2_bytes)},
      {"memory", bytes(&DeviceInfo::memory_bytes)},
      {"driver", condition("driver")},
      {"compiler", condition("compiler")}};
  Block block{"", {heading_row("device", diff.labels)}};
  if (!std::ranges::equal(diff.columns, diff.labels,
                          [](const DeviceResults& column, const std::string& label) {
                            return column.name.ends_with(label);
                          })) {
    block.rows.push_back(
        row_of({"name"}, diff.columns, [](const DeviceResults& column) { return column.name; }));
  }
  for (const auto& fact : facts) {
    Row row = row_of({fact.first}, diff.columns,
                     [&](const DeviceResults& column) { return device_fact(column, fact.second); });
    std::set<std::string> known;
    for (std::size_t i = 1; i < row.size(); ++i) known.insert(row[i].text);
    known.erase("unknown");
    // PoCL's version is a line long, and tells nothing unless it differs.
    constexpr std::size_t longest_fact = 32;
    for (Cell& cell : row) {
      if (known.size() == 1 && cell.text.size() > longest_fact)
        cell.text = excerpt(cell.text, longest_fact - 3);
    }
    row[0].marked = known.size() > 1;
    if (!known.empty()) block.rows.push_back(std::move(row));
  }
  block.rows.push_back(row_of({"results"}, diff.columns, provenance));
  return {"Devices", {block}};
}

Section comparison_section(const Comparison& comparison, const std::vector<std::string>& labels) {
  Section section{comparison.leader->describe(), {winners_block(comparison, labels)}};
  if (comparison.sides_with_results() > 1) {
    for (Block& block : transfer_blocks(comparison, labels))
      section.blocks.push_back(std::move(block));
  }
  if (auto block = effects_block(comparison, labels)) section.blocks.push_back(std::move(*block));
  for (const std::string& note : comparison.notes) section.blocks.push_back({note});
  return section;
}

Sheet diff_sheet(const Diff& diff) {
  Sheet sheet{devices_section(diff)};
  Block lone{"", {heading_row("space", diff.labels)}};
  std::set<std::string> dispatched;
  for (const DispatcherComparison& comparison : diff.dispatchers) {
    sheet.push_back(dispatcher_section(comparison, diff.labels));
    dispatched.insert(comparison.leader().run_identity.space);
  }
  for (const Comparison& comparison : diff.comparisons) {
    // The entries of such a space are at shapes of each device's own choosing.
    if (comparison.sides_with_results() == 1 && dispatched.contains(comparison.leader->title()))
      continue;
    if (comparison.sides_with_results() > 1) {
      sheet.push_back(comparison_section(comparison, diff.labels));
    } else {
      lone.rows.push_back(row_of({comparison.leader->describe()}, comparison.sides, best_text));
    }
  }
  if (lone.rows.size() > 1) sheet.push_back({"Tuned on one device alone", {lone}});
  sheet.push_back({"",
                   {{"Marked rows differ between devices. ~ is within noise of the figure it is "
                     "set against."}}});
  return sheet;
}

}  // namespace warptune
