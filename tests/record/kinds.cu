// An application with one kernel for each kind of thing that a launch can reach. Its argument names
// the one to run.

#include <cuda.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call)                                     \
  if (const int error = (call)) {                       \
    std::fprintf(stderr, "%s gave %d\n", #call, error); \
    std::exit(1);                                       \
  }

constexpr int count = 1000;

struct Node {
  float weight;
  const Node* next;
};

struct Table {
  const int* values;
  int offset;
};

__device__ unsigned bins[16];
__constant__ Table table;

__device__ int position() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void pooled(const short* in, float* scaled, int* signs, int n) {
  const int i = position();
  if (i >= n) return;
  scaled[i] = 0.1f * in[i];
  signs[i] = in[i] < 0;
}

__global__ void linked(float* out, const Node* first, const float* begin, const float* end) {
  float sum = 0;
  for (const Node* node = first; node != nullptr; node = node->next) sum += node->weight;
  if (position() < end - begin) out[position()] = sum * begin[position()];
}

__global__ void variables(int n) {
  if (position() < n) atomicAdd(&bins[(table.values[position()] + table.offset) & 15], 1);
}

__global__ void textures(float* out, cudaTextureObject_t line, cudaTextureObject_t plane,
                         cudaTextureObject_t volume, int n) {
  const int i = position();
  if (i >= n) return;
  out[i] = tex1Dfetch<int>(line, i) + tex2D<float2>(plane, i % 10, i / 100).y +
           tex3D<float>(volume, i % 10, i / 10 % 10, i / 100);
}

__global__ void tensor_map(float* out, const __grid_constant__ CUtensorMap map) {
#if __CUDA_ARCH__ >= 900
  __shared__ alignas(128) float tile[8 * 16];
  __shared__ unsigned long long arrived;
  const auto barrier = static_cast<unsigned>(__cvta_generic_to_shared(&arrived));
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier)
                 : "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 512;" ::"r"(barrier));
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
        "{0, "
        "%2}], [%3];" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(tile))),
        "l"(&map), "r"(8 * blockIdx.x), "r"(barrier));
    asm volatile(
        "{.reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 0; @!p bra "
        "again;}" ::"r"(barrier)
        : "memory");
  }
  __syncthreads();
  out[128 * blockIdx.x + threadIdx.x] = tile[127 - threadIdx.x];
#endif
}

// Its output is right before it starts, and it writes only every other element.
__global__ void repeated(int* out, int n) {
  if (position() < n) out[2 * position()] = position();
}

__global__ void mapped(float* out, const float* in, int n) {
  if (position() < n) out[position()] = in[position()] + 1;
}

__global__ void hosted(float* out, const float* in, int n) {
  if (position() < n) out[position()] = 3 * in[position()];
}

__global__ void late(float* out, int n) {
  for (const long long start = clock64(); clock64() - start < 200'000'000;) {
  }
  if (position() < n) out[position()] = position();
}

