#include "tuner/results/result_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/support/text.hpp"
#include "tuner/base/statistics.hpp"

namespace warptune {
namespace {

// A list in a result file was a Python tuple.
std::string spell_in_key(const Value& value, bool nested = false) {
  if (!value.is_list()) return nested ? value.repr() : value.str();
  std::vector<std::string> items;
  for (const Value& item : value.list()) items.push_back(spell_in_key(item, true));
  return fmt::format("({}{})", join(items, ", "), items.size() == 1 ? "," : "");
}

std::optional<std::size_t> position_of(const ResultSet& set, const std::string& name) {
  const auto found = std::ranges::find(set.names, name);
  if (found == set.names.end()) return std::nullopt;
  return found - set.names.begin();
}

// About three standard errors of the median, as noise_of() gives, but from the median deviation,
// which stays put until half of the samples are wild. Other tuners keep their warm-up launches.
void estimate_noise(Record& record) {
  std::vector<double> samples = record.samples_ms;
  if (samples.size() < 3 || !std::ranges::all_of(samples, is_usable_time)) return;
  const double middle = median(samples);
  const auto count = static_cast<double>(samples.size());
  const double mean = std::reduce(samples.begin(), samples.end()) / count;
  if (std::abs(*record.score - mean) < std::abs(*record.score - middle) &&
      *record.score <= std::ranges::max(samples) && *record.score >= std::ranges::min(samples)) {
    record.median_ms = middle;
  }
  for (double& sample : samples) sample = std::abs(sample - middle);
  record.noise = 5.5 * median(std::move(samples)) / middle / std::sqrt(count);
}

bool covers_varied_parameters(const ResultSet& set, const ResultSet& other) {
  for (std::size_t i = 0; i < other.names.size(); ++i) {
    if (other.values[i].size() > 1 && !position_of(set, other.names[i])) return false;
  }
  return true;
}

}  // namespace

std::string loosely(const Value& value) {
  const auto whole = value.is_number() ? value.whole() : std::nullopt;
  return whole ? Value(*whole).repr() : value.repr();
}

Settings ResultSet::config_at(const Point& point) const {
  Settings config;
  for (std::size_t i = 0; i < names.size(); ++i)
    config.items.push_back({names[i], values[i][point[i]]});
  return config;
}

std::string ResultSet::key_of(const Point& point) const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < names.size(); ++i) parts.push_back(spell_in_key(values[i][point[i]]));
  return join(parts, ",");
}

std::optional<double> ResultSet::cost_of(const Record& record) const {
  if (!record.score || *record.score <= 0) return std::nullopt;
  return maximise ? 1 / *record.score : *record.score;
}

std::vector<const Record*> ResultSet::ranked() const {
  std::vector<const Record*> ranking;
  for (const Record& record : records) {
    if (cost_of(record)) ranking.push_back(&record);
  }
  std::ranges::stable_sort(ranking, {}, [&](const Record* record) { return *cost_of(*record); });
  const auto stored =
      std::ranges::find_if(ranking, [&](const Record* record) { return record->point == winner; });
  if (stored != ranking.end()) std::rotate(ranking.begin(), stored, stored + 1);
  return ranking;
}

Settings ResultSet::problem() const {
  if (run_identity) return run_identity->problem;
  Settings problem;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    problem.items.push_back(
        {axis < 3 ? fmt::format("size_{}", "xyz"[axis]) : fmt::format("size_{}", axis + 1),
         sizes[axis]});
  }
  return problem;
}

std::string ResultSet::describe() const {
  const std::string size = problem().describe();
  return (title().empty() ? "an unnamed kernel" : title()) + (size.empty() ? "" : " for " + size);
}

SetBuilder::SetBuilder(ResultSet& set) : set_(set), value_indices_(set.names.size()) {
  set.values.resize(set.names.size());
  for (std::size_t i = 0; i < set.names.size(); ++i) {
    std::erase_if(set.values[i], [&indices = value_indices_[i]](const Value& value) {
      return !indices.emplace(value.repr(), indices.size()).second;
    });
  }
}

Point SetBuilder::admit(const Value::List& config) {
  Point point;
  point.reserve(config.size());
  for (std::size_t i = 0; i < config.size(); ++i) {
    const auto [known, is_new] =
        value_indices_[i].try_emplace(config[i].repr(), set_.values[i].size());
    if (is_new) set_.values[i].push_back(config[i]);
    point.push_back(known->second);
  }
  return point;
}

std::optional<Point> SetBuilder::find(const Settings& config) const {
  Point point;
  for (std::size_t i = 0; i < set_.names.size(); ++i) {
    const Value* value = config.find(set_.names[i]);
    if (value == nullptr) return std::nullopt;
    const auto known = value_indices_[i].find(value->repr());
    if (known == value_indices_[i].end()) return std::nullopt;
    point.push_back(known->second);
  }
  return point;
}

void SetBuilder::add(Record record, Repeats repeats) {
  const bool timed = set_.objective == "time";
  if (record.status == Status::ok && !(record.score && (!timed || is_usable_time(*record.score)))) {
    record.status = Status::launch_error;
    record.message = fmt::format("the source has no usable {} for it", set_.objective);
  }
  if (record.status != Status::ok) {
    record.score.reset();
  } else if (timed && !record.noise) {
    estimate_noise(record);
  }
  const auto [known, is_new] = record_indices_.try_emplace(record.point, set_.records.size());
  if (is_new) {
    set_.records.push_back(std::move(record));
  } else if (repeats == Repeats::replace) {
    set_.records[known->second] = std::move(record);
  }
}

bool share_parameters(const ResultSet& a, const ResultSet& b) {
  return covers_varied_parameters(a, b) && covers_varied_parameters(b, a);
}

Counterparts::Counterparts(const ResultSet& from, const ResultSet& in) {
  if (!share_parameters(from, in)) return;
  for (std::size_t i = 0; i < in.names.size(); ++i) {
    Axis& axis = axes_.emplace_back(Axis{position_of(from, in.names[i]), {}});
    if (!axis.source) continue;
    std::unordered_map<std::string, std::uint32_t> exact;
    std::unordered_map<std::string, std::uint32_t> loose;
    for (std::uint32_t k = 0; k < in.values[i].size(); ++k) {
      exact.emplace(in.values[i][k].repr(), k);
      loose.emplace(loosely(in.values[i][k]), k);
    }
    for (const Value& value : from.values[*axis.source]) {
      auto& index = axis.values.emplace_back();
      if (const auto same = exact.find(value.repr()); same != exact.end()) {
        index = same->second;
      } else if (const auto equal = loose.find(loosely(value)); equal != loose.end()) {
        index = equal->second;
      }
    }
  }
  for (const Record& record : in.records) records_.emplace(record.point, &record);
}

const Record* Counterparts::find(const Point& point) const {
  Point there;
  for (const Axis& axis : axes_) {
    const auto index = axis.source ? axis.values[point[*axis.source]] : 0;
    if (!index) return nullptr;
    there.push_back(*index);
  }
  const auto found = records_.find(there);
  return found == records_.end() ? nullptr : found->second;
}

}  // namespace warptune
