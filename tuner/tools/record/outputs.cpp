#include "tuner/tools/record/outputs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/recording/data.hpp"
#include "core/support/lists.hpp"

namespace warptune::recorded {
namespace {

constexpr std::size_t most_groups = 16;
// fmax() ignores the usual poison, and atomicMax() or atomicMin() one of the others.
constexpr std::array poisons{Poison::usual, Poison::high, Poison::low};

/// For each element, whether the kernel writes it.
using WriteMask = std::vector<bool>;

/// An output of the replay without poison. A sum of floats by atomics differs from run to run, so
/// another replay need only come as near as a sum that cancels must.
class RightOutput {
 public:
  RightOutput(std::string_view bytes, ScalarType type) : bytes_(bytes), type_(part_of(type)) {}

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  /// `got` is whole elements, which start at `offset`.
  bool agrees(std::string_view got, std::size_t offset = 0) {
    if (got == bytes_.substr(offset, got.size())) return true;
    if (!is_floating(type_)) return false;
    const std::size_t size = size_of(type_);
    for (std::size_t at = 0; at < got.size(); at += size) {
      if (got.substr(at, size) == bytes_.substr(offset + at, size)) continue;
      const double wanted = number_at(bytes_, offset + at);
      const double bound = default_rtol(type_) * (std::abs(wanted) + root_mean_square());
      if (!std::isfinite(wanted) || !std::islessequal(std::abs(number_at(got, at) - wanted), bound))
        return false;
    }
    return true;
  }

 private:
  [[nodiscard]] double number_at(std::string_view bytes, std::size_t at) const {
    return decode(&bytes[at], type_).real();
  }

  double root_mean_square() {
    if (root_mean_square_) return *root_mean_square_;
    double sum = 0;
    double count = 0;
    for (std::size_t at = 0; at < bytes_.size(); at += size_of(type_)) {
      const double number = number_at(bytes_, at);
      if (!std::isfinite(number)) continue;
      sum += number * number;
      ++count;
    }
    return root_mean_square_.emplace(std::sqrt(sum / count));
  }

  std::string_view bytes_;
  ScalarType type_;
  /// Only an output that differs needs it.
  std::optional<double> root_mean_square_;
};

class OutputFinder {
 public:
  OutputFinder(const Plan& plan, const Replayed& baseline, const Replay& replay, fs::path recording)
      : plan_(plan),
        baseline_(baseline),
        replay_(replay),
        recording_(std::move(recording)),
        found_(plan) {}

