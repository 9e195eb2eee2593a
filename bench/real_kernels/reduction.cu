#include "harness.cuh"

// The sample defines this in its other file.
extern "C" bool isPow2(unsigned int x) {
  return __builtin_popcount(x) == 1;
}

int main() {
  using namespace harness;
  constexpr int n = 1 << 24;
  const Winner winner("reduction.yaml", {dimension("n", n)});
  const Array<float> in(n), sums(winner.grid.x);
  return compare_and_time(
      winner, {in.value(), sums.value(), warptune_integer(n)}, sums, [&](cudaStream_t stream) {
        TUNED_KERNEL<<<winner.grid, winner.block, winner.shared_bytes, stream>>>(in.data, sums.data,
                                                                                 n);
      });
}
