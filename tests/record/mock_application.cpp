// An application on mock_cuda.cpp. Its arguments are steps such as `scale=1000` or `crash`.

#include <cupti.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <map>
#include <numeric>
#include <sstream>
#include <thread>

#include "tests/record/mock_cuda.hpp"

namespace {

struct Batch {
  char tag;
  float** rows;
  double scale;
  int count;
};

template <typename T>
T* allocate(std::size_t count) {
  CUdeviceptr address = 0;
  cuMemAlloc(&address, count * sizeof(T));
  return std::bit_cast<T*>(address);
}

float* ramp(int count, float first) {
  auto* values = allocate<float>(count);
  std::iota(values, values + count, first);
  return values;
}

/// Once it is set, launches pass a CUkernel.
std::string lazy_cubin;

struct Launch {
  unsigned grid;
  std::array<unsigned, 2> block;
  unsigned shared_bytes = 0;
  CUstream stream = nullptr;
  unsigned long long nanoseconds = 1000;

  void operator()(const char* symbol, const std::function<void()>& effect,
                  auto... arguments) const {
    CUfunc_st kernel{symbol,
                     {sizeof arguments...},
                     [&](void**) { effect(); },
                     nanoseconds};  // NOLINT(*-sizeof-*)
    if (!lazy_cubin.empty()) kernel.lazy_cubin = &lazy_cubin;
    std::array<void*, sizeof...(arguments)> values{static_cast<void*>(&arguments)...};
    cuLaunchKernel(&kernel, grid, 1, 1, block[0], block[1], 1, shared_bytes, stream, values.data(),
                   nullptr);
  }
};

void scale(int n, float factor, CUstream stream = nullptr) {
  auto* out = allocate<float>(n);
  const float* in = ramp(n, 1);
  const auto effect = [&] { std::transform(in, in + n, out, [&](float x) { return factor * x; }); };
  const Launch launch{(n + 511U) / 512, {128, 1}, 0, stream, 10ULL * n};
  launch("_Z5scaleIfLi4ELb1EEvPT_PKS0_S0_i", effect, out, in, factor, n);
}

void mixed(CUresourcetype texture_kind) {
  CUdeviceptr weights = 0;
  std::size_t bytes = 0;
  cuModuleGetGlobal(&weights, &bytes, nullptr, "weights");
  std::bit_cast<float*>(weights)[2] = 5;
  float* pool = ramp(256, 0);
  Batch batch{};
  batch.tag = 'x';
  batch.rows = allocate<float*>(2);
  batch.scale = 0.1;
  batch.count = 2;
  batch.rows[0] = ramp(8, 10);
  batch.rows[1] = ramp(8, 10);
  CUDA_RESOURCE_DESC resource{texture_kind, {}, 0};
  resource.res.linear = {std::bit_cast<CUdeviceptr>(ramp(64, 3)), CU_AD_FORMAT_FLOAT, 1, 256};
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject line = 0;
  cuTexObjectCreate(&line, &resource, &sampling, nullptr);
  Launch{4, {16, 1}}(
      "mixed", [&] { std::fill_n(pool + 16, 64, -1.0F); }, pool + 16, pool + 129, batch, line);
}

void rows(int block_y) {
  const int columns = 96;
  const int count = 600;
  auto* out = allocate<float>(count);
  const auto height = static_cast<unsigned>(block_y);
  const Launch launch{(count + height - 1) / height, {32, height}, (2 + height) * columns * 4};
  launch(
      "rows", [&] { std::fill_n(out, count, 1.0F); }, out, columns, count);
}

void signs(bool negates) {
  auto* out = allocate<float>(64);
  Launch{1, {64, 1}}(
      "signs", [&] { std::fill_n(out, 64, negates ? -1.0F : 1.0F); }, out, negates, 64);
}

// As if another thread freed what the kernel could reach and does not use.
void free_during_launch() {
  const auto unused = std::bit_cast<CUdeviceptr>(ramp(64, 0));
  Launch{1, {1, 1}}(
      "count", [&] { cuMemFree(unused); }, unused);
}

void write_under_texture() {
  float* texels = ramp(64, 3);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_LINEAR, {}, 0};
  resource.res.linear = {std::bit_cast<CUdeviceptr>(texels), CU_AD_FORMAT_FLOAT, 1, 256};
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject line = 0;
  cuTexObjectCreate(&line, &resource, &sampling, nullptr);
  Launch{1, {1, 1}}(
      "count", [&] { texels[0] = 0; }, texels, line);
}

