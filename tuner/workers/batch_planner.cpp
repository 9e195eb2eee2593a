#include "tuner/workers/batch_planner.hpp"

#include <algorithm>

#include "core/source/system_headers.hpp"
#include "core/support/hash.hpp"

namespace warptune {

std::string BatchPlanner::family_of(const CompileRequest& request, const std::string& kernel) {
  if (request.compiler != CudaCompiler::nvcc || kernel.empty()) return {};
  Digester family;
  family.add(kernel).add(std::to_string(request.max_registers));
  for (const std::string& option : request.options) family.add(option);
  // A batch reads each system header once, so all its members must show that the same macros.
  family.add(directives_before_system_headers(request.source, request.headers));
  return family.finish();
}

void BatchPlanner::note_single(const std::string& family, Control compiled, double share_of_limit) {
  if (family.empty()) return;
  // In a larger batch the headers' share of the time is small, and the first result comes late.
  constexpr double largest = 32;
  // Where the file's own code takes the time, a batch takes as long as its members would singly.
  const auto most = static_cast<std::size_t>(std::clamp(0.5 / share_of_limit, 1.0, largest));
  families_.try_emplace(family, Family{std::move(compiled), most});
}

void BatchPlanner::note_batch(const std::string& family, std::size_t size, BatchOutcome outcome) {
  std::size_t& most = families_.at(family).most_requests;
  if (outcome == BatchOutcome::refused) most = 1;
  if (outcome == BatchOutcome::too_large) most = std::clamp<std::size_t>(size / 2, 1, most);
}

std::size_t BatchPlanner::batch_size(const std::string& family, std::size_t unfinished,
                                     std::size_t workers) const {
  const auto known = families_.find(family);
  if (known == families_.end()) return 1;
  return std::min(known->second.most_requests, (unfinished + workers - 1) / workers);
}

}  // namespace warptune
