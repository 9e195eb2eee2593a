#pragma once

#include "core/cuda/standard_headers.hpp"

namespace warptune::cuda {

/// Brings the standard headers to one compilation.
///
/// Before CUDA 12.6 libcu++ includes its own headers by names such as "climits", and NVRTC prefers
/// a header in memory to the one beside the including file. For those releases the headers go to a
/// temporary folder, which NVRTC searches later.
class SuppliedHeaders {
 public:
  /// `headers` must outlive this.
  SuppliedHeaders(const Headers& headers, Release release);
  SuppliedHeaders(const SuppliedHeaders&) = delete;
  SuppliedHeaders& operator=(const SuppliedHeaders&) = delete;
  ~SuppliedHeaders();

  [[nodiscard]] const std::vector<const Headers::value_type*>& in_memory() const {
    return in_memory_;
  }
  /// Empty where all are in memory. It must be searched before the toolkit's folders.
  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  [[nodiscard]] bool write(const Headers::value_type& header) const;

  std::vector<const Headers::value_type*> in_memory_;
  fs::path folder_;
};

}  // namespace warptune::cuda
