#pragma once

#include <string>

#include "core/support/clock.hpp"
#include "core/support/files.hpp"
#include "core/support/json.hpp"

namespace warptune {

/// A file of JSON lines that this run alone appends to. It is created with its first record.
///
/// Many tuners may share a cache, on a file system whose locks do not work, and any may be killed.
/// Updating one shared file would then lose results or leave half a file. Here a kill can cut only
/// the last line. All other files are derived from the journals and replaced by rename, and a
/// reader that finds them out of date derives them again.
class JournalFile {
 public:
  /// `started` is the run's timestamp, and `header` its first record.
  JournalFile(fs::path folder, std::string started, const Json& header);

  /// Writes the header, which otherwise waits for the first record.
  void begin();
  /// On return the record survives a kill. It reaches the disk with the first record a second or
  /// more after the last flush, or with flush().
  void append(const Json& record);
  /// Also brings the journal back if it was deleted meanwhile, as by `cache prune`.
  void flush();

 private:
  void create(std::string_view opening);

  fs::path folder_;
  std::string started_;
  std::string header_;
  fs::path path_;
  FileDescriptor file_;
  Stopwatch since_flush_;
};

inline constexpr std::string_view journal_extension = ".jsonl";

/// Names sort by the time at which their runs started, as their own clocks had it.
std::string journal_name(const std::string& started, std::string_view token);

}  // namespace warptune
