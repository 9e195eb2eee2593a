#include "harness.cuh"

int main() {
  using namespace harness;
  constexpr int n = 4096;
  const Winner winner("matmul.yaml", {dimension("n", n)});
  const std::normal_distribution<float> normal;
  const Array<bf16> a(n * n, normal), b(n * n, normal), c(n * n);
  const CUtensorMap map_a = M8::create_tensor_map<TUNED_BM, TUNED_BK>(a.data, n, n);
  const CUtensorMap map_b = M8::create_tensor_map<TUNED_BN, TUNED_BK>(b.data, n, n);
  succeed(cudaFuncSetAttribute(TUNED_KERNEL, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(winner.shared_bytes)));
  const warptune_value size = warptune_integer(n);
  return compare_and_time(
      winner, {size, size, size, c.value(), a.value(), b.value()}, c, [&](cudaStream_t stream) {
        TUNED_KERNEL<<<winner.grid, winner.block, winner.shared_bytes, stream>>>(n, n, n, c.data,
                                                                                 map_a, map_b);
      });
}
