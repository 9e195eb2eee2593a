#pragma once

#include <map>
#include <string>
#include <vector>

#include "cache/journal.hpp"

// Derived files that were copied without their journals count only until a journal stands beside
// them. So before one does, what they say is put into a synthesised journal.
namespace warptune {

/// Each journal's text by its name. The same files always give the same journals. None for a
/// folder that has journals. Throws NewerFormat.
std::map<std::string, std::string> synthesise_journals(const EntryFolder& folder,
                                                       std::vector<std::string>& damage);

/// The history of a folder that is about to gain a journal. Writes the journals that it lacks.
History read_history_to_extend(const EntryFolder& folder);

}  // namespace warptune