// A texture becomes unusable in some way, and then a launch has a number that equals its handle.
void outlive_texture(const std::string& way) {
  float* texels = ramp(64, 3);
  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY, {}, 0};
  resource.res.array.hArray = reinterpret_cast<CUarray>(texels);
  if (way == "memory" || way == "smaller") {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {std::bit_cast<CUdeviceptr>(texels), CU_AD_FORMAT_FLOAT, 1,
                           way == "smaller" ? 512U : 256U};
  }
  const CUDA_TEXTURE_DESC sampling{};
  CUtexObject handle = 0;
  cuTexObjectCreate(&handle, &resource, &sampling, nullptr);
  if (way == "memory") cuMemFree(resource.res.linear.devPtr);
  if (way == "array") cuArrayDestroy(resource.res.array.hArray);
  if (way == "context") cuCtxDestroy(nullptr);
  if (way == "device") cuCtxSetCurrent(reinterpret_cast<CUcontext>(texels));
  Launch{1, {1, 1}}(
      "count", [] {}, handle);
}

// The launch gets a tensor map with this bit cleared.
void change_tensor_map(int bit) {
  CUtensorMap map{};
  const cuuint64_t size = 64;
  const cuuint32_t box = 16;
  const cuuint32_t step = 1;
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, ramp(size, 0), &size, nullptr,
                         &box, &step, {}, {}, {}, {});
  map.opaque[bit / 64] &= ~(1ULL << bit % 64);
  Launch{1, {1, 1}}(
      "tiles", [] {}, std::bit_cast<std::array<char, sizeof map>>(map));
}

std::string contents_of(const std::string& file) {
  std::ostringstream contents;
  contents << std::ifstream(file).rdbuf();
  return contents.str();
}

void load_module(const std::string& file) {
  const std::string image = contents_of(file);
  cuModuleLoadData(nullptr, &image);
}

void in_threads(int count) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back([] { scale(1000, 2); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> steps(argv + 1, argv + argc);
  if (std::ranges::count(steps, "profiled") > 0) {
    cuptiSubscribe(
        nullptr, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
  }
  cuInit(0);
  int status = 0;
  for (const std::string& step : steps) {
    const std::string name = step.substr(0, step.find('='));
    const std::string value = step.substr(step.find('=') + 1);
    if (name == "module") load_module(value);
    if (name == "lazy-module") lazy_cubin = contents_of(value);
    if (name == "outlive-texture") outlive_texture(value);
    if (name == "change-map") change_tensor_map(std::stoi(value));
    if (name == "untimed")
      Launch{1, {1, 1}, 0, nullptr, 0}(
          "untimed", [] {}, 0);
    if (name == "fail-cupti") fail_cupti();
    if (name == "scale") scale(std::stoi(value), 2);
    if (name == "halve") scale(std::stoi(value), 0.5F);
    if (name == "idle") scale(std::stoi(value), 0);
    if (name == "graph") scale(std::stoi(value), 2, capturing_stream);
    if (name == "threads") in_threads(std::stoi(value));
    if (name == "mixed") mixed(CU_RESOURCE_TYPE_LINEAR);
    if (name == "mipmaps") mixed(CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
    if (name == "rows") rows(std::stoi(value));
    if (name == "signs") signs(value == "1");
    if (name == "free-during-launch") free_during_launch();
    if (name == "write-under-texture") write_under_texture();
    if (name == "surface")
      Launch{1, {1, 1}}(
          "surface", [] {}, CUsurfObject{7});
    if (name == "umask") std::printf("%o\n", ::umask(0));
    if (name == "print") std::puts(value.c_str());
    if (name == "status") status = std::stoi(value);
    if (name == "crash") static_cast<void>(std::raise(SIGSEGV));
    if (name == "quit") ::_exit(0);
  }
  return status;
}
