#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/cuda/cuda_backend.hpp"
#include "core/cuda/driver_version.hpp"
#include "core/cuda/objects.hpp"
#include "core/cuda/toolkit.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

class Memory final : public DeviceMemory {
 public:
  explicit Memory(CUdeviceptr address, std::shared_ptr<const void> owner = nullptr)
      : address_(address), owner_(std::move(owner)) {}

  [[nodiscard]] MemoryHandle handle() const override { return address_; }
  [[nodiscard]] std::unique_ptr<DeviceMemory> tail(std::size_t offset) const override {
    return std::make_unique<Memory>(address_ + offset);
  }

 private:
  CUdeviceptr address_;
  std::shared_ptr<const void> owner_;
};

CUdevice device_at(int index) {
  CUdevice device = 0;
  check(driver().cuDeviceGet(&device, index), "find the device");
  return device;
}

DeviceInfo inspect(int index) {
  const Driver& api = driver();
  const CUdevice device = device_at(index);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(api.cuDeviceGetAttribute(&value, which, device), "read a device attribute");
    return static_cast<std::uint64_t>(value);
  };
  std::array<char, 256> name{};
  check(api.cuDeviceGetName(name.data(), name.size(), device), "read the device's name");
  std::size_t memory = 0;
  check(api.cuDeviceTotalMem(&memory, device), "read the device's memory size");
  int version = 0;
  check(api.cuDriverGetVersion(&version), "read the driver's version");

  DeviceInfo info;
  info.backend = Backend::cuda;
  info.index = index;
  info.name = name.data();
  // This version of the call tells the instances of a divided GPU apart.
  CUresult (*read_uuid)(CUuuid*, CUdevice) = nullptr;
  api.library.find(read_uuid, "cuDeviceGetUuid_v2");
  if (CUuuid uuid{}; read_uuid != nullptr && read_uuid(&uuid, device) == CUDA_SUCCESS)
    info.uuid = format_uuid(std::bit_cast<std::array<unsigned char, 16>>(uuid));
  // Stored results hold this text, and go stale if its form changes.
  static const std::string own_version = read_driver_version();
  info.driver_version = fmt::format("{}{}CUDA {}", own_version, own_version.empty() ? "" : ", ",
                                    Release::of_number(version).text());
  info.compute_capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  info.architecture = fmt::format("sm_{}", info.compute_capability);
  info.sm_count = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  info.warp_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE);
  info.max_threads_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  info.max_threads_per_sm = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  info.max_shared_bytes = std::max(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                                   attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK));
  info.registers_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK);
  info.constant_bytes = attribute(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY);
  info.l2_bytes = attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
  info.memory_bytes = info.max_buffer_bytes = memory;
  info.max_block = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                    attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                    attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
  info.max_grid = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                   attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)};
  return info;
}

DeviceInfo describe_among_others(CUdevice device) {
  const std::vector<DeviceInfo> devices = list_devices();
  for (DeviceInfo found : devices) {
    if (device_at(found.index) != device) continue;
    found.count = std::ranges::count(devices, found.identity(), &DeviceInfo::identity);
    return found;
  }
  throw Error("the CUDA context is of a device that the driver does not list");
}

// Retaining a primary context that is not active would create it.
bool has_primary_context(CUdevice device) {
  unsigned flags = 0;
  int active = 0;
  check(driver().cuDevicePrimaryCtxGetState(device, &flags, &active), "inspect the device");
  return active != 0;
}

}  // namespace

Context::Context(DeviceInfo info) : info_(std::move(info)) {
  const CUdevice device = device_at(info_.index);
  check(driver().cuDevicePrimaryCtxRetain(&context_, device), "open the device");
  if (const CUresult result = driver().cuCtxGetId(context_, &id_); result != CUDA_SUCCESS) {
    driver().cuDevicePrimaryCtxRelease(device);
    throw_error(result, "open the device");
  }
  retained_ = device;
}

