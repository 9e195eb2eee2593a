#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cache/journal_file.hpp"
#include "cache/layout.hpp"
#include "cache/result.hpp"
#include "cache/run_identity.hpp"

namespace warptune {

/// The name and size of each journal. Journals only grow, so this tells any change.
using Coverage = std::map<std::string, std::uint64_t>;

Coverage coverage_from(const Json& json);

struct JournalPosition {
  /// The file's name.
  std::string journal;
  /// How many of its records there were.
  std::size_t records = 0;
};

struct JournalHeader {
  RunIdentity run_identity;
  /// Each parameter's name with the list of its values, in the space's order.
  Settings parameters;
  Settings default_config;
  std::string started;
  /// For a journal that was made from copied files: the journals that those were derived from.
  /// Where they are all present, this one is passed over.
  Coverage stands_for{};
  /// The name and the expression of each, so that the results file can be derived without the
  /// space.
  Settings metrics{};
  /// The last record that the run knew of when it started. See record_order.hpp.
  std::optional<JournalPosition> after{};
};

RunIdentity run_identity_of(const Instance& instance, const Fingerprint& conditions);

/// For a run that starts now.
JournalHeader journal_header(const Instance& instance, const Fingerprint& conditions,
                             std::optional<JournalPosition> after = {});

/// What one run recorded.
struct Journal {
  JournalHeader header;
  std::vector<Result> results;
  std::vector<Finals> finals;
  /// When the run declared all earlier results void.
  std::vector<std::string> restarts;
  /// Of its file.
  std::string name{};
};

/// Keeps every whole record. Nothing where there is no whole header. `file` is for messages.
/// Throws NewerFormat.
std::optional<Journal> parse_journal(std::string_view text, const fs::path& file,
                                     std::vector<std::string>& damage);
std::string journal_text(const Journal& journal);

Coverage journals_in(const EntryFolder& folder);

struct History {
  /// Oldest first.
  std::vector<Journal> journals;
  Coverage coverage;
  /// One line for each journal with records that could not be read. A last record that a kill
  /// cut short is not damage: it was never reported as stored.
  std::vector<std::string> damage;
  /// The latest of all records.
  std::optional<JournalPosition> last{};
};

/// Keeps every whole record. Throws NewerFormat.
History read_history(const EntryFolder& folder);

/// One run's journal in an entry's folder.
class JournalWriter : public JournalFile {
 public:
  JournalWriter(const EntryFolder& folder, const JournalHeader& header);

  void append(const Result& result);
  void append(const Finals& finals);
  void append_restart(const std::string& timestamp);
};

}  // namespace warptune
