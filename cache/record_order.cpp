#include "cache/record_order.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/support/text.hpp"

namespace warptune {
namespace {

// Only the order matters, so the seconds may count on past 59.
std::string a_microsecond_after(const std::string& earlier) {
  std::string timestamp = earlier;
  constexpr std::size_t seconds = std::string_view("2026-01-31 09:54:").size();
  constexpr std::size_t zone = seconds + std::string_view("05.502007").size();
  for (std::size_t i = std::min(zone, timestamp.size()); i-- > seconds;) {
    if (!is_digit(timestamp[i])) continue;
    timestamp[i] = timestamp[i] == '9' ? '0' : static_cast<char>(timestamp[i] + 1);
    if (timestamp[i] != '0') return timestamp;
  }
  return earlier;
}

/// The start, and then the records in the order of their lines.
std::vector<std::string*> timestamps_of(Journal& journal) {
  std::vector<std::string*> timestamps{&journal.header.started};
  for (Result& result : journal.results) {
    if (!result.timestamp.empty()) timestamps.push_back(&result.timestamp);
  }
  for (Finals& finals : journal.finals) timestamps.push_back(&finals.timestamp);
  for (std::string& restart : journal.restarts) timestamps.push_back(&restart);
  std::stable_sort(timestamps.begin() + 1, timestamps.end(),
                   [](const std::string* a, const std::string* b) { return *a < *b; });
  return timestamps;
}

bool has_won(const Journal& journal, const std::string& key) {
  return std::ranges::any_of(journal.finals, [&](const Finals& finals) {
    return finals.ranking[0].config.key() == key && finals.incumbent != key;
  });
}

bool has_measured(const Journal& journal, const std::string& key) {
  return std::ranges::any_of(journal.results,
                             [&](const Result& result) { return result.config.key() == key; });
}

// The first release did not write down what a run had seen, but its finals name the winner that
// they met. If no earlier run had measured that one, the run that crowned it only seems to be
// later. The runs that built on these finals follow it too.
void infer_predecessors(std::vector<Journal>& by_start) {
  std::set<std::string> late_winners;
  const Journal* last_moved = nullptr;
  for (auto journal = by_start.begin(); journal != by_start.end(); ++journal) {
    if (journal->header.after || journal->finals.empty()) continue;
    const std::string& met = journal->finals[0].incumbent;
    if (met.empty()) continue;
    const Journal* before = late_winners.contains(met) ? last_moved : nullptr;
    if (before == nullptr) {
      const auto origin = std::find_if(journal + 1, by_start.end(),
                                       [&](const Journal& later) { return has_won(later, met); });
      if (origin == by_start.end() ||
          std::any_of(by_start.begin(), journal,
                      [&](const Journal& earlier) { return has_measured(earlier, met); })) {
        continue;
      }
      before = &*origin;
    }
    journal->header.after = JournalPosition{before->name, SIZE_MAX};
    late_winners.insert({met, journal->finals.back().ranking[0].config.key()});
    last_moved = &*journal;
  }
}

void move_behind(Journal& seen, Journal& journal) {
  const std::vector<std::string*> earlier = timestamps_of(seen);
  std::string latest = *earlier[std::min(journal.header.after->records, earlier.size() - 1)];
  for (std::string* timestamp : timestamps_of(journal)) keep_after(latest, *timestamp);
}

void sort_by_start(std::vector<Journal>& journals) {
  std::ranges::stable_sort(journals, {}, [](const Journal& journal) -> const std::string& {
    return journal.header.started;
  });
}

}  // namespace

void keep_after(std::string& latest, std::string& timestamp) {
  if (timestamp.empty()) return;
  if (timestamp <= latest) timestamp = a_microsecond_after(latest);
  latest = timestamp;
}

void order_journals(std::vector<Journal>& journals) {
  sort_by_start(journals);
  infer_predecessors(journals);
  std::map<std::string_view, Journal*> by_name;
  for (Journal& journal : journals) by_name[journal.name] = &journal;
  const auto predecessor = [&](const Journal& journal) -> Journal* {
    const auto& after = journal.header.after;
    const auto found = after ? by_name.find(after->journal) : by_name.end();
    return found == by_name.end() ? nullptr : found->second;
  };
  // Each is visited once, which also ends a circle in damaged files.
  std::set<const Journal*> visited;
  for (Journal& journal : journals) {
    std::vector<Journal*> chain;
    for (Journal* link = &journal; link != nullptr && visited.insert(link).second;
         link = predecessor(*link)) {
      chain.push_back(link);
    }
    for (; !chain.empty(); chain.pop_back()) {
      if (Journal* seen = predecessor(*chain.back())) move_behind(*seen, *chain.back());
    }
  }
  sort_by_start(journals);
}

std::optional<JournalPosition> last_position(std::vector<Journal>& journals) {
  std::optional<JournalPosition> position;
  std::string latest;
  for (Journal& journal : journals) {
    const std::vector<std::string*> timestamps = timestamps_of(journal);
    if (*timestamps.back() < latest) continue;
    latest = *timestamps.back();
    position = JournalPosition{journal.name, timestamps.size() - 1};
  }
  return position;
}

}  // namespace warptune