// The order of the additions, and so each sum's last bits, varies.
__global__ void summed(float* out, int n) {
  __shared__ float sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(&sum, 1.0f / (i + blockIdx.x + 1));
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

__global__ void freed(float* out, const float* /*unused*/) {
  out[threadIdx.x] = 1;
}

__global__ void clocked(long long* out) {
  out[threadIdx.x] = clock64();
}

template <typename T>
std::vector<T> ramp(int size) {
  std::vector<T> values(size);
  for (int i = 0; i < size; ++i) values[i] = static_cast<T>(i * 7 % 201 - 100);
  return values;
}

template <typename T>
T* put(const std::vector<T>& values, void* memory = nullptr) {
  if (memory == nullptr) CHECK(cudaMalloc(&memory, values.size() * sizeof(T)));
  CHECK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return static_cast<T*>(memory);
}

cudaTextureObject_t texture_of(const cudaResourceDesc& resource) {
  const cudaTextureDesc sampling{};
  cudaTextureObject_t texture = 0;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

void run_pooled() {
  char* pool = put(ramp<char>(1 << 16));
  pooled<<<8, 128>>>(put(ramp<short>(count), pool + 514), reinterpret_cast<float*>(pool + 8196),
                     reinterpret_cast<int*>(pool + 16384), count);
}

void run_linked() {
  const Node* first = nullptr;
  for (const float weight : {1.5f, 2.0f, 4.0f}) first = put(std::vector<Node>{{weight, first}});
  const float* in = put(ramp<float>(1024));
  linked<<<8, 128>>>(put(ramp<float>(1024)), first, in, in + 1024);
}

void run_variables() {
  const Table given{put(ramp<int>(count)), 3};
  CHECK(cudaMemcpyToSymbol(table, &given, sizeof given));
  variables<<<8, 128>>>(count);
}

void run_textures() {
  cudaResourceDesc line{cudaResourceTypeLinear};
  line.res.linear = {put(ramp<int>(count)), cudaCreateChannelDesc<int>(), count * sizeof(int)};
  cudaResourceDesc plane{cudaResourceTypePitch2D};
  plane.res.pitch2D = {put(ramp<float>(1280)), cudaCreateChannelDesc<float2>(), 10, 10, 512};
  cudaResourceDesc volume{cudaResourceTypeArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaMemcpy3DParms copy{};
  std::vector<float> texels = ramp<float>(count);
  copy.extent = {10, 10, 10};
  CHECK(cudaMalloc3DArray(&copy.dstArray, &format, copy.extent));
  copy.srcPtr = {texels.data(), 40, 10, 10};
  copy.kind = cudaMemcpyHostToDevice;
  CHECK(cudaMemcpy3D(&copy));
  volume.res.array.array = copy.dstArray;
  textures<<<8, 128>>>(put(ramp<float>(count)), texture_of(line), texture_of(plane),
                       texture_of(volume), count);
}

void run_tensor_map() {
  CUtensorMap map{};
  const cuuint64_t shape[]{16, 64};
  const cuuint64_t strides[]{64};
  const cuuint32_t box[]{16, 8};
  const cuuint32_t steps[]{1, 1};
  CHECK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, put(ramp<float>(1024)),
                               shape, strides, box, steps, {}, {}, {}, {}));
  tensor_map<<<8, 128>>>(put(ramp<float>(1024)), map);
}

// Another thread captures a graph all the while, in the mode that forbids the most.
void run_repeated() {
  std::vector<int> right(2 * count, -1);
  for (int i = 0; i < count; ++i) right[2 * i] = i;
  int* out = put(right);
  cudaStream_t captured, own;
  for (cudaStream_t* stream : {&captured, &own})
    CHECK(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  CHECK(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
  repeated<<<8, 128, 0, captured>>>(out, count);
  std::thread([&] { repeated<<<8, 128, 0, own>>>(out, count); }).join();
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamEndCapture(captured, &graph));
  CHECK(cudaGraphInstantiate(&executable, graph));
  for (int i = 0; i < 3; ++i) CHECK(cudaGraphLaunch(executable, own));
}

// The input spans two pieces of a reserved range, and the output comes from a pool.
void run_mapped() {
  CHECK(cudaFree(nullptr));
  const size_t piece = 2 << 20;
  CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED};
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUdeviceptr start = 0;
  CHECK(cuMemAddressReserve(&start, 64 * piece, 0, 0, 0));
  for (const CUdeviceptr at : {start, start + piece}) {
    CUmemGenericAllocationHandle memory = 0;
    CHECK(cuMemCreate(&memory, piece, &kind, 0));
    CHECK(cuMemMap(at, piece, 0, memory, 0));
  }
  const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CHECK(cuMemSetAccess(start, 2 * piece, &access, 1));
  float* out = nullptr;
  CHECK(cudaMallocAsync(&out, count * sizeof(float), nullptr));
  const float* in = put(ramp<float>(count), reinterpret_cast<void*>(start + piece - 2000));
  cudaLaunchConfig_t config{8, 128};
  CHECK(cudaLaunchKernelEx(&config, mapped, out, in, count));
}

// Its own stream is idle, but must wait for the default one.
void run_ordered() {
  float* out = put(ramp<float>(count));
  float* in = put(ramp<float>(count));
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  mapped<<<8, 128>>>(out, in, count);
  late<<<8, 128>>>(in, count);
  mapped<<<8, 128, 0, stream>>>(out, in, count);
}

// Pinned and managed memory, the thread's own default stream, and a reset before the end.
void run_hosted() {
  float* in = nullptr;
  float* out = nullptr;
  CHECK(cudaMallocHost(&in, count * sizeof(float)));
  CHECK(cudaMallocManaged(&out, count * sizeof(float)));
  for (int i = 0; i < count; ++i) in[i] = out[i] = i + 1;
  hosted<<<8, 128>>>(out, in, count);
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaDeviceReset());
}

void run_summed() {
  summed<<<count, 256>>>(put(ramp<float>(count)), 500);
}

// Reading this much takes the recorder far longer than the other thread waits.
void run_freed() {
  float* out = put(ramp<float>(count));
  float* unused = nullptr;
  CHECK(cudaMalloc(&unused, size_t{1} << 30));
  std::thread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    CHECK(cudaFree(unused));
  });
  freed<<<1, 32>>>(out, unused);
  other.join();
}

void run_clocked() {
  clocked<<<1, 32>>>(put(ramp<long long>(32)));
}

int main(int /*argc*/, char** argv) {
  const std::map<std::string, void (*)()> runs{
      {"pooled", run_pooled},     {"linked", run_linked},         {"variables", run_variables},
      {"textures", run_textures}, {"tensor_map", run_tensor_map}, {"repeated", run_repeated},
      {"mapped", run_mapped},     {"clocked", run_clocked},       {"ordered", run_ordered},
      {"hosted", run_hosted},     {"summed", run_summed},         {"freed", run_freed}};
  runs.at(argv[1])();
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
  std::puts("done");
}
