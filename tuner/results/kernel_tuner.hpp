#pragma once

#include "cache/journal.hpp"
#include "tuner/results/json_text.hpp"
#include "tuner/results/result_set.hpp"

namespace warptune {

/// A cache file of any Kernel Tuner version: finished, left open, or cut within an entry.
/// `members` are the file's own.
ResultSet read_kernel_tuner(const JsonText& text, const JsonParts& members);

/// A cache file that Kernel Tuner replays and resumes. `journals` are those it was derived from.
std::string write_kernel_tuner(const ResultSet& set, const Coverage& journals = {});

}  // namespace warptune
