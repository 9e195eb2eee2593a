#include "harness.cuh"

int main() {
  using namespace harness;
  constexpr int n = 4096;
  const Winner winner("sgemm.yaml", {dimension("n", n)});
  const Array<float> a(n * n), b(n * n), c(n * n), first_c(n * n);
  const warptune_value size = warptune_integer(n);
  return compare_and_time(
      winner,
      {size, size, size, warptune_real(0.5), a.value(), b.value(), warptune_real(3), c.value()}, c,
      [&](cudaStream_t stream) {
        TUNED_KERNEL<<<winner.grid, winner.block, 0, stream>>>(n, n, n, 0.5f, a.data, b.data, 3.0f,
                                                               c.data);
      },
      [&](cudaStream_t stream) {
        succeed(cudaMemcpyAsync(c.data, first_c.data, c.bytes, cudaMemcpyDeviceToDevice, stream));
      });
}
