#pragma once

#include <filesystem>

#include "core/space/yaml.hpp"

// T1, the input format of Kernel Tuner and KTT. A T1 file is turned into the tree of the YAML
// space that means the same, so that one loader checks both and a mistake points into the file.
namespace warptune {

/// Throws InputError for the snake_case drafts that preceded T1.
bool is_t1(const YamlNode& root);

struct T1Conversion {
  YamlNode space;
  /// One for each field that has no effect, or not the one that it has in the other tuners.
  std::vector<std::string> notes;
};

enum class T1Parts { all, search_space };

/// `path` is the T1 file's. Paths in the result start at `home`. Throws InputError.
T1Conversion convert_t1(const YamlNode& root, const std::filesystem::path& path,
                        const std::filesystem::path& home, T1Parts parts);

}  // namespace warptune
