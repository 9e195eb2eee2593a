#include <fmt/core.h>

#include <array>
#include <optional>
#include <tuple>
#include <vector>

#include "core/cuda/cubin.hpp"
#include "core/cuda/objects.hpp"

namespace warptune::cuda {
namespace {

constexpr std::uint64_t largest_portable_cluster = 8;

CUstream stream_for(Destination to) {
  return to.queue != nullptr ? stream_of(*to.queue) : static_cast<CUstream>(to.foreign);
}

unsigned narrow(std::uint64_t value) {
  return static_cast<unsigned>(value);
}

CUlaunchAttribute cluster_attribute(const Dim3& blocks) {
  CUlaunchAttribute attribute{};
  attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attribute.value.clusterDim = {narrow(blocks[0]), narrow(blocks[1]), narrow(blocks[2])};
  return attribute;
}

CUlaunchConfig launch_config(const LaunchShape& shape, CUstream stream,
                             std::span<CUlaunchAttribute> attributes) {
  return {narrow(shape.grid[0]),      narrow(shape.grid[1]),
          narrow(shape.grid[2]),      narrow(shape.block[0]),
          narrow(shape.block[1]),     narrow(shape.block[2]),
          narrow(shape.shared_bytes), stream,
          attributes.data(),          narrow(attributes.size())};
}

class ModuleVariable final : public DeviceVariable {
 public:
  ModuleVariable(const Context& context, CUdeviceptr address, std::size_t bytes)
      : context_(context), address_(address), bytes_(bytes) {}

  [[nodiscard]] std::size_t bytes() const override { return bytes_; }

  void assign(Destination to, Address from, std::size_t bytes) override {
    const Current current(context_);
    check_accepted(driver().cuMemcpyDtoDAsync(address_ + from.offset, from.memory + from.offset,
                                              bytes, stream_for(to)),
                   "copy an argument to its variable");
  }

  void fetch(Destination to, MemoryHandle into, std::size_t bytes) override {
    const Current current(context_);
    check_accepted(driver().cuMemcpyDtoDAsync(into, address_, bytes, stream_for(to)),
                   "copy an output from its variable");
  }

 private:
  const Context& context_;
  CUdeviceptr address_;
  std::size_t bytes_;
};

class Kernel final : public DeviceKernel {
 public:
  Kernel(std::shared_ptr<Context> context, const Binary& binary)
      : context_(std::move(context)),
        module_(context_, driver().cuModuleUnload),
        compiled_(binary.resources),
        variables_(variables_in_cubin(binary.image)),
        has_data_(has_data_sections(binary.image)),
        parameter_sizes_(binary.parameter_sizes) {
    const Current current(*context_);
    check_accepted(driver().cuModuleLoadData(module_.out(), binary.image.data()),
                   "load the kernel");
    check_accepted(driver().cuModuleGetFunction(&function_, module_.get(), binary.symbol.c_str()),
                   "find the kernel in its binary");
    opted_in_bytes_ = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  }

  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  // Unloading a module does not wait for its launches.
  // NOLINTNEXTLINE(bugprone-exception-escape): driver() throws only until it has loaded
  ~Kernel() override {
    if (context_->is_gone()) return;
    const Current current(*context_);
    driver().cuCtxSynchronize();
  }

  void launch(DeviceQueue& queue, const LaunchShape& shape,
              std::span<const RawArgument> arguments) override {
    check_arguments(parameter_sizes_, arguments);
    const Current current(*context_);
    configure(shape);
    pointers_.clear();
    for (const RawArgument& argument : arguments) pointers_.push_back(argument.data);
    submit({&queue}, shape, pointers_.data());
  }

  void prepare(const LaunchShape& shape, std::span<const std::size_t> argument_sizes) override {
    check_arguments(parameter_sizes_, placeholders(argument_sizes));
    const Current current(*context_);
    configure(shape);
    check_block_size(shape);
    if (!shape.cooperative) return;
    const std::uint64_t resident = blocks_per_sm(shape) * context_->info().sm_count;
    if (volume(shape.grid) <= resident) return;
    throw LaunchRefused(
        fmt::format("a cooperative grid of {} blocks exceeds the {} that fit at once",
                    volume(shape.grid), resident));
  }

  void submit(Destination to, const LaunchShape& shape, const void* const* values) override {
    const Current current(*context_);
    const auto& [grid, block, cluster] = std::tie(shape.grid, shape.block, shape.cluster);
    void** const parameters = const_cast<void**>(values);
    const CUresult result =
        shape.cooperative || cluster[0] * cluster[1] * cluster[2] > 1
            ? launch_with_attributes(stream_for(to), shape, parameters)
            : driver().cuLaunchKernel(function_, narrow(grid[0]), narrow(grid[1]), narrow(grid[2]),
                                      narrow(block[0]), narrow(block[1]), narrow(block[2]),
                                      narrow(shape.shared_bytes), stream_for(to), parameters,
                                      nullptr);
    if (result != CUDA_SUCCESS) report_refusal(result, to, shape);
  }

  bool set_constant(DeviceQueue& queue, const std::string& name, MemoryHandle from,
                    std::size_t bytes) override {
    if (const auto variable = find_variable(name, bytes)) variable->assign({&queue}, {from}, bytes);
    return true;
  }

  [[nodiscard]] bool has_state() const override { return has_data_; }

  std::unique_ptr<DeviceVariable> find_variable(const std::string& name,
                                                std::size_t bytes) override {
    const auto symbol = cuda::find_variable(variables_, name);
    if (!symbol) return nullptr;
    const Current current(*context_);
    CUdeviceptr address = 0;
    std::size_t capacity = 0;
    check_accepted(driver().cuModuleGetGlobal(&address, &capacity, module_.get(), symbol->c_str()),
                   "find a variable");
    if (bytes > capacity) {
      throw LaunchRefused(
          fmt::format("'{}' is given {} bytes, but the kernel declares {}", name, bytes, capacity));
    }
    return std::make_unique<ModuleVariable>(*context_, address, capacity);
  }

