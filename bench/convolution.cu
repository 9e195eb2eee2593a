// A 15x15 convolution with a tile in shared memory and every loop unrolled, which makes it slow to
// compile. The parameters have Kernel Tuner's names, so that both tuners take this very file.
#define FILTER 15
#define SIDE 2048
#define INPUT_SIDE (SIDE + FILTER - 1)
#define TILE_X (block_size_x * tile_size_x)
#define TILE_Y (block_size_y * tile_size_y)

// A thread's rows lie next to each other, so that they share loads, or a block's height apart.
#if adjacent_rows
#define ROW(y) (threadIdx.y * tile_size_y + (y))
#else
#define ROW(y) (threadIdx.y + (y)*block_size_y)
#endif

extern "C" __global__ void convolve(float* __restrict__ out, const float* __restrict__ in,
                                    const float* __restrict__ weights) {
  __shared__ float tile[TILE_Y + FILTER - 1][TILE_X + FILTER - 1 + padding];
  const int left = blockIdx.x * TILE_X;
  const int top = blockIdx.y * TILE_Y;

#if global_filter
  const float* filter = weights;
#else
  __shared__ float filter[FILTER * FILTER];
  for (int i = threadIdx.y * block_size_x + threadIdx.x; i < FILTER * FILTER;
       i += block_size_x * block_size_y) {
    filter[i] = weights[i];
  }
#endif
  for (int y = threadIdx.y; y < TILE_Y + FILTER - 1; y += block_size_y) {
    for (int x = threadIdx.x; x < TILE_X + FILTER - 1; x += block_size_x) {
      const bool inside = top + y < INPUT_SIDE && left + x < INPUT_SIDE;
      tile[y][x] = inside ? in[(top + y) * INPUT_SIDE + left + x] : 0.0f;
    }
  }
  __syncthreads();

  float sums[tile_size_y][tile_size_x] = {};
#pragma unroll
  for (int i = 0; i < FILTER; ++i) {
#pragma unroll
    for (int j = 0; j < FILTER; ++j) {
#pragma unroll
      for (int y = 0; y < tile_size_y; ++y) {
#pragma unroll
        for (int x = 0; x < tile_size_x; ++x) {
          sums[y][x] +=
              filter[i * FILTER + j] * tile[ROW(y) + i][threadIdx.x + x * block_size_x + j];
        }
      }
    }
  }

#pragma unroll
  for (int y = 0; y < tile_size_y; ++y) {
#pragma unroll
    for (int x = 0; x < tile_size_x; ++x) {
      const int row = top + ROW(y);
      const int column = left + threadIdx.x + x * block_size_x;
      if (row < SIDE && column < SIDE) out[row * SIDE + column] = sums[y][x];
    }
  }
}
