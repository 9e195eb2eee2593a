#pragma once

#include "tuner/results/json_text.hpp"
#include "tuner/results/result_set.hpp"

namespace warptune {

/// T4 names no kernel, device or problem, unless warptune wrote it. `members` are the file's own.
ResultSet read_t4(const JsonText& text, const JsonParts& members);

std::string write_t4(const ResultSet& set);

}  // namespace warptune
