#include "harness.cuh"

int main() {
  using namespace harness;
  constexpr int n = 8192;
  const Winner winner("transpose.yaml", {dimension("n", n)});
  const Array<float> out(n * n), in(n * n);
  return compare_and_time(
      winner, {out.value(), in.value(), warptune_integer(n), warptune_integer(n)}, out,
      [&](cudaStream_t stream) {
        TUNED_KERNEL<<<winner.grid, winner.block, 0, stream>>>(out.data, in.data, n, n);
      });
}
