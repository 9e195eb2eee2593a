#pragma once

#include "core/device/binary.hpp"
#include "core/support/files.hpp"
#include "core/support/json.hpp"

namespace warptune {

/// Whole messages over a socket, as CBOR, whose strings may hold any bytes.
class Channel {
 public:
  explicit Channel(FileDescriptor socket = FileDescriptor()) : socket_(std::move(socket)) {}

  // Each is false once the other end has gone.
  bool send(const Json& message);
  bool receive(Json& message);

  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  bool receive_bytes(void* bytes, std::size_t count);

  FileDescriptor socket_;
};

/// From the packed binary in a message. Throws Error where it is damaged.
Binary binary_in(const Json& packed);

/// Where a worker finds its end of the channel.
constexpr int worker_channel_descriptor = 3;

}  // namespace warptune
