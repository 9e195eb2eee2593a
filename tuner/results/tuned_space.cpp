#include "tuner/results/tuned_space.hpp"

#include <fmt/core.h>

#include "core/support/files.hpp"

namespace warptune {

std::shared_ptr<const Space> tuned_space(const RunIdentity& run, std::shared_ptr<const Space> space,
                                         const std::string& what) {
  if (!space && !is_file(run.space_file))
    throw InputError(fmt::format("the space is no longer at {}. Name its file.", run.space_file));
  if (!space) space = load_space(run.space_file);
  const std::string changes = describe_changes(run.kernel, kernel_fingerprint(*space));
  if (!changes.empty())
    throw InputError(fmt::format("{} is stale: {}. Tune again.", what, changes));
  return space;
}

}  // namespace warptune
