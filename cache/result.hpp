#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cache/checks.hpp"
#include "core/device/binary.hpp"
#include "core/space/settings.hpp"

namespace warptune {

enum class Status : std::uint8_t {
  ok,
  compile_error,
  launch_error,
  wrong_result,
  out_of_bounds,
  crashed,
  timeout,
  /// Dropped before compiling. It was never tried, so it counts nowhere above.
  unfit,
};

inline constexpr std::array tried_statuses{
    Status::ok,           Status::compile_error, Status::launch_error,
    Status::wrong_result, Status::out_of_bounds, Status::crashed,
    Status::timeout};

std::string name_of(Status status);
std::optional<Status> status_named(std::string_view name);

/// The limit that a candidate outlasted.
struct Overrun {
  bool while_compiling = false;
  double limit_seconds = 0;
};

/// Whose fault a failure is. cache/blame.hpp decides it.
enum class Blame : std::uint8_t {
  kernel,
  /// The machine, the environment or the moment. Later runs try again, and a winner stays.
  surroundings,
  /// It may be either. Later runs try again, and until then the candidate does not win.
  unknown,
};

/// What may have made a time too long.
enum class Disturbance : std::uint8_t { none, power_limit, slowdown, suspended, no_gate };

/// What became of one configuration.
struct Result {
  Settings config;
  Status status = Status::ok;
  /// The median of the samples. Both are set for Status::ok alone.
  double time_ms = 0;
  std::vector<double> samples_ms;
  /// The device's power while it ran, where the space asks for it.
  std::optional<double> watts;
  /// Set where the objective is not the time: its value, or for one to maximise its inverse.
  std::optional<double> objective_cost;
  /// Equal for candidates with the same code, launch and arguments, which share one timing.
  std::string work;
  /// The cause of a failure; for a compile error, the log.
  std::string message;
  std::optional<Overrun> overrun;
  Blame blame = Blame::kernel;
  Disturbance disturbance = Disturbance::none;
  /// Known from a copy that lacked its journal, so it is measured again and not reused.
  bool copied = false;
  /// Of the kernel, or of a driver's first.
  Resources resources;
  /// Of each of a driver's kernels, by name.
  std::map<std::string, Resources> kernel_resources;
  /// The digest of each kernel's compile request.
  std::vector<std::string> binaries;
  // Wall times.
  double compile_ms = 0;
  double verify_ms = 0;
  double sampling_ms = 0;
  std::string timestamp;

  [[nodiscard]] bool ok() const { return status == Status::ok; }
  /// Whether it is a failure that keeps the candidate from being the winner.
  [[nodiscard]] bool condemns() const { return !ok() && blame != Blame::surroundings; }
  /// What candidates are ranked by. Above 0, and lower is better.
  [[nodiscard]] double cost() const { return objective_cost.value_or(time_ms); }
};

Result failed(Settings config, Status status, std::string message);

struct Finalist {
  Settings config;
  double time_ms = 0;
  /// Half the distance between the quartiles, over the median.
  double spread = 0;
  /// Too close to the winner to tell apart.
  bool tied = false;
  std::vector<double> samples_ms;
  // As in Result.
  std::optional<double> watts{};
  std::optional<double> objective_cost{};
  Disturbance disturbance = Disturbance::none;
  Checks checks{};

  [[nodiscard]] double cost() const { return objective_cost.value_or(time_ms); }
};

/// For a result that has been in no finals.
Finalist as_finalist(const Result& result);

/// The outcome of timing the best candidates again, interleaved.
struct Finals {
  /// The winner, then the others by cost. Never empty.
  std::vector<Finalist> ranking;
  /// The key of the winner that was stored when the run began.
  std::string incumbent;
  /// A digest of the default and of the valid candidates from which the finalists were chosen.
  /// While it stays the same, there is no call for new finals.
  /// It is stored as "field".
  std::string candidates;
  std::string timestamp;
  /// The keys of the candidates that lost although their time is as low as the winner's.
  std::vector<std::string> overtaken{};

  [[nodiscard]] const Finalist* find(const std::string& key) const;
};

void to_json(Json& json, const Result& result);
void from_json(const Json& json, Result& result);
void to_json(Json& json, const Finalist& finalist);
void from_json(const Json& json, Finalist& finalist);
void to_json(Json& json, const Finals& finals);
void from_json(const Json& json, Finals& finals);

}  // namespace warptune
