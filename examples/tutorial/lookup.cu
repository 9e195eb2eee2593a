// The last part of docs/tutorial.md: the program holds every instance, and warptune picks one.

#include <warptune/lookup.hpp>

#include "signal.hpp"

template <int per_thread>
__global__ void smooth(float* out, const float* in, int n) {
  int i = blockIdx.x * blockDim.x * per_thread + threadIdx.x;
#pragma unroll
  for (int k = 0; k < per_thread; ++k, i += blockDim.x) {
    if (i < n) out[i] = 0.25f * (in[max(i - 1, 0)] + in[min(i + 1, n - 1)]) + 0.5f * in[i];
  }
}

int main() {
  const int n = 1 << 24;
  const Signal signal(n);
  warptune::Lookup lookup("smooth.yaml");
  const warptune::Choice choice = lookup.choice({{"n", n}});
  const auto per_thread = choice.integer("per_thread");
  const auto kernel = per_thread == 4 ? smooth<4> : per_thread == 2 ? smooth<2> : smooth<1>;
  kernel<<<choice.grid<dim3>(), choice.block<dim3>()>>>(signal.out(), signal.in(), n);
  check(cudaGetLastError());
  std::printf("%s: %s\n", choice.describe().c_str(), choice.reason().c_str());
  return signal.report();
}
