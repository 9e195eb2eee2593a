// A kernel in the file of its program, behind the headers that such programs usually have.
#include <cooperative_groups.h>
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <random>
#include <vector>

#ifndef TILE_X
#define TILE_X 32
#define TILE_Y 8
#define ROWS 1
#define RADIUS 2
#endif

__constant__ float weights[81];

template <int tile_x, int tile_y, int rows, int radius>
__global__ void blur(float* out, const float* in, int width, int height) {
  constexpr int span_x = tile_x + 2 * radius;
  constexpr int span_y = tile_y * rows + 2 * radius;
  __shared__ float tile[span_y][span_x];
  const int left = blockIdx.x * tile_x;
  const int top = blockIdx.y * tile_y * rows;
  for (int y = threadIdx.y; y < span_y; y += tile_y) {
    for (int x = threadIdx.x; x < span_x; x += tile_x) {
      const int column = min(max(left + x - radius, 0), width - 1);
      tile[y][x] = in[min(max(top + y - radius, 0), height - 1) * width + column];
    }
  }
  cooperative_groups::this_thread_block().sync();
  for (int row = 0; row < rows; ++row) {
    const int y = threadIdx.y * rows + row;
    float sum = 0;
    for (int j = 0; j <= 2 * radius; ++j) {
      for (int i = 0; i <= 2 * radius; ++i)
        sum += weights[j * 9 + i] * tile[y + j][threadIdx.x + i];
    }
    if (left + threadIdx.x < width && top + y < height)
      out[(top + y) * width + left + threadIdx.x] = sum;
  }
}

int main() {
  constexpr int size = 4096;
  std::vector<float> image(size * size);
  std::mt19937 engine;
  std::generate(image.begin(), image.end(),
                [&] { return std::uniform_real_distribution<float>()(engine); });
  float* in = nullptr;
  float* out = nullptr;
  cudaMalloc(&in, image.size() * sizeof(float));
  cudaMalloc(&out, image.size() * sizeof(float));
  cudaMemcpy(in, image.data(), image.size() * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(weights, image.data(), sizeof weights);
  const auto start = std::chrono::steady_clock::now();
  blur<TILE_X, TILE_Y, ROWS, RADIUS>
      <<<dim3(size / TILE_X, size / TILE_Y / ROWS), dim3(TILE_X, TILE_Y)>>>(out, in, size, size);
  const cudaError_t error = cudaDeviceSynchronize();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::cout << cudaGetErrorString(error) << " after " << taken.count() << " s\n";
}
