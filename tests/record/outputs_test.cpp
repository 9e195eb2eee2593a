// How replays tell outputs from inputs. The kernels here are functions on the host.

#include "tuner/tools/record/outputs.hpp"

#include <bit>
#include <cstring>

#include "core/recording/data.hpp"
#include "tests/support/project.hpp"

namespace warptune::test {
namespace {

using recorded::Plan;
using recorded::Segment;
using Numbers = std::vector<std::int32_t>;
using Role = Segment::Role;

/// A launch with two pointers to integers, `out` and `in`, of which neither is const.
class FindingOutputs : public ::testing::Test {
 protected:
  using Kernel = std::function<void(Numbers& out, const Numbers& in)>;

  Plan find(const Numbers& first, const Kernel& kernel) {
    const Numbers in{5, 6, 7, 8};
    Numbers last = first;
    kernel(last, in);
    memories_ = {{0x1000, 16, store(first), store(last)}, {0x2000, 16, store(in), store(in)}};
    Plan plan;
    for (const std::string name : {"out", "in"}) {
      const recorded::Memory& memory = memories_[plan.segments.size()];
      const Role role = memory.before != memory.after ? Role::updated : Role::input;
      plan.segments.push_back({name, &memory, 0, 16, type, name, role, true});
      plan.arguments.push_back({.name = name, .parts = {{.name = {}, .memory = &memory}}});
    }
    const recorded::Replay replay = [&](const Plan& tried) {
      std::array buffers{first, in};
      for (std::size_t i = 0; i < buffers.size(); ++i) {
        if (const auto poison = tried.segments[i].poison)
          std::memset(buffers[i].data(), poison_byte(type, *poison), 16);
      }
      kernel(buffers[0], buffers[1]);
      recorded::Replayed replayed;
      if (tried.segments[0].poison) replayed.result = with_poison;
      for (std::size_t i = 0; i < buffers.size(); ++i) {
        if (tried.segments[i].is_output())
          replayed.outputs[tried.segments[i].name] = bytes_of(buffers[i]);
      }
      return replayed;
    };
    return find_outputs(plan, replay(plan), replay, folder());
  }

  [[nodiscard]] fs::path folder() const { return project_.path("rec"); }

  /// Such as "out:written:0-16 in:input:0-16".
  static std::string roles(const Plan& plan) {
    constexpr std::array names{"input", "updated", "written"};
    std::string text;
    for (const Segment& segment : plan.segments) {
      text += segment.name + ":" + names.at(static_cast<std::size_t>(segment.role)) + ":" +
              std::to_string(segment.begin) + "-" + std::to_string(segment.end) + " ";
    }
    return text;
  }

  ScalarType type = ScalarType::int32;
  /// How a replay with poison in `out` ends.
  Result with_poison;

 private:
  [[nodiscard]] std::string store(const Numbers& numbers) const {
    return recorded::write_data(folder(), bytes_of(numbers));
  }

  Project project_;
  std::vector<recorded::Memory> memories_;
};

TEST_F(FindingOutputs, AnOutputThatWasRightBeforeTheLaunchIsFound) {
  EXPECT_EQ(roles(find({5, 6, 7, 8}, [](Numbers& out, const Numbers& in) { out = in; })),
            "out:written:0-16 in:input:0-16 ");
}

TEST_F(FindingOutputs, OneThatTheKernelReadsKeepsItsContents) {
  EXPECT_EQ(roles(find({1, 1, 1, 1}, [](Numbers& out, const Numbers& in) { out[0] ^= in[0]; })),
            "out:updated:0-16 in:input:0-16 ");
  // The usual poison is negative, and so does not show this read.
  EXPECT_EQ(roles(find({0, 0, 0, 0},
                       [](Numbers& out, const Numbers& in) { out[0] = std::max(out[0], in[0]); })),
            "out:updated:0-16 in:input:0-16 ");
}

TEST_F(FindingOutputs, FloatsWhoseLastBitsVaryAreFoundToo) {
  type = ScalarType::float32;
  const auto one = std::bit_cast<std::int32_t>(1.0F);
  std::int32_t runs = 0;
  EXPECT_EQ(roles(find(Numbers(4, one),
                       [&](Numbers& out, const Numbers&) { out.assign(4, one + ++runs); })),
            "out:written:0-16 in:input:0-16 ");
  const auto accumulate = [&](Numbers& out, const Numbers&) {
    ++runs;
    for (std::int32_t& sum : out)
      sum = std::bit_cast<std::int32_t>(std::bit_cast<float>(sum) + 1) ^ (runs % 4);
  };
  EXPECT_EQ(roles(find(Numbers(4, one), accumulate)), "out:updated:0-16 in:input:0-16 ");
}

TEST_F(FindingOutputs, AReplayThatTheMachineFailsLeavesANote) {
  const auto copy = [](Numbers& out, const Numbers& in) { out = in; };
  with_poison = failed({}, Status::crashed, "out of memory");
  EXPECT_THAT(find({0, 0, 0, 0}, copy).notes, ::testing::IsEmpty());
  with_poison.blame = Blame::surroundings;
  EXPECT_THAT(find({0, 0, 0, 0}, copy).notes,
              ::testing::ElementsAre(HasSubstr("'out' could not be replayed with poison")));
}

TEST_F(FindingOutputs, WhatItLeavesAloneIsNoPartOfTheOutput) {
  EXPECT_EQ(
      roles(find({0, 0, 0, 0}, [](Numbers& out, const Numbers& in) { out[0] = out[1] = in[0]; })),
      "out:written:0-8 in:input:0-16 ");
  EXPECT_EQ(
      roles(find({0, 0, 0, 0}, [](Numbers& out, const Numbers& in) { out[1] = out[2] = in[0]; })),
      "out_start:input:0-4 out:written:4-12 out_rest:input:12-16 in:input:0-16 ");
}

TEST_F(FindingOutputs, ScatteredElementsArePoisonedOneByOne) {
  const Plan plan =
      find({5, 1, 5, 1}, [](Numbers& out, const Numbers& in) { out[0] = out[2] = in[0]; });
  EXPECT_EQ(roles(plan), "out:updated:0-16 in:input:0-16 ");
  const auto poison = static_cast<std::int32_t>(0xA5A5A5A5);
  EXPECT_EQ(recorded::read_data(folder(), plan.segments[0].first_contents, 0, 16),
            bytes_of(Numbers{poison, 1, poison, 1}));
}

TEST_F(FindingOutputs, AnUpdateThatChangesNothingLeavesNoOutput) {
  EXPECT_EQ(
      roles(find({3, 3, 3, 3}, [](Numbers& out, const Numbers&) { out[0] = std::min(out[0], 9); })),
      "out:input:0-16 in:input:0-16 ");
}

}  // namespace
}  // namespace warptune::test
