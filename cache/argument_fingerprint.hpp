#pragma once

// The arguments' parts of a fingerprint. Stored results are found by them, so what a space could
// say in an earlier release must be spelled as it was then: a new key adds text only where it is
// used.

#include <string>

#include "core/space/space.hpp"

namespace warptune {

/// "(float32*, int32)": what an application passes.
std::string spell_signature(const Space& space);
/// Of the values and the contents with which candidates are timed.
std::string digest_arguments(const Space& space);
std::string digest_verification(const Space& space);

std::string spell(const std::vector<Expression>& expressions);
std::string spell(const std::optional<Expression>& expression);

}  // namespace warptune
