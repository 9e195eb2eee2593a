#pragma once

#include <set>
#include <string>

// Names from a space or a result file, as they can stand in a header of the user's program.
namespace warptune {

/// No keyword and no macro of the standard library. Distinct from those in `taken`, to which it is
/// added.
std::string cpp_identifier(std::string name, std::set<std::string>& taken);

/// `code`, between directives that hide any macros of these names from it, and then restore them.
/// A program that defines BLOCK_SIZE for its kernel can then include a member of that name.
std::string shielded_from_macros(const std::string& code, const std::set<std::string>& identifiers);

}  // namespace warptune
