// Shifts an image by half a pixel. The texture unit interpolates, and clamps at the edge.

__global__ void shift(float* out, cudaTextureObject_t image, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[y * width + x] = tex2D<float>(image, x + 1.0f, y + 0.5f);
}
