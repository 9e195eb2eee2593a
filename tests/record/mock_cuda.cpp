#include "tests/record/mock_cuda.hpp"

#include <cupti.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <span>

struct CUstream_st {};

namespace {

struct Mock {
  std::recursive_mutex mutex;
  std::map<CUdeviceptr, std::vector<char>> allocations;
  std::map<std::string, std::array<float, 4>> variables;
  CUpti_CallbackFunc callback = nullptr;
  void* subscriber = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled;
  CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
  std::vector<CUpti_ActivityKernel9> records;
  std::set<std::string> symbols;
  CUstream_st stream;
  CUcontext context = nullptr;
  std::map<CUfunction, CUfunc_st> loaded;
};

// The recorder's exit handler comes after the destructors of statics.
Mock& mock() {
  static Mock* const state = new Mock;
  return *state;
}

void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (mock().enabled.contains({domain, id})) mock().callback(mock().subscriber, domain, id, data);
}

CUresult traced(CUpti_CallbackId id, const auto& arguments, const std::function<void()>& body) {
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{};
  data.context = mock().context;
  data.functionParams = &arguments;
  data.functionReturnValue = &result;
  call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  {
    const std::scoped_lock lock(mock().mutex);
    body();
  }
  data.callbackSite = CUPTI_API_EXIT;
  call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  return result;
}

template <typename T>
CUresult give(T* place, auto value) {
  *place = static_cast<T>(value);
  return CUDA_SUCCESS;
}

}  // namespace

CUstream_st* const capturing_stream = new CUstream_st;

void fail_cupti() {
  CUpti_StateData data{};
  data.notification = {CUPTI_ERROR_OUT_OF_MEMORY, "no room"};
  call_back(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
}

// NOLINTBEGIN(readability-named-parameter, readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned) {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  void* library = path != nullptr ? ::dlopen(path, RTLD_NOW) : nullptr;
  if (library != nullptr) reinterpret_cast<int (*)()>(::dlsym(library, "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return give(&mock().context, context);
}
CUresult cuStreamGetCtx(CUstream, CUcontext* context) {
  return give(context, mock().context);
}

CUresult cuCtxDestroy(CUcontext context) {
  CUpti_ResourceData resource{};
  resource.context = context;
  call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &resource);
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  return traced(CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2, cuMemFree_v2_params{address}, [&] {
    // Its address is not to be given out again.
    mock().allocations.at(address).clear();
  });
}

CUresult cuArrayDestroy(CUarray array) {
  return traced(CUPTI_DRIVER_TRACE_CBID_cuArrayDestroy, cuArrayDestroy_params{array}, [] {});
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return traced(CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, cuMemAlloc_v2_params{address, bytes}, [&] {
    std::vector<char> memory(bytes);
    *address = std::bit_cast<CUdeviceptr>(memory.data());
    mock().allocations[*address] = std::move(memory);
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  const std::scoped_lock lock(mock().mutex);
  for (const auto& [start, memory] : mock().allocations) {
    if (address - start >= memory.size()) continue;
    *base = start;
    return give(bytes, memory.size());
  }
  return CUDA_ERROR_NOT_FOUND;
}

// It answers the recorder's one question: the range's start and size, and the kind of memory.
CUresult cuPointerGetAttributes(unsigned, CUpointer_attribute*, void** answers,
                                CUdeviceptr address) {
  const CUresult found = cuMemGetAddressRange(static_cast<CUdeviceptr*>(answers[0]),
                                              static_cast<size_t*>(answers[1]), address);
  return give(static_cast<unsigned*>(answers[2]), found == CUDA_SUCCESS ? CU_MEMORYTYPE_DEVICE : 0);
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream) {
  const std::scoped_lock lock(mock().mutex);
  const auto holds = [&](const auto& named) {
    const auto& contents = named.second;
    const std::size_t size = std::span(contents).size_bytes();
    return bytes <= size && from - std::bit_cast<CUdeviceptr>(contents.data()) <= size - bytes;
  };
  if (std::ranges::none_of(mock().allocations, holds) &&
      std::ranges::none_of(mock().variables, holds))
    return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(to, std::bit_cast<void*>(from), bytes);
  return CUDA_SUCCESS;
}

// The image is a std::string that holds a cubin.
CUresult cuModuleLoadData(CUmodule*, const void* image) {
  const auto& cubin = *static_cast<const std::string*>(image);
  CUpti_ModuleResourceData module{1, cubin.size(), cubin.data()};
  CUpti_ResourceData resource{};
  resource.resourceDescriptor = &module;
  call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &resource);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule, const char* name) {
  auto& variable = mock().variables[name];
  *address = std::bit_cast<CUdeviceptr>(variable.data());
  return give(bytes, sizeof variable);
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  return traced(CUPTI_DRIVER_TRACE_CBID_cuTexObjectCreate,
                cuTexObjectCreate_params{texture, resource, sampling, view}, [&] { *texture = 3; });
}

CUresult cuTensorMapEncodeTiled(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* shape, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  const cuTensorMapEncodeTiled_params given{map, type,  rank,       address, shape,     strides,
                                            box, steps, interleave, swizzle, promotion, fill};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuTensorMapEncodeTiled, given,
                [&] { std::memset(map, 0xff, sizeof *map); });
}

CUresult cuKernelGetName(const char** name, CUkernel kernel) {
  return give(name, reinterpret_cast<CUfunction>(kernel)->symbol.c_str());
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel handle) {
  auto* const kernel = reinterpret_cast<CUfunction>(handle);
  // The real driver may crash on a function here.
  if (kernel->lazy_cubin == nullptr) std::abort();
  const auto [loaded, is_new] = mock().loaded.insert_or_assign(kernel, *kernel);
  loaded->second.lazy_cubin = nullptr;
  if (is_new) cuModuleLoadData(nullptr, kernel->lazy_cubin);
  return give(function, &loaded->second);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** values, void** extra) {
  const cuLaunchKernel_params given{kernel,  grid_x,       grid_y, grid_z, block_x, block_y,
                                    block_z, shared_bytes, stream, values, extra};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, given, [&] {
    if (stream != capturing_stream) kernel->body(values);
    CUpti_ActivityKernel9 record{};
    record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    record.name = mock().symbols.insert(kernel->symbol).first->c_str();
    record.start = kernel->nanoseconds > 0 ? 1 : 0;
    record.end = record.start + kernel->nanoseconds;
    record.gridX = static_cast<int>(grid_x);
    record.gridY = static_cast<int>(grid_y);
    record.gridZ = static_cast<int>(grid_z);
    record.blockX = static_cast<int>(block_x);
    record.blockY = static_cast<int>(block_y);
    record.blockZ = static_cast<int>(block_z);
    record.dynamicSharedMemory = static_cast<int>(shared_bytes);
    record.graphId = stream == capturing_stream ? 1 : 0;
    mock().records.push_back(record);
  });
}

