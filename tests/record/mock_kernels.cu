// What the kernels of mock_application.cpp would be on a GPU.

#define RADIUS 2
#define TILE 16

struct Batch {
  char tag;
  float** rows;
  double scale;
  int count;
};

__constant__ float weights[4];

template <typename T, int ITEMS, bool CHECKED>
__global__ void scale(T* out, const T* in, T factor, int n) {
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (blockIdx.x * ITEMS + item) * blockDim.x + threadIdx.x;
    if (!CHECKED || i < n) out[i] = factor * in[i];
  }
}

extern "C" __global__ void mixed(float* out, const float* shifted, Batch batch,
                                 cudaTextureObject_t line) {
  const int i = blockIdx.x * TILE + threadIdx.x;
  out[i] =
      shifted[i] * weights[RADIUS] + batch.rows[i % batch.count][0] + tex1Dfetch<float>(line, i);
}

extern "C" __global__ void rows(float* out, int columns, int count) {
  extern __shared__ float row[];
  const int i = blockIdx.x * blockDim.y + threadIdx.y;
  row[threadIdx.y * blockDim.x + threadIdx.x] = 1;
  if (i < count) out[i] = row[columns];
}

extern "C" __global__ void surface(cudaSurfaceObject_t image) {
  surf1Dwrite(1.0f, image, 0);
}

extern "C" __global__ void signs(float* out, bool negates, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = negates ? -1 : 1;
}
