#pragma once

#include <memory>
#include <optional>
#include <string>

namespace warptune {

/// Carries bytes between the ranks of a job. What one rank sends another on one topic arrives in
/// order. No call waits, since a blocking MPI call spins on a core that timing may need.
class Messenger {
 public:
  enum class Topic { group, search };
  struct Packet {
    int sender = 0;
    std::string bytes;
  };

  virtual ~Messenger() = default;
  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  virtual void send(int receiver, Topic topic, std::string bytes) = 0;
  virtual std::optional<Packet> poll(Topic topic) = 0;
};

/// Joins the job, once in a process. MPI is in a module of its own, so that the program starts
/// without it. Throws Error where the module or MPI is missing.
std::unique_ptr<Messenger> start_mpi();

}  // namespace warptune
