// Doubles a matrix, one tile a block. The tensor memory accelerator of compute capability 9.0 loads
// and stores the tiles, and clips those at the edge.

// What cuda.h calls CUtensorMap.
struct alignas(64) TensorMap {
  char opaque[128];
};

constexpr int tile_columns = 32;

__global__ void double_tiles(const __grid_constant__ TensorMap out,
                             const __grid_constant__ TensorMap in) {
  __shared__ alignas(1024) float tile[tile_rows * tile_columns];
  __shared__ unsigned long long loaded;
  const auto tile_at = static_cast<unsigned>(__cvta_generic_to_shared(tile));
  const auto loaded_at = static_cast<unsigned>(__cvta_generic_to_shared(&loaded));
  const int x = blockIdx.x * tile_columns;
  const int y = blockIdx.y * tile_rows;

  if (threadIdx.x == 0) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1;\n"
        "fence.proxy.async;\n"
        "mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;\n"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%2], [%3, {%4, %5}], [%0];"
        :
        : "r"(loaded_at), "r"(unsigned{sizeof tile}), "r"(tile_at), "l"(&in), "r"(x), "r"(y)
        : "memory");
  }
  __syncthreads();
  for (int done = 0; done == 0;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.s32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(loaded_at)
        : "memory");
  }

  for (int i = threadIdx.x; i < tile_rows * tile_columns; i += blockDim.x) tile[i] *= 2;

  // The store reads shared memory by another path, which must see these writes.
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
        "cp.async.bulk.commit_group;\n"
        "cp.async.bulk.wait_group 0;"
        :
        : "l"(&out), "r"(x), "r"(y), "r"(tile_at)
        : "memory");
  }
}
