#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/device/compiler.hpp"
#include "core/program/replace.hpp"

namespace warptune {

using Macros = std::vector<std::pair<std::string, std::string>>;

/// The sources with `macros` defined after their leading system includes, and hidden from later
/// ones: a macro named BLOCK_THREADS breaks CUB's headers. `pre_includes` are indices of files.
CompileRequest assemble(const SourceSet& sources, const Macros& macros, Backend backend,
                        std::vector<Replacement> replacements = {},
                        const std::vector<std::size_t>& pre_includes = {});

/// Adds the replacements that keep every line's number what it is in the user's own build.
void restore_line_numbers(const SourceSet& sources, std::vector<Replacement>& replacements);

}  // namespace warptune
