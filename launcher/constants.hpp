#pragma once

#include <atomic>
#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "core/space/space.hpp"
#include "launcher/access.hpp"

namespace warptune {

/// The contents of a Kernel's constant memory, and of the __device__ variables that it only reads,
/// kept the same in every configuration that is loaded. All but check() needs the owner's lock.
class Constants {
 public:
  Constants(const Space& space, detail::DeviceState& device);

  /// Throws InputError for an unknown name or elements of another type.
  void set(std::string_view name, const detail::Argument& buffer);
  /// Gives the kernel what has been set, and from now on what will be. It must outlive this.
  void attach(DeviceKernel& kernel);

  /// Throws InputError unless each holds its `bytes`, which are by argument.
  void check(std::span<const std::size_t> bytes) const {
    for (const std::size_t index : indices_) {
      if (tables_[index].bytes < static_cast<std::int64_t>(bytes[index]))
        refuse(index, bytes[index]);
    }
  }
  /// Of the argument at `index`, which must have passed check().
  [[nodiscard]] const MemoryHandle& handle(std::size_t index) const {
    return tables_[index].memory->handle;
  }

 private:
  struct Table {
    std::shared_ptr<detail::MemoryState> memory;
    /// Negative until it is set.
    std::atomic<std::int64_t> bytes = -1;
  };
  [[noreturn]] void refuse(std::size_t index, std::size_t bytes) const;
  void upload(DeviceKernel& kernel, std::size_t index, const detail::MemoryState& memory);

  const std::vector<ArgumentSpec>& specs_;
  detail::DeviceState& device_;
  /// Of those arguments.
  std::vector<std::size_t> indices_;
  /// By argument.
  std::vector<Table> tables_;
  std::set<DeviceKernel*> kernels_;
};

}  // namespace warptune