Context::Context(DeviceInfo info, CUcontext foreign) : info_(std::move(info)), context_(foreign) {
  check(driver().cuCtxGetId(context_, &id_), "use the application's context");
}

// NOLINTNEXTLINE(bugprone-exception-escape): driver() throws only until it has loaded
Context::~Context() {
  if (retained_) driver().cuDevicePrimaryCtxRelease(*retained_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): driver() throws only until it has loaded
bool Context::is_gone() const noexcept {
  unsigned long long now = 0;
  return driver().cuCtxGetId(context_, &now) != CUDA_SUCCESS || now != id_;
}

std::unique_ptr<DeviceMemory> Context::allocate(std::size_t bytes) {
  const Current current(*this);
  auto owner = std::make_shared<Owned<CUdeviceptr>>(shared_from_this(), driver().cuMemFree);
  const std::string action = "allocate " + format_bytes(static_cast<double>(bytes));
  check(driver().cuMemAlloc(owner->out(), std::max<std::size_t>(bytes, 1)), action.c_str());
  return std::make_unique<Memory>(owner->get(), owner);
}

std::shared_ptr<void> Context::allocate_pinned(std::size_t bytes) {
  const Current current(*this);
  auto owner = std::make_shared<Owned<void*>>(shared_from_this(), driver().cuMemFreeHost);
  const std::string action = "pin " + format_bytes(static_cast<double>(bytes));
  check(driver().cuMemHostAlloc(owner->out(), std::max<std::size_t>(bytes, 1),
                                CU_MEMHOSTALLOC_PORTABLE),
        action.c_str());
  return {owner, owner->get()};
}

std::shared_ptr<void> Context::make_current() {
  return std::make_shared<Current>(*this);
}

void Context::allow_profiling(bool allowed) {
  // cudaProfiler.h declares these, and is not in every toolkit.
  CUresult (*switch_profiler)() = nullptr;
  driver().library.require(switch_profiler, allowed ? "cuProfilerStart" : "cuProfilerStop");
  const Current current(*this);
  check(switch_profiler(), "signal the profiler");
}

bool Context::is_mps_client() const {
  // CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which the first headers and drivers of CUDA 12 lack.
  constexpr auto mps_enabled = static_cast<CUdevice_attribute>(133);
  int value = 0;
  return driver().cuDeviceGetAttribute(&value, mps_enabled, device_at(info_.index)) ==
             CUDA_SUCCESS &&
         value == 1;
}

std::vector<DeviceInfo> list_devices() {
  // The driver settles its devices when it starts, so one look serves every kernel that is opened.
  static const std::vector<DeviceInfo> listed = [] {
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "count the devices");
    std::vector<DeviceInfo> devices;
    for (int index = 0; index < count; ++index) devices.push_back(inspect(index));
    return devices;
  }();
  return listed;
}

void* current_context() {
  // An application that has not started the driver has no context, and may not want it started.
  const std::unique_ptr<void, int (*)(void*)> loaded(
      ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), ::dlclose);
  if (!loaded) return nullptr;
  const auto get =
      reinterpret_cast<decltype(&::cuCtxGetCurrent)>(::dlsym(loaded.get(), "cuCtxGetCurrent"));
  CUcontext context = nullptr;
  return get != nullptr && get(&context) == CUDA_SUCCESS ? context : nullptr;
}

std::shared_ptr<DeviceContext> adopt_context(void* handle) {
  auto* const context = static_cast<CUcontext>(handle);
  unsigned long long id = 0;
  check(driver().cuCtxGetId(context, &id), "use the application's context");
  const Current current(context);
  CUdevice device = 0;
  check(driver().cuCtxGetDevice(&device), "find the context's device");
  DeviceInfo info = describe_among_others(device);
  if (has_primary_context(device)) {
    auto primary = std::make_shared<Context>(info);
    if (primary->handle() == context) return primary;
  }
  return std::make_shared<Context>(std::move(info), context);
}

std::shared_ptr<DeviceContext> open_device(const DeviceInfo& device) {
  return std::make_shared<Context>(device);
}

}  // namespace warptune::cuda
