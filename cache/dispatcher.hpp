#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/checks.hpp"
#include "cache/decision_tree.hpp"
#include "cache/layout.hpp"
#include "cache/run_identity.hpp"
#include "core/support/files.hpp"

namespace warptune {

/// Speeds as shares of the best that was found at each shape.
struct Shares {
  double mean = 0;
  double fifth_percentile = 0;
};

struct Assessment {
  Shares shares;
  std::size_t shapes = 0;
  /// Whether those shapes were kept out of the fit. Listed ones are not.
  bool held_out = false;
  /// The same for other numbers of variants, in rising order.
  std::vector<std::pair<std::size_t, Shares>> fewer;
};

/// A few configurations, and the choice among them for each shape of a region.
struct Dispatcher {
  struct Variant {
    Settings config;
    /// The digests of its compile requests.
    std::vector<std::string> binaries{};
    Checks checks{};
    /// The share of the region that it serves, and at how many shapes it was verified.
    double serves = 0;
    std::size_t verified_shapes = 0;
  };

  /// Its problem is empty.
  RunIdentity run_identity;
  std::string timestamp;
  /// A digest of what the run was asked for. While that stays the same, nothing is tuned again.
  std::string plan;
  Region region;
  /// Those on the problem under which it was verified, and one for the limit of memory where the
  /// ranges go beyond it.
  std::vector<std::string> constraints;
  std::vector<Variant> variants;
  DecisionTree tree;
  Assessment assessment;
  /// Where it was read or written.
  fs::path file;
};

/// The product of the values of the dimensions that have a range, or else of all that are numbers.
double size_of_shape(const Region& region, std::span<const Value> shape);

/// What was measured at one shape, for reports. Launchers never read it.
struct MapPoint {
  Shape shape;
  std::size_t variant = 0;
  double time_ms = 0;
  /// Of the best that was found there.
  double share = 0;
};

/// Newest first. Adds a line to `damage` for each file that it cannot read. Throws NewerFormat.
std::vector<Dispatcher> load_dispatchers(const DispatchFolder& folder,
                                         std::vector<std::string>& damage);
/// `file` is for messages. Throws NewerFormat, and other exceptions for damage.
Dispatcher parse_dispatcher(std::string_view text, const fs::path& file);
/// Empty where the file is missing or damaged.
std::vector<MapPoint> load_map(const Dispatcher& dispatcher);

/// The binaries must be in the folder already. Sets the dispatcher's `file`.
void store_dispatcher(const DispatchFolder& folder, Dispatcher& dispatcher,
                      const std::vector<MapPoint>& map);
/// Removes each dispatcher whose region a newer one covers, and the binaries that none needs.
void remove_superseded(const DispatchFolder& folder);

void to_json(Json& json, const Assessment& assessment);

}  // namespace warptune
