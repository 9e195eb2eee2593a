#pragma once

#include <span>

#include "tuner/results/json_text.hpp"
#include "tuner/results/result_set.hpp"

// The formats that keep a kernel's best few results for several devices and problems.
namespace warptune {

/// Kernel Launcher's wisdom: one set for each device and problem size. `header` is its first line.
std::vector<ResultSet> read_wisdom(const JsonText& text, const JsonParts& header);

/// What Kernel Tuner's store_results() writes. `members` are the file's own.
std::vector<ResultSet> read_stored_results(const JsonText& text, const JsonParts& members);

/// The best five of each set. Throws InputError unless they are of one kernel.
std::string write_wisdom(std::span<const ResultSet> sets);

/// The name under which Kernel Launcher looks for the set's wisdom.
std::string wisdom_file_name(const ResultSet& set);

}  // namespace warptune