  std::uint64_t resident_blocks(const LaunchShape& shape) override {
    const Current current(*context_);
    configure(shape);
    check_block_size(shape);
    return blocks_per_sm(shape);
  }

  std::uint64_t resident_clusters(const LaunchShape& shape) override {
    if (context_->info().compute_capability < 90) {
      throw LaunchRefused("occupancy.clusters needs compute capability 9.0");
    }
    const Current current(*context_);
    configure(shape);
    check_block_size(shape);
    // These are 0 unless the source has __cluster_dims__.
    const Dim3 declared{attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                        attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                        attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
    LaunchShape one = shape;
    one.grid = volume(declared) > 0 ? declared : shape.cluster;
    CUlaunchAttribute cluster = cluster_attribute(one.grid);
    const CUlaunchConfig config = launch_config(one, nullptr, {&cluster, 1});
    int clusters = 0;
    check_accepted(driver().cuOccupancyMaxActiveClusters(&clusters, function_, &config),
                   "compute the occupancy of clusters");
    return static_cast<std::uint64_t>(clusters);
  }

  Resources resources(const LaunchShape& shape) override {
    const Current current(*context_);
    configure(shape);
    Resources resources = compiled_;
    resources.registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
    resources.shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) + shape.shared_bytes;
    const DeviceInfo& device = context_->info();
    const std::uint64_t warps = (volume(shape.block) + device.warp_size - 1) / device.warp_size;
    resources.occupancy = static_cast<double>(warps * device.warp_size * blocks_per_sm(shape)) /
                          static_cast<double>(device.max_threads_per_sm);
    return resources;
  }

 private:
  [[nodiscard]] std::uint64_t attribute(CUfunction_attribute which) const {
    int value = 0;
    check_accepted(driver().cuFuncGetAttribute(&value, which, function_), "inspect the kernel");
    return static_cast<std::uint64_t>(value);
  }

  [[nodiscard]] std::uint64_t blocks_per_sm(const LaunchShape& shape) const {
    int blocks = 0;
    check_accepted(
        driver().cuOccupancyMaxActiveBlocksPerMultiprocessor(
            &blocks, function_, static_cast<int>(volume(shape.block)), shape.shared_bytes),
        "compute the occupancy");
    return static_cast<std::uint64_t>(blocks);
  }

  void configure(const LaunchShape& shape) {
    const auto set = [&](CUfunction_attribute which, int value, const char* action) {
      check_accepted(driver().cuFuncSetAttribute(function_, which, value), action);
    };
    if (shape.shared_bytes > opted_in_bytes_) {
      set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(shape.shared_bytes),
          "give the kernel this much shared memory");
      opted_in_bytes_ = shape.shared_bytes;
    }
    if (shape.shared_carveout != carveout_) {
      set(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
          shape.shared_carveout ? static_cast<int>(*shape.shared_carveout) : -1,
          "set the shared-memory carve-out");
      carveout_ = shape.shared_carveout;
    }
    if (!large_clusters_ && volume(shape.cluster) > largest_portable_cluster) {
      set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1, "allow clusters this large");
      large_clusters_ = true;
    }
  }

  [[gnu::noinline]] CUresult launch_with_attributes(CUstream stream, const LaunchShape& shape,
                                                    void** values) const {
    std::array<CUlaunchAttribute, 2> attributes;  // NOLINT: only those counted are read
    unsigned count = 0;
    if (shape.cooperative) {
      attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
      attributes[count++].value.cooperative = 1;
    }
    if (shape.cluster[0] * shape.cluster[1] * shape.cluster[2] > 1) {
      attributes[count++] = cluster_attribute(shape.cluster);
    }
    const CUlaunchConfig config = launch_config(shape, stream, {attributes.data(), count});
    return driver().cuLaunchKernelEx(&config, function_, values, nullptr);
  }

  [[gnu::cold]] void report_refusal(CUresult result, Destination to,
                                    const LaunchShape& shape) const {
    if (result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES || result == CUDA_ERROR_INVALID_VALUE) {
      check_block_size(shape);
    }
    const bool wrong_stream = result == CUDA_ERROR_INVALID_HANDLE && to.queue == nullptr;
    check_accepted(result,
                   wrong_stream
                       ? "launch on this stream, which must be of the kernel's device and context"
                       : "launch the kernel");
  }

  void check_block_size(const LaunchShape& shape) const {
    const std::uint64_t most = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    if (volume(shape.block) <= most) return;
    throw LaunchRefused(fmt::format(
        "a block of {} threads is too large: the kernel's {} registers a thread, or its "
        "__launch_bounds__, allow {}",
        volume(shape.block), attribute(CU_FUNC_ATTRIBUTE_NUM_REGS), most));
  }

  std::shared_ptr<Context> context_;
  Owned<CUmodule> module_;
  CUfunction function_ = nullptr;
  Resources compiled_;
  std::vector<std::string> variables_;
  bool has_data_;
  std::vector<std::size_t> parameter_sizes_;
  std::vector<const void*> pointers_;
  std::uint64_t opted_in_bytes_ = 0;
  std::optional<std::uint64_t> carveout_;
  bool large_clusters_ = false;
};

}  // namespace

std::unique_ptr<DeviceKernel> Context::load(const Binary& binary) {
  return std::make_unique<Kernel>(shared_from_this(), binary);
}

}  // namespace warptune::cuda
