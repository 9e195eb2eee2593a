// What is proposed, and which grid is inferred, for the ways in which kernels find their work.

#include <gmock/gmock.h>

#include "core/support/text.hpp"
#include "tuner/tools/record/launch_formulas.hpp"

namespace warptune::test {
namespace {

/// For `template <int MODE, int BM, int BN> k(int m, int n)` with these statements, as the instance
/// <2, 64, 32> at m = 512 and n = 256. Gives "k<...>: grid".
std::string inferred(const std::string& body, const Dim3& grid, const Dim3& block) {
  const SourceSet sources("k.cu",
                          "#define INDEX(i, j, pitch) (i + __mul24(j, pitch))\n"
                          "template <int MODE, int BM, int BN> __global__ void k(int m, int n) {" +
                              body + "}");
  const init::Declarations found = init::read_declarations(sources);
  const recorded::Launch launch{
      {"_Z1kILi2ELi64ELi32EEvii", {grid, block, 0}, {{0, 2, 0, 0}, {0, 1, 0, 0}}}};
  const recorded::KernelText text(sources, found, launch.call);
  const recorded::Proposal proposal = propose(text, launch, {}, {});
  recorded::Plan plan{&launch};
  plan.dimensions = {{"m", 0, 0, ScalarType::int32}, {"n", 1, 0, ScalarType::int32}};
  recorded::SpaceTemplate space;
  const std::string axes = join(infer_launch(text, proposal, plan, {}, space).grid, " by ");
  space.text = proposal.function + ": " + axes;
  return recorded::fill_slots({&space});
}

TEST(GridFormulas, ATemplateArgumentThatIsNoSizeKeepsItsValue) {
  EXPECT_EQ(inferred("int i = blockIdx.x * blockDim.x + threadIdx.x; if (MODE) f(i);", {4, 1, 1},
                     {128, 1, 1}),
            "k<2, BM, BN>: ceil_div(m, block_size)");
}

TEST(GridFormulas, TheBlockIndexIsFollowedThroughVariablesAndMacros) {
  EXPECT_EQ(inferred("const int row = blockIdx.y, column = blockIdx.x; c += (row * BM + w * MODE) "
                     "* n + BN * column;",
                     {8, 8, 1}, {128, 1, 1}),
            "k<2, BM, BN>: ceil_div(n, BN) by ceil_div(m, BM)");
  EXPECT_EQ(inferred("int i = IMAD(blockDim.x, blockIdx.x, threadIdx.x); f(i * BN);", {32, 1, 1},
                     {128, 1, 1}),
            "k<2, BM, BN>: ceil_div(m * n, block_size * BN)");
  EXPECT_EQ(inferred("const int own = blockIdx.x; int i = INDEX(threadIdx.x, own, BM);", {8, 1, 1},
                     {64, 1, 1}),
            "k<2, BM, BN>: ceil_div(m, BM)");
}

TEST(GridFormulas, AxesInOneStatementAreKeptApart) {
  EXPECT_EQ(inferred("int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockDim.y * blockIdx.y + "
                     "threadIdx.y;",
                     {16, 64, 1}, {16, 8, 1}),
            "k<2, BM, BN>: ceil_div(n, block_x) by ceil_div(m, block_y)");
}

TEST(GridFormulas, ABlockForEachRowDoesNotFollowTheBlocksSize) {
  const std::string body =
      "for (int i = threadIdx.x; i < n; i += blockDim.x) out[blockIdx.x * n + i] = 0;";
  EXPECT_EQ(inferred(body, {512, 1, 1}, {256, 1, 1}), "k<2, BM, BN>: m");
  EXPECT_EQ(inferred(body, {64, 1, 1}, {256, 1, 1}), "k<2, BM, BN>: 64");
}

}  // namespace
}  // namespace warptune::test
