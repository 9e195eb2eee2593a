#pragma once

// How a recorded launch's bytes become the arguments and buffers of a space.

#include <set>

#include "core/recording/manifest.hpp"
#include "core/space/argument_spec.hpp"
#include "tuner/measure/device_checks.hpp"
#include "tuner/tools/init/declarations.hpp"

namespace warptune::recorded {

/// A stretch of an allocation or a variable that becomes one buffer. Nothing tells how far a
/// pointer reaches, so it ends where the next pointer into the same allocation begins.
struct Segment {
  enum class Role : std::uint8_t { input, updated, written };

  std::string name;
  const Memory* memory;
  /// From the start of that.
  std::uint64_t begin;
  std::uint64_t end;
  ScalarType type;
  /// Shared by the segments that the kernel reaches in the same way, as the rows of a table.
  std::string group;
  Role role = Role::input;
  /// No pointer to it says const.
  bool may_be_written = false;
  bool has_pointers = false;
  /// In place of its recorded first contents: a poison, or a file of data that holds just it.
  std::optional<Poison> poison{};
  std::string first_contents{};
  std::optional<Reduce> reduce{};

  [[nodiscard]] std::uint64_t bytes() const { return end - begin; }
  [[nodiscard]] bool is_output() const { return role != Role::input; }
};

/// An argument, or one field of it.
struct Part {
  std::string name;
  std::size_t offset = 0;
  /// The numbers, unless one of the three below is set.
  ScalarType type = ScalarType::uint8;
  Bytes bytes{};
  /// What a pointer or a tensor map points into, and how far.
  const Memory* memory = nullptr;
  std::uint64_t position = 0;
  const Texture* texture = nullptr;
  const EncodedMap* map = nullptr;
  /// The dimension of the problem that it is, if any.
  std::string dimension{};

  /// Padding, or a member that the compiler has not shown.
  [[nodiscard]] bool is_unnamed() const { return offset > 0 && name.starts_with("at_"); }
};

struct Argument {
  std::string name;
  Residence residence = Residence::parameter;
  bool is_struct = false;
  bool by_pointer = false;
  /// A variable that the kernel changes, and that is no buffer.
  bool is_reset = false;
  /// Set for a variable that is a buffer, which has no parts.
  const Memory* contents = nullptr;
  std::vector<Part> parts{};
};

/// An integer among the parameters.
struct Dimension {
  std::string name;
  std::size_t parameter;
  std::size_t offset;
  ScalarType type;

  [[nodiscard]] Integer in(const Call& call) const;
};

struct Plan {
  const Launch* launch = nullptr;
  std::vector<Argument> arguments{};
  std::vector<Dimension> dimensions{};
  /// Those of one allocation follow each other, in their order.
  std::vector<Segment> segments{};
  /// The allocations that a pointer in memory points into.
  std::set<const Memory*> linked{};
  /// Whether floats are allowed the rounding of a sum that cancels.
  bool allows_cancelling = false;
  std::vector<std::string> notes{};

  /// The segment that holds this byte, or the last one for the end of the allocation.
  [[nodiscard]] const Segment& segment_at(const Memory* memory, std::uint64_t position) const;
  /// The space's name for it where one argument alone refers to it, and nothing shares its
  /// allocation. Empty otherwise.
  [[nodiscard]] std::string plain_name(const Segment& segment) const;
  [[nodiscard]] std::string name_in_space(const Segment& segment) const;
  /// `name`, or with a number added where a segment has it.
  [[nodiscard]] std::string free_name(const std::string& name) const;
};

/// `declared` are the parameters and then the variables. No dimension gets one of `taken_names`.
/// Throws Error for an argument that no space can describe.
Plan plan_launch(const Launch& launch, const std::vector<init::Declared>& declared,
                 const fs::path& recording, const std::set<std::string>& taken_names);

}  // namespace warptune::recorded
