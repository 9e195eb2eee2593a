#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/device/binary.hpp"
#include "core/device/device_info.hpp"

namespace warptune {

/// OpenCL has one compiler, so its requests leave this as `nvrtc`.
enum class CudaCompiler : std::uint8_t { nvrtc, nvcc };

/// All that a compiler needs, with no reference to the user's files: an edit during a run
/// changes nothing, and equal requests give equal binaries.
struct CompileRequest {
  std::string source;
  /// Name and text of each header that the source includes.
  std::vector<std::pair<std::string, std::string>> headers;
  std::string function;
  std::vector<std::string> options;
  /// 0: no cap.
  std::uint64_t max_registers = 0;
  /// The system includes that `source` starts with, which a compiler may keep parsed.
  std::string opening_includes{};
  CudaCompiler compiler = CudaCompiler::nvrtc;
  /// For nvcc: where the options' paths start, and where to look for headers that `headers` lacks.
  /// A project may move, so these are no part of the digest. What is found there counts in the
  /// compiler's identity instead.
  std::string working_folder{};
  std::vector<std::string> search_folders{};

  [[nodiscard]] std::string digest() const;
};

void to_json(Json& json, const CompileRequest& request);
void from_json(const Json& json, CompileRequest& request);

struct Compilation {
  /// Unset where the source did not compile.
  std::optional<Binary> binary;
  std::string log;
  /// On CUDA, of the whole source.
  std::string ptx{};
  /// A program that the compiler ran was killed from outside, which says nothing of the source.
  bool killed = false;
};

/// Requests with the same options and cap, for one call of the compiler.
struct CompileBatch {
  std::vector<CompileRequest> requests;
  /// A request of the same kind, and what it gave when it was compiled alone. It is compiled with
  /// the others, and they count only if its machine code is the same again.
  CompileRequest control;
  Binary control_binary;
};

enum class BatchOutcome : std::uint8_t {
  /// Requests without a result must be compiled singly.
  done,
  /// The compiler failed without blaming a request, as it does when it runs out of memory.
  too_large,
  /// The control failed or gave other code, so this source cannot be batched.
  refused,
};

struct BatchObserver {
  /// Before each step that may take as long as a whole single compilation.
  std::function<void()> on_step;
  std::function<void(std::size_t index, Compilation)> on_result;
};

class Compiler {
 public:
  virtual ~Compiler() = default;

  /// Name and version. Timings of different compilers are never ranked together.
  [[nodiscard]] virtual std::string identity() const = 0;
  /// The same, with whatever else on this machine goes into the request's binary.
  [[nodiscard]] virtual std::string identity_for(const CompileRequest& /*request*/) const {
    return identity();
  }
  /// Does the one-time set-up that compile() would do, so that a time limit can leave it out.
  virtual void warm_up() {}
  /// A source that does not compile is a result, not an exception.
  virtual Compilation compile(const CompileRequest& request) = 0;
  /// For requests that differ in their register cap alone. `front_end` is the work that they have
  /// in common: it is used where it is set, and else set, unless nothing can be shared.
  virtual Compilation compile_sharing(const CompileRequest& request,
                                      std::optional<Binary>& /*front_end*/) {
    return compile(request);
  }
  virtual BatchOutcome compile_batch(const CompileBatch& /*batch*/,
                                     const BatchObserver& /*observer*/) {
    return BatchOutcome::refused;
  }
};

/// In a worker process a compiler may start programs and keep temporary files, to be quicker.
enum class CompilerHost : std::uint8_t { application, worker };

}  // namespace warptune
