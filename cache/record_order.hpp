#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/journal.hpp"

// Records are put in order by their timestamps, but a clock may be ahead, or be set back. So a
// timestamp is read as no earlier than that of anything which its run had already seen, as with a
// Lamport clock. The files keep the times that the clocks gave.
namespace warptune {

/// Moves `timestamp` to just after `latest` unless it is later already, and makes it the latest.
/// An empty one stays empty.
void keep_after(std::string& latest, std::string& timestamp);

/// Moves each journal's timestamps past what its run had seen, and sorts the oldest first.
void order_journals(std::vector<Journal>& journals);

/// The last of all records in journals that are in order. Nothing where there is no journal.
std::optional<JournalPosition> last_position(std::vector<Journal>& journals);

}  // namespace warptune
