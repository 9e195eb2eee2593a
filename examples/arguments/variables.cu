// A weighted histogram, whose settings, weights, result and queue of work are all variables.

struct Binning {
  int shift;
  int count;
};

__constant__ Binning binning;
__constant__ int chunk_size;
__device__ unsigned weights[16];
__device__ unsigned bins[16];
__device__ int next_chunk;

__global__ void histogram(const unsigned char* in, int n) {
  __shared__ int first;
  for (;;) {
    __syncthreads();
    if (threadIdx.x == 0) first = atomicAdd(&next_chunk, 1) * chunk_size;
    __syncthreads();
    if (first >= n) return;
    for (int i = first + threadIdx.x; i < min(first + chunk_size, n); i += blockDim.x) {
      const int bin = (in[i] >> binning.shift) % binning.count;
      atomicAdd(&bins[bin], weights[bin]);
    }
  }
}
