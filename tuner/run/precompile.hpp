#pragma once

#include <deque>
#include <functional>

#include "tuner/workers/compile_pool.hpp"

namespace warptune {

struct CompiledKernel {
  /// As the space names it.
  std::string name;
  std::string digest;
  /// With the launch's dynamic shared memory.
  Resources resources;
  std::vector<std::size_t> parameter_sizes{};
};

struct CompiledCandidate {
  Settings config;
  /// The compiler's log. Empty where every kernel compiled.
  std::string error;
  /// False where the cache had all that it needs.
  bool compiled_now = false;
  std::vector<CompiledKernel> kernels;
};

/// Fills the cache of binaries for one problem, as tuning would, but runs nothing. So it needs the
/// device's description, and on CUDA not the device.
class Precompiler {
 public:
  using Observer = std::function<void(CompiledCandidate)>;
  /// `instance` must outlive this. The observer gets the candidates in the order of add().
  Precompiler(const Instance& instance, const CacheLayout& cache, CompilePoolOptions options,
              Observer observer);

  /// Returns once there is room for another. Both throw Interrupted.
  void add(const Settings& config);
  /// Also compiles what verifying needs. Returns the errors of that, if any.
  std::string finish();

 private:
  void advance();
  [[nodiscard]] bool is_done(const CompiledCandidate& candidate) const;
  void conclude(CompiledCandidate& candidate) const;

  const Instance& instance_;
  BinaryStore store_;
  std::size_t most_pending_;
  CompilePool pool_;
  Observer observer_;
  std::deque<CompiledCandidate> pending_;
};

}  // namespace warptune
