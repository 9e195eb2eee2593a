#pragma once

// A raw file has no header, so any file would pass for one. These tell when it plainly is none.

#include <optional>
#include <string>

#include "core/space/argument_spec.hpp"

namespace warptune {

/// What the file holds, such as "text", where that cannot be meant as raw values of this type.
std::optional<std::string> other_format_of(const DataFile& file, ScalarType type);

/// The same as a warning, for a buffer of bytes, in which a kernel may well read any format.
std::optional<std::string> doubt_about_bytes(const DataFile& file, ScalarType type);

}  // namespace warptune
