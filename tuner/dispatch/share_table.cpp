#include "tuner/dispatch/share_table.hpp"

#include <algorithm>

namespace warptune {
namespace {

class ColumnChoice {
 public:
  explicit ColumnChoice(std::span<const ShareRow> rows) : rows_(rows) {
    for (const ShareRow& row : rows) total_weight_ += row.weight;
  }

  /// The column that lowers the loss most beside `chosen`, and the loss with it.
  [[nodiscard]] std::pair<std::size_t, double> best_addition(
      std::span<const std::size_t> chosen) const {
    std::vector<double> losses(rows_[0].shares.size());
    for (const ShareRow& row : rows_) {
      const float reached = best_of(row, chosen);
      for (std::size_t column = 0; column < losses.size(); ++column)
        losses[column] += loss_of(row, std::max(reached, row.shares[column]));
    }
    const auto least = std::ranges::min_element(losses);
    return {static_cast<std::size_t>(least - losses.begin()), *least};
  }

  [[nodiscard]] double loss_of(std::span<const std::size_t> chosen) const {
    double loss = 0;
    for (const ShareRow& row : rows_) loss += loss_of(row, best_of(row, chosen));
    return loss;
  }

 private:
  static float best_of(const ShareRow& row, std::span<const std::size_t> chosen) {
    float best = ShareRow::cannot_run;
    for (const std::size_t column : chosen) best = std::max(best, row.shares[column]);
    return best;
  }

  [[nodiscard]] double loss_of(const ShareRow& row, float share) const {
    return share == ShareRow::cannot_run ? 2 : row.weight / total_weight_ * loss_at(share);
  }

  std::span<const ShareRow> rows_;
  double total_weight_ = 0;
};

}  // namespace

std::vector<ShareRow> predicted_shares(Survey& survey, const SpeedModel& model,
                                       std::span<const WeightedShape> shapes,
                                       std::span<const std::size_t> candidates) {
  std::vector<Shape> plain;
  for (const WeightedShape& one : shapes) plain.push_back(one.shape);
  const SpeedModel::Table table = model.predict(plain, candidates_at(survey, candidates));
  std::vector<ShareRow> rows;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    rows.push_back({std::move(plain[i]), shapes[i].weight, {}});
    for (const std::optional<Prediction>& cell : table[i])
      rows.back().shares.push_back(cell ? static_cast<float>(cell->mean) : ShareRow::cannot_run);
  }
  return rows;
}

std::vector<ShareRow> surveyed_shares(Survey& survey, const SpeedModel& model,
                                      std::span<const WeightedShape> shapes,
                                      std::span<const std::size_t> candidates) {
  constexpr float doubt = 0.98F;
  std::vector<ShareRow> rows = predicted_shares(survey, model, shapes, candidates);
  for (ShareRow& row : rows) {
    const SurveyedShape& surveyed = survey.at(row.shape);
    const double best = surveyed.timings.empty() ? 0 : surveyed.best().cost;
    for (std::size_t column = 0; column < candidates.size(); ++column) {
      float& share = row.shares[column];
      if (share == ShareRow::cannot_run) continue;
      const auto timing = surveyed.timings.find(candidates[column]);
      share = timing != surveyed.timings.end() ? static_cast<float>(best / timing->second.cost)
                                               : doubt * share;
    }
  }
  return rows;
}

// Greedily, and then by exchanges: the first to be taken is good everywhere, and is often best
// nowhere once the others are there.
std::vector<std::size_t> choose_columns(std::span<const ShareRow> rows, std::size_t count) {
  constexpr double least_gain = 1e-7;
  if (rows.empty() || rows[0].shares.empty()) return {};
  const ColumnChoice choice(rows);
  std::vector<std::size_t> chosen;
  double loss = choice.loss_of(chosen);
  while (chosen.size() < count) {
    const auto [column, with_it] = choice.best_addition(chosen);
    if (with_it > loss - least_gain) break;
    chosen.push_back(column);
    loss = with_it;
  }
  for (std::size_t unchanged = 0; unchanged < chosen.size(); ++unchanged) {
    std::rotate(chosen.begin(), chosen.begin() + 1, chosen.end());
    const auto [column, with_it] = choice.best_addition(std::span(chosen).first(chosen.size() - 1));
    if (with_it > loss - least_gain) continue;
    chosen.back() = column;
    loss = with_it;
    unchanged = 0;
  }
  for (auto next = chosen.begin(); next != chosen.end(); ++next) {
    std::vector<std::size_t> first(chosen.begin(), next + 1);
    std::iter_swap(next, std::ranges::min_element(next, chosen.end(), {}, [&](std::size_t column) {
                     first.back() = column;
                     return choice.loss_of(first);
                   }));
  }
  return chosen;
}

}  // namespace warptune
