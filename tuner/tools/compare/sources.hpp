#pragma once

#include <memory>

#include "cache/dispatcher.hpp"
#include "tuner/results/result_set.hpp"

// From what people name on a command line to the results behind it.
namespace warptune {

/// The results that one argument gives for one device: at most one set a space and problem.
struct DeviceResults {
  std::string argument;
  /// The driver's name for the device, or else the file's.
  std::string name;
  /// The cache, and the device's folder in it. Both are empty for results from a file.
  fs::path cache;
  std::string identity;
  std::vector<ResultSet> sets;
  /// Newest first, and for each space of one version of its kernel.
  std::vector<Dispatcher> dispatchers{};
};

/// Whatever is left empty admits everything.
struct ResultFilter {
  std::string space_name;
  /// Where the space was named by its file. Results for its present source are then preferred.
  std::shared_ptr<const Space> space;
  /// Applies to an argument that holds several devices.
  std::string device;
  /// A name may have several values.
  Settings problem;
};

struct ResultSource {
  std::string argument;
  std::vector<DeviceResults> devices;
  std::vector<std::string> warnings;
};

/// Each argument is a result file, a folder of such files, a cache or any folder within one, or a
/// device of `cache`. A device of this machine that has no results gives no sets. Throws
/// InputError for an argument that is none of these.
std::vector<ResultSource> read_sources(const std::vector<std::string>& arguments,
                                       const fs::path& cache, const ResultFilter& filter);

/// The device among `devices` that `name` stands for: an identity, a selector such as cuda:0, a
/// model's name or a part of one. Nothing where none fits. Throws InputError where several do.
std::optional<std::size_t> position_of_device(const std::vector<DeviceResults>& devices,
                                              const std::string& name);

/// "NVIDIA H100 (cuda-...), ...", for messages.
std::string list_of(const std::vector<DeviceResults>& devices);

}  // namespace warptune
