#pragma once

#include "core/program/translate.hpp"

namespace warptune {

/// A build's options, divided into those that become source text and those for the compiler.
struct SourceOptions {
  /// The user's own headers, by their index among the sources. The compiler would look for them in
  /// the working directory, and an edit would go unnoticed.
  std::vector<std::size_t> pre_includes;
  /// Those that the compiler cannot take as options.
  Macros macros;
  std::vector<std::string> remaining;
};

SourceOptions split_source_options(const BuildSettings& build, const SourceSet& sources,
                                   const DeviceInfo& device);

}  // namespace warptune
