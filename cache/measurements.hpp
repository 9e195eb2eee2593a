#pragma once

#include <map>
#include <string>
#include <vector>

#include "cache/journal.hpp"

namespace warptune {

/// What one problem's journals say of the configurations other than its winner.
struct Measurements {
  Measurements() = default;
  /// `conditions` are those under which times count. Failures count under any.
  Measurements(const History& history, const Fingerprint& conditions);

  /// The best first.
  std::vector<Settings> valid;
  /// By key, those that failed and have not been valid since.
  std::map<std::string, Status> failed;
  /// A configuration was valid at first and proved wrong later, as a finalist can. Then one that
  /// was never a finalist may be wrong in the same way.
  bool has_overturned_result = false;
};

/// Whether a failure shows that the kernel computes wrongly, and so casts doubt on other sizes.
bool is_wrong(Status status);

/// The sorted digests of the keys of the configurations that were wrong, and not valid since.
std::vector<std::string> wrong_configurations(const History& history);
/// The same from the files. Quick where no record is of a wrong configuration.
std::vector<std::string> read_wrong_configurations(const EntryFolder& folder);

}  // namespace warptune
