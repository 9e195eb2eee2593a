#include "tuner/search/ledger.hpp"

#include <algorithm>

#include "tuner/base/statistics.hpp"

namespace warptune {

Ledger::Ledger(const Instance& instance, Standings known, JournalWriter* journal)
    : instance_(instance), standings_(std::move(known)), journal_(journal) {}

const Result* Ledger::reusable(const Settings& config) const {
  const Result* result = standings_.find(config);
  if (result == nullptr || result->status == Status::unfit || standings_.is_void(*result))
    return nullptr;
  if (result->killed || result->copied) return nullptr;
  if (!result->overrun) return result;
  const Limits& limits = instance_.space().limits;
  const double limit =
      result->overrun->while_compiling ? limits.compile_seconds : limits.run_seconds;
  return limit > result->overrun->limit_seconds ? nullptr : result;
}

const Result& Ledger::record(Result result) {
  if (result.ok() &&
      !(is_usable_time(result.time_ms) && std::ranges::all_of(result.samples_ms, is_usable_time))) {
    result.status = Status::launch_error;
    result.message = "the device's timer gave a time of zero or NaN";
  }
  result.timestamp = utc_timestamp();
  if (journal_ != nullptr) journal_->append(result);
  const Settings config = result.config;
  standings_.add(std::move(result));
  return *standings_.find(config);
}

void Ledger::restart() {
  const std::string now = utc_timestamp();
  if (journal_ != nullptr) journal_->append_restart(now);
  standings_.restart(now);
}

void Ledger::record(Finals finals) {
  finals.timestamp = utc_timestamp();
  if (journal_ != nullptr) journal_->append(finals);
  standings_.add(finals);
}

std::vector<const Result*> Ledger::contenders() const {
  std::vector<const Result*> results = standings_.by_cost();
  std::erase_if(results,
                [&](const Result* result) { return instance_.why_excluded(result->config); });
  return results;
}

std::vector<const Result*> Ledger::tried_in_order() const {
  std::vector<const Result*> results;
  for (const auto& [key, result] : standings_.results) {
    if (result.status != Status::unfit && !result.copied && !standings_.is_void(result) &&
        !instance_.why_excluded(result.config)) {
      results.push_back(&result);
    }
  }
  std::ranges::stable_sort(results, {}, &Result::timestamp);
  return results;
}

}  // namespace warptune
