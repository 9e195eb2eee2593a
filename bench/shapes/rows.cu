// Doubles a matrix, with a block for each `ROWS` rows and `VEC` columns for each step of a thread.
__global__ void twice(float* out, const float* in, int rows, int cols) {
  const int row = blockIdx.x * ROWS + threadIdx.y;
  if (row >= rows) return;
  for (int col = threadIdx.x * VEC; col < cols; col += blockDim.x * VEC) {
    for (int i = row * cols + col; i < row * cols + col + VEC; ++i) out[i] = 2 * in[i];
  }
}
