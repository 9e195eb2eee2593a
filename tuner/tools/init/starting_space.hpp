#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace warptune::init {

struct InitRequest {
  std::filesystem::path source;
  /// May be empty where there is one kernel.
  std::string function;
  std::vector<std::filesystem::path> include_dirs;
  /// Where the space is to stand. It is not written.
  std::filesystem::path space;
  /// As NAME or NAME=VALUE.
  std::vector<std::string> macros{};
};

struct StartingSpace {
  std::string function;
  std::string yaml;
  /// Such as "nvcc 13.0.88 for sm_90". Unset where the default did not compile, or no compiler is
  /// installed.
  std::optional<std::string> compiled_by;
  /// What the user must do before it can be tuned, beyond checking its guesses.
  std::vector<std::string> warnings;
};

/// A commented space for a kernel. Throws InputError.
StartingSpace write_starting_space(const InitRequest& request);

}  // namespace warptune::init
