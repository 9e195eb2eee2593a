#include "tests/simulated/driver/timeline.hpp"

#include <algorithm>

namespace warptune::simulated {

OperationPtr Timeline::issue(Work work, std::vector<OperationPtr> after) {
  std::erase(after, nullptr);
  auto operation = std::make_shared<Operation>(Operation{std::move(work), std::move(after), now});
  if (!try_to_start(*operation)) pending_.push_back(operation);
  return operation;
}

// An operation follows only earlier ones, so one pass in order is enough.
void Timeline::schedule() {
  for (auto next = pending_.begin(); next != pending_.end();) {
    next = try_to_start(**next) ? pending_.erase(next) : std::next(next);
  }
}

bool Timeline::try_to_start(Operation& operation) const {
  double start = operation.issued;
  for (const OperationPtr& earlier : operation.after) {
    if (!earlier->end) return false;
    start = std::max(start, *earlier->end);
  }
  const Work& work = operation.work;
  if (work.may_start) {
    if (!work.may_start()) return false;
    start = std::max(start, now);
  }
  operation.end = start + work.fixed_us + work.kernel_us * (1 + drift * start / 1e6);
  if (work.effect) work.effect(*operation.end);
  operation.after.clear();  // Or the last operation would keep all earlier ones in memory.
  return true;
}

}  // namespace warptune::simulated
