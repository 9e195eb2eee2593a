#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/device/compiler.hpp"

namespace warptune {

/// Decides how many requests go into one call of nvcc. Requests that may share a call form a
/// family. Its members are compiled singly until one has compiled, which is from then on the
/// control that shows whether a batch has changed the machine code.
class BatchPlanner {
 public:
  /// Empty for a request that is always compiled alone. `kernel` is its name in the space.
  static std::string family_of(const CompileRequest& request, const std::string& kernel);

  struct Control {
    CompileRequest request;
    std::string digest;
  };
  /// `share_of_limit` is the time that it took, over the limit on one call.
  void note_single(const std::string& family, Control compiled, double share_of_limit);
  void note_batch(const std::string& family, std::size_t size, BatchOutcome outcome);

  /// `unfinished` counts the family's requests that wait or are being compiled. They are spread
  /// evenly, since the last batch to end sets the time and each one parses the headers again.
  [[nodiscard]] std::size_t batch_size(const std::string& family, std::size_t unfinished,
                                       std::size_t workers) const;
  [[nodiscard]] const Control& control_of(const std::string& family) const {
    return families_.at(family).control;
  }

 private:
  struct Family {
    Control control;
    std::size_t most_requests;
  };
  std::map<std::string, Family> families_;
};

}  // namespace warptune
