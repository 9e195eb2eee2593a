// Turns a complex signal by a phase, and scales it by gains that are stored in eight bits.

#include <cuda_fp8.h>

__global__ void turn(float2* out, const float2* in, const __nv_fp8_e4m3* gain, float2 phase,
                     int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float2 z = in[i];
  const float g = static_cast<float>(gain[i]);
  out[i] = make_float2(g * (z.x * phase.x - z.y * phase.y), g * (z.x * phase.y + z.y * phase.x));
}
