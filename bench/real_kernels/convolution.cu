#include "harness.cuh"

int main() {
  using namespace harness;
  constexpr int width = 3072;
  constexpr int height = 1536;
  const Winner winner("convolution.yaml", {dimension("w", width), dimension("h", height)});
  const Array<float> out(width * height), in(width * height);

  std::vector<float> taps(KERNEL_LENGTH);
  for (int i = 0; i < KERNEL_LENGTH; ++i) taps[i] = static_cast<float>(i % 5) / 5;
  setConvolutionKernel(taps.data());
  succeed(warptune_kernel_set_constant(winner.kernel, "c_Kernel",
                                       warptune_bytes(taps.data(), taps.size() * sizeof(float))));

  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  succeed(cudaMallocArray(&resource.res.array.array, &format, width, height));
  constexpr size_t row_bytes = width * sizeof(float);
  succeed(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, in.data, row_bytes, row_bytes, height,
                              cudaMemcpyDeviceToDevice));
  cudaTextureDesc sampling{};
  sampling.filterMode = cudaFilterModeLinear;
  sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeWrap;
  cudaTextureObject_t texture = 0;
  succeed(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));

  return compare_and_time(
      winner,
      {out.value(), warptune_integer(width), warptune_integer(height), warptune_unsigned(texture)},
      out, [&](cudaStream_t stream) {
        TUNED_KERNEL<<<winner.grid, winner.block, 0, stream>>>(out.data, width, height, texture);
      });
}
