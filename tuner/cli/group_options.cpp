#include "tuner/cli/group_options.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include "core/support/text.hpp"
#include "tuner/cluster/groups.hpp"

namespace warptune::cli {

void GroupOptions::declare(OptionTable& options) {
  options.add_flag("--mpi", mpi_, "Share each search among the ranks of mpirun or srun");
  options.add("--shard", shard_, "I/N",
              "Try only this part of each space, as job I of an array of N");
}

std::unique_ptr<DeviceGroup> GroupOptions::make_group(std::string& device) const {
  if (device != "all")
    return mpi_ ? make_rank_group(contains(device, ":")) : std::make_unique<DeviceGroup>();
  if (mpi_)
    throw InputError(
        "a rank uses one device, so --mpi takes no --device all. Start one rank for each device.");
  device.clear();
  return make_machine_group();
}

void GroupOptions::refuse_to_share(const Space& space) const {
  if (!mpi_ && shard_.empty()) return;
  throw InputError(
      fmt::format("'{}' gets a dispatcher, which one process makes on one device. Leave out {}.",
                  space.name, mpi_ ? "--mpi" : "--shard"));
}

void GroupOptions::apply(TuningOptions& options, bool strategy_was_given) const {
  if (shard_.empty()) return;
  options.shard = parse_shard(shard_);
  if (options.retune) {
    throw InputError(
        "a shard with --retune would void the results of the shards before it. Run 'tune --retune "
        "--budget 1' once, and then the shards without --retune.");
  }
  for (const char* unguided : {"exhaustive", "random", "brute_force", "random_sample"}) {
    if (options.strategy == unguided) return;
  }
  if (strategy_was_given && options.strategy != "auto") {
    throw InputError(
        fmt::format("a shard cannot learn from the others, so it takes --strategy random or "
                    "exhaustive. To spread '{}' over devices, use --mpi.",
                    options.strategy));
  }
  options.strategy = "random";
}

}  // namespace warptune::cli
