#pragma once

#include <filesystem>

#include "tuner/results/result_set.hpp"

namespace warptune {

/// Reads a Kernel Tuner cache, T4, wisdom or a cache's entry.json, plain or gzipped. The contents
/// tell which. Gives one set, or for wisdom one or more. Throws InputError.
std::vector<ResultSet> read_result_file(const std::filesystem::path& path);

/// The same for a file's contents. `name` is for messages.
std::vector<ResultSet> parse_result_file(const std::string& name, std::string bytes);

}  // namespace warptune
