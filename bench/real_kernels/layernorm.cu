#include "harness.cuh"

int main() {
  using namespace harness;
  constexpr int rows = 8192;
  constexpr int columns = 768;
  const Winner winner("layernorm.yaml", {dimension("N", rows), dimension("C", columns)});
  const Array<float> out(rows * columns), mean(rows), rstd(rows);
  const Array<float> in(rows * columns, -1, 1), weight(columns, -1, 1), bias(columns, -1, 1);
  succeed(cudaFuncSetAttribute(TUNED_KERNEL, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(winner.shared_bytes)));
  return compare_and_time(
      winner,
      {out.value(), mean.value(), rstd.value(), in.value(), weight.value(), bias.value(),
       warptune_integer(rows), warptune_integer(columns)},
      out, [&](cudaStream_t stream) {
        TUNED_KERNEL<<<winner.grid, winner.block, winner.shared_bytes, stream>>>(
            out.data, mean.data, rstd.data, in.data, weight.data, bias.data, rows, columns);
      });
}
