#pragma once

#include <warptune/error.hpp>

#include <map>

#include "recorder/contents.hpp"
#include "recorder/launch_call.hpp"
#include "recorder/resources.hpp"

namespace warptune::recorder {

/// The launch's stream did not finish in time. It may be waiting for the host.
class StreamIsBlocked : public Error {
 public:
  using Error::Error;
};

/// One launch with all that it can reach. Both steps run inside the application's call, so that
/// nothing else gets onto the stream between them. Each throws Error.
class Capture {
 public:
  /// Waits for the work before the launch, and stores the memory as the kernel will find it.
  Capture(const recorded::Request& request, const Resources& resources, const LaunchCall& call);
  /// Waits for the kernel, and stores what it has changed.
  recorded::Launch finish();

 private:
  void wait_for_stream() const;
  void capture_variables(CUfunction function);
  void follow_parameter(const recorded::Bytes& bytes);
  void follow_address(std::uint64_t address);
  void follow_tensor_map(std::span<const std::uint8_t> bytes);
  void capture_before(recorded::Memory& memory);

  const Resources& resources_;
  CUcontext context_;
  CUstream stream_;
  ContentStore store_;
  std::vector<AddressRange> allocated_;
  recorded::Launch launch_;
  std::map<std::uint64_t, recorded::Memory> allocations_;
  /// The addresses of those whose contents are still to be stored.
  std::vector<std::uint64_t> unread_;
  /// Of the textures that lie in linear memory.
  std::vector<std::uint64_t> texture_addresses_;
};

/// The aligned 8-byte words.
std::vector<std::uint64_t> words_in(const recorded::Bytes& bytes);

}  // namespace warptune::recorder