CUresult cuFuncGetParamInfo(CUfunction kernel, size_t index, size_t* offset, size_t* bytes) {
  if (kernel->lazy_cubin != nullptr) return CUDA_ERROR_INVALID_HANDLE;
  *offset = 0;
  return index < kernel->parameter_sizes.size() ? give(bytes, kernel->parameter_sizes[index])
                                                : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction kernel) {
  if (kernel->lazy_cubin != nullptr) return CUDA_ERROR_INVALID_HANDLE;
  return give(value, attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 72 : -1);
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return give(status, stream == capturing_stream ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                 : CU_STREAM_CAPTURE_STATUS_NONE);
}
CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  std::strncpy(name, "Mock GPU", length - 1);
  return CUDA_SUCCESS;
}
CUresult cuFuncGetName(const char** name, CUfunction kernel) {
  if (kernel->lazy_cubin != nullptr) return CUDA_ERROR_INVALID_HANDLE;
  return give(name, kernel->symbol.c_str());
}
CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return give(stream, &mock().stream);
}

#define WARPTUNE_QUOTE(symbol) #symbol
#define WARPTUNE_ANSWER(function, result)                     \
  CUresult answer_##function() asm(WARPTUNE_QUOTE(function)); \
  CUresult answer_##function() {                              \
    return result;                                            \
  }
#define WARPTUNE_SUCCEED(function) WARPTUNE_ANSWER(function, CUDA_SUCCESS)
#define WARPTUNE_REFUSE(function) WARPTUNE_ANSWER(function, CUDA_ERROR_NOT_SUPPORTED)
WARPTUNE_SUCCEED(cuCtxPushCurrent)
WARPTUNE_SUCCEED(cuCtxPopCurrent)
WARPTUNE_SUCCEED(cuCtxGetCurrent)
WARPTUNE_SUCCEED(cuCtxGetDevice)
WARPTUNE_SUCCEED(cuThreadExchangeStreamCaptureMode)
WARPTUNE_SUCCEED(cuStreamDestroy)
WARPTUNE_SUCCEED(cuEventCreate)
WARPTUNE_SUCCEED(cuEventDestroy)
WARPTUNE_SUCCEED(cuEventRecord)
WARPTUNE_SUCCEED(cuEventQuery)
WARPTUNE_SUCCEED(cuStreamSynchronize)
WARPTUNE_SUCCEED(cuFuncGetModule)
WARPTUNE_REFUSE(cuGetErrorName)
WARPTUNE_REFUSE(cuMemcpyAsync)
WARPTUNE_REFUSE(cuMemcpy3DAsync)
WARPTUNE_REFUSE(cuArray3DGetDescriptor)

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void* data) {
  if (mock().callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  mock().callback = callback;
  mock().subscriber = data;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  mock().enabled.insert({domain, id});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  mock().request_buffer = request;
  mock().complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t) {
  std::unique_lock lock(mock().mutex);
  const std::vector<CUpti_ActivityKernel9> records = std::move(mock().records);
  lock.unlock();
  for (const CUpti_ActivityKernel9& record : records) {
    std::uint8_t* buffer = nullptr;
    std::size_t bytes = 0;
    std::size_t most_records = 0;
    mock().request_buffer(&buffer, &bytes, &most_records);
    std::memcpy(buffer, &record, sizeof record);
    mock().complete_buffer(nullptr, 0, buffer, bytes, sizeof record);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  *dropped = 0;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetResultString(CUptiResult, const char**) {
  return CUPTI_ERROR_NOT_SUPPORTED;
}
// NOLINTEND(readability-named-parameter, readability-inconsistent-declaration-parameter-name)
