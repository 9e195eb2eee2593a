#include "tuner/search/shard.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include "core/support/hash.hpp"
#include "core/support/text.hpp"
#include "tuner/base/interrupt.hpp"

namespace warptune {
namespace {

constexpr std::uint64_t most_shards = 100'000;

class ShardStrategy final : public Strategy {
 public:
  ShardStrategy(std::unique_ptr<Strategy> whole, const Shard& shard, const Instance& instance)
      : whole_(std::move(whole)), shard_(shard), instance_(instance) {}

  std::optional<Point> ask() override {
    for (;; throw_if_interrupted()) {
      auto point = whole_->ask();
      if (!point || shard_.holds(instance_.config_at(*point))) return point;
    }
  }

  /// An estimate.
  [[nodiscard]] std::optional<std::uint64_t> size() const override {
    const auto all = whole_->size();
    return all ? std::optional(*all / shard_.count + 1) : std::nullopt;
  }

 private:
  std::unique_ptr<Strategy> whole_;
  Shard shard_;
  const Instance& instance_;
};

std::optional<std::uint64_t> shard_number(std::string_view text) {
  const auto number = parse_number(trim(text));
  if (!number || !number->is_integer() || number->integer() < 0 || number->integer() > most_shards)
    return std::nullopt;
  return static_cast<std::uint64_t>(number->integer());
}

}  // namespace

bool Shard::holds(const Settings& config) const {
  return std::stoull(digest(config.key()), nullptr, 16) % count == index;
}

Shard parse_shard(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  const auto index = shard_number(parts.front());
  const std::uint64_t count = shard_number(parts.back()).value_or(0);
  if (parts.size() != 2 || !index || count == 0 || *index > count) {
    throw InputError(
        fmt::format("'{}' is no shard. Give this job's number and the number of jobs, "
                    "which is {} at most, such as 3/16.",
                    text, most_shards));
  }
  return {*index % count, count};
}

std::unique_ptr<Strategy> within_shard(std::unique_ptr<Strategy> strategy, const Shard& shard,
                                       const Instance& instance) {
  if (shard.count == 1) return strategy;
  return std::make_unique<ShardStrategy>(std::move(strategy), shard, instance);
}

}  // namespace warptune
