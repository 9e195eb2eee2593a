#pragma once

// What listing, checking and merging do with the folder of a kernel's dispatchers.

#include "tuner/tools/upkeep/inventory.hpp"
#include "tuner/tools/upkeep/merge.hpp"

namespace warptune {

void describe_dispatch_folder(const DispatchFolder& folder, Holding& holding);

/// Takes each journal that is new or longer, and each dispatcher that is newer. Throws NewerFormat.
void merge_dispatch_folder(const DispatchFolder& source, const DispatchFolder& target,
                           MergeOutcome& outcome);

}  // namespace warptune
