#pragma once

#include "core/program/translate.hpp"

namespace warptune {

/// What Kernel Tuner puts before a kernel's source, as far as the sources can notice it: the
/// parameters, the block and grid sizes, and `kernel_tuner`.
class KernelTunerPrefix {
 public:
  /// `other_words` count as mentioned, like those of the sources.
  KernelTunerPrefix(const Instance& instance, const KernelSpec& kernel, const Bindings& bindings,
                    const Words& other_words);

  [[nodiscard]] const Macros& macros() const { return macros_; }
  /// Declares the unroll factors, which #pragma unroll does not take as macros, and removes the
  /// pragmas of those that are 0.
  void apply_unroll_factors(CompileRequest& request) const;

 private:
  Macros macros_;
  std::string declarations_;
  std::vector<std::string> not_unrolled_;
};

}  // namespace warptune
