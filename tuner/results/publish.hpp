#pragma once

#include <functional>

#include "cache/entry.hpp"

namespace warptune {

/// The packed binary with this digest, as it was compiled under the entry's conditions.
using FindBinary = std::function<std::optional<std::string>(const Entry&, const std::string&)>;
/// Makes the folder's derived files again from all its journals: the entry, the Kernel Tuner
/// results file and the winner's binary.
void publish(const EntryFolder& folder, const FindBinary& find_binary);

}  // namespace warptune
