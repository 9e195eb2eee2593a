#pragma once

#include "core/recording/manifest.hpp"
#include "tuner/tools/record/reproduction.hpp"
#include "tuner/tools/record/source_copy.hpp"

namespace warptune::recorded {

struct WrittenSpace {
  fs::path file;
  /// The kernel, with its template arguments.
  std::string kernel;
  std::size_t problems = 0;
  Match replay = Match::not_tried;
};

struct WrittenSpaces {
  /// The one whose launches took the most time first.
  std::vector<WrittenSpace> spaces;
  std::vector<std::string> warnings;
  /// Why a launch has no space, or one that it does not pass.
  std::vector<std::string> errors;
};

/// Copies the source into the recording, and writes the spaces beside that. Throws InputError for a
/// damaged recording.
WrittenSpaces write_spaces(const fs::path& recording, const SourceRequest& source);

}  // namespace warptune::recorded
