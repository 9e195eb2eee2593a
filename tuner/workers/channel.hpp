#pragma once

#include "core/device/binary.hpp"
#include "core/support/files.hpp"
#include "core/support/json.hpp"

namespace warptune {

/// Whole messages over a socket, as CBOR, whose strings may hold any bytes.
///
/// Candidates run in a worker because only the end of a process stops a hung kernel or clears a
/// sticky CUDA error; a thread would take the tuner with it. The parent sends an opening message,
/// and then one job at a time. Before each step that may hang, the worker says what it is about to
/// do, and the parent applies that step's time limit: one limit for a whole job could not tell a
/// slow load from a kernel that never ends. A worker may die at any point, so a closed socket or a
/// garbled message is an ordinary outcome, and never an exception.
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
