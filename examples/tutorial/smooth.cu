// Where docs/tutorial.md starts: a program with a hard-coded launch.

#include "signal.hpp"

#define BLOCK_SIZE 256
constexpr int per_thread = 1;

__global__ void smooth(float* out, const float* in, int n) {
  int i = blockIdx.x * BLOCK_SIZE * per_thread + threadIdx.x;
#pragma unroll
  for (int k = 0; k < per_thread; ++k, i += BLOCK_SIZE) {
    if (i < n) out[i] = 0.25f * (in[max(i - 1, 0)] + in[min(i + 1, n - 1)]) + 0.5f * in[i];
  }
}

int main() {
  const int n = 1 << 24;
  const Signal signal(n);
  const int per_block = BLOCK_SIZE * per_thread;
  smooth<<<(n + per_block - 1) / per_block, BLOCK_SIZE>>>(signal.out(), signal.in(), n);
  check(cudaGetLastError());
  return signal.report();
}