  Plan find() {
    std::vector<std::string> groups;
    for (const bool changed : {true, false}) {
      for (const Segment& segment : plan_.segments) {
        const bool is_asked =
            changed ? segment.is_output() : segment.may_be_written && !segment.has_pointers;
        if (is_asked) add_once(groups, segment.group);
      }
    }
    if (groups.size() > most_groups) {
      found_.notes.push_back(fmt::format("only {} of its {} buffers were tried for being outputs",
                                         most_groups, groups.size()));
      groups.resize(most_groups);
    }
    for (const std::string& group : groups) {
      for (const auto& [name, mask] : try_poisons(group)) apply(name, mask);
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::string before(const Segment& segment) const {
    return read_data(recording_, segment.memory->before, segment.begin, segment.bytes());
  }

  /// Empty unless the kernel reads nothing of the group.
  std::map<std::string, WriteMask> try_poisons(const std::string& group) {
    std::map<std::string, WriteMask> masks;
    for (const Poison poison : poisons) {
      Plan poisoned = plan_;
      for (Segment& segment : poisoned.segments) {
        if (segment.group != group) continue;
        segment.poison = poison;
        segment.role = Segment::Role::updated;
      }
      const Replayed replayed = replay_(poisoned);
      if (!replayed.result.ok() && !replayed.result.condemns()) {
        found_.notes.push_back(
            fmt::format("'{}' could not be replayed with poison in it, so an element that a "
                        "candidate fails to write there may go unseen: {}",
                        group, replayed.result.message));
      }
      if (!replayed.result.ok()) return {};
      bool writes = false;
      for (const Segment& segment : poisoned.segments) {
        if (!segment.is_output()) continue;
        const std::string& output = replayed.outputs.at(segment.name);
        if (segment.poison) {
          if (!note_writes(segment, output, masks[segment.name])) return {};
          writes |= std::ranges::count(masks[segment.name], true) > 0;
        } else if (!RightOutput(baseline_.outputs.at(segment.name), segment.type).agrees(output)) {
          return {};
        }
      }
      if (!writes && poison != Poison::usual) return {};
    }
    return masks;
  }

  /// Whether each element is either right, or untouched and was so without the poison too.
  bool note_writes(const Segment& segment, std::string_view output, WriteMask& mask) const {
    const std::size_t size = size_of(segment.type);
    const std::string first = before(segment);
    const auto known = baseline_.outputs.find(segment.name);
    RightOutput right(known != baseline_.outputs.end() ? known->second : first, segment.type);
    const std::string poison(size, static_cast<char>(poison_byte(segment.type, *segment.poison)));
    mask.resize(output.size() / size);
    for (std::size_t i = 0; i < mask.size(); ++i) {
      const std::string_view got = output.substr(i * size, size);
      const std::string_view wanted = right.bytes().substr(i * size, size);
      if (got != poison) {
        if (!right.agrees(got, i * size)) return false;
        mask[i] = true;
      } else if (got != wanted && (mask[i] || first.compare(i * size, size, wanted) != 0)) {
        return false;
      }
    }
    return true;
  }

  void apply(const std::string& name, const WriteMask& mask) {
    const auto written = static_cast<std::uint64_t>(std::count(mask.begin(), mask.end(), true));
    if (written == 0) return;
    const auto place = std::ranges::find(found_.segments, name, &Segment::name);
    const std::size_t size = size_of(place->type);
    const auto first = std::find(mask.begin(), mask.end(), true);
    const bool is_stretch =
        std::find(first, mask.end(), false) - first == static_cast<std::ptrdiff_t>(written);
    const bool is_variable =
        std::ranges::count(plan_.arguments, place->memory, &Argument::contents) > 0;
    if (written < mask.size() && (!is_stretch || is_variable || place->has_pointers))
      return poison_written_elements(*place, mask);

    const std::uint64_t begin = place->begin + (first - mask.begin()) * size;
    const std::uint64_t end = begin + written * size;
    const auto input = [&](const char* suffix, std::uint64_t from, std::uint64_t to) {
      return Segment{
          found_.free_name(name + suffix), place->memory, from, to, place->type, place->group};
    };
    std::vector pieces{input("_start", place->begin, begin), *place,
                       input("_rest", end, place->end)};
    pieces[1].role = Segment::Role::written;
    pieces[1].begin = begin;
    pieces[1].end = end;
    // An allocation is often larger than its array. The kernel reads none of the rest.
    if (!found_.plain_name(*place).empty() && begin == 0) pieces.pop_back();
    std::erase_if(pieces, [](const Segment& piece) { return piece.bytes() == 0; });
    found_.segments.insert(found_.segments.erase(place), pieces.begin(), pieces.end());
  }

  void poison_written_elements(Segment& segment, const WriteMask& mask) const {
    const std::size_t size = size_of(segment.type);
    std::string contents = before(segment);
    for (std::size_t i = 0; i < mask.size(); ++i) {
      if (mask[i])
        contents.replace(i * size, size, size, static_cast<char>(poison_byte(segment.type)));
    }
    segment.role = Segment::Role::updated;
    segment.first_contents = write_data(recording_, contents);
  }

  const Plan& plan_;
  const Replayed& baseline_;
  const Replay& replay_;
  fs::path recording_;
  Plan found_;
};

}  // namespace

std::vector<std::string> inexact_outputs(const Plan& plan, const Replayed& replayed,
                                         const fs::path& recording) {
  std::vector<std::string> names;
  for (const Segment& segment : plan.segments) {
    if (segment.is_output() &&
        replayed.outputs.at(segment.name) !=
            read_data(recording, segment.memory->after, segment.begin, segment.bytes()))
      names.push_back(plan.name_in_space(segment));
  }
  return names;
}

Plan find_outputs(const Plan& plan, const Replayed& baseline, const Replay& replay,
                  const fs::path& recording) {
  return OutputFinder(plan, baseline, replay, recording).find();
}

}  // namespace warptune::recorded
