#pragma once

#include <warptune/device.hpp>
#include <warptune/options.hpp>
#include <warptune/stream.hpp>
#include <warptune/values.hpp>

#include <array>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace warptune {

namespace detail {
class KernelState;
}

/// A space's kernel on one device, launched in whichever configuration suits the problem. It never
/// writes to a cache, and a damaged one only costs a warning. Threads may share a Kernel. It must
/// outlive any graph that holds its launches.
class Kernel {
 public:
  /// On the default Device among those that the space's back ends allow.
  explicit Kernel(const std::filesystem::path& space, const Options& options = {});
  Kernel(const Device& device, const std::filesystem::path& space, const Options& options = {});
  Kernel(Kernel&& other) noexcept;
  Kernel& operator=(Kernel&& other) noexcept;
  ~Kernel();

  [[nodiscard]] const Device& device() const;

  /// Queues a launch on the device's own stream. `arguments` are the space's, in order, without
  /// the inputs in variables: for a buffer, a table or a tensor map a Buffer, a CUDA device
  /// pointer, a span of device memory or a cl_mem; a number, which is converted to the stated type;
  /// a struct; or a texture object. Throws InputError where they do not fit the space.
  template <typename... Arguments>
  void launch(const Problem& problem, const Arguments&... arguments) const {
    launch_list(problem, List<Arguments...>{detail::Argument(arguments)...});
  }

  /// The same on a Stream, or on the application's own cudaStream_t, CUstream or cl_command_queue.
  /// Null is CUDA's default stream, and on OpenCL the device's own.
  template <typename... Arguments>
  void launch_on(const Stream& stream, const Problem& problem,
                 const Arguments&... arguments) const {
    launch_list(stream, problem, List<Arguments...>{detail::Argument(arguments)...});
  }
  template <typename... Arguments>
  void launch_on(void* stream, const Problem& problem, const Arguments&... arguments) const {
    launch_list(stream, problem, List<Arguments...>{detail::Argument(arguments)...});
  }

  /// Does now what the problem's first launch would: choosing, and loading or compiling. From then
  /// on a launch neither waits nor allocates, so a graph may capture it.
  void prepare(const Problem& problem) const;

  /// What launch() runs for this problem. Loads it, to be sure that it can run.
  [[nodiscard]] Choice choice(const Problem& problem) const;

  /// Gives an input in a __constant__ or __device__ variable its contents for all later launches: a
  /// vector, an array or a span, or one number or struct. Launches on the application's own streams
  /// must have finished.
  template <typename Values>
  void set_constant(std::string_view name, const Values& contents) {
    if constexpr (requires { std::data(contents); }) {
      using T = std::remove_cvref_t<decltype(*std::data(contents))>;
      set_constant_from(name, detail::Argument(Buffer<T>(device(), contents)));
    } else {
      static_assert(!std::is_pointer_v<Values>, "pass the contents, not a pointer to them");
      set_constant(name, std::span(&contents, 1));
    }
  }

 private:
  friend struct detail::Access;
  template <typename... Arguments>
  using List = std::array<detail::Argument, sizeof...(Arguments)>;
  using Span = std::span<const detail::Argument>;

  void launch_list(const Problem& problem, Span arguments) const;
  void launch_list(const Stream& stream, const Problem& problem, Span arguments) const;
  void launch_list(void* stream, const Problem& problem, Span arguments) const;
  void set_constant_from(std::string_view name, const detail::Argument& buffer);

  std::unique_ptr<detail::KernelState> state_;
};

}  // namespace warptune
