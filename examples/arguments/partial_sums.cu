// Sums an array with as many blocks as fit the device at once. Each leaves one partial sum.

__global__ void sum(float* partial, const float* in, int n, int blocks) {
  __shared__ float sums[block_size];
  float own = 0;
  for (int i = blockIdx.x * block_size + threadIdx.x; i < n; i += blocks * block_size) own += in[i];
  sums[threadIdx.x] = own;
  for (int half = block_size / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  if (threadIdx.x == 0) partial[blockIdx.x] = sums[0];
}
