// Scales a batch of arrays, which the kernel finds through two tables of pointers.

__global__ void scale_batch(float** out, const float* const* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[blockIdx.y][i] = 2 * in[blockIdx.y][i];
}
