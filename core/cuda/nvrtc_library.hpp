#pragma once

#include <nvrtc.h>

#include <optional>
#include <string>
#include <vector>

#include "core/cuda/standard_headers.hpp"
#include "core/device/compiler.hpp"
#include "core/support/files.hpp"
#include "core/support/shared_library.hpp"

#define WARPTUNE_NVRTC_FUNCTIONS(X) \
  X(nvrtcVersion)                   \
  X(nvrtcGetNumSupportedArchs)      \
  X(nvrtcGetSupportedArchs)         \
  X(nvrtcGetErrorString)            \
  X(nvrtcCreateProgram)             \
  X(nvrtcDestroyProgram)            \
  X(nvrtcAddNameExpression)         \
  X(nvrtcCompileProgram)            \
  X(nvrtcGetLoweredName)            \
  X(nvrtcGetProgramLogSize)         \
  X(nvrtcGetProgramLog)             \
  X(nvrtcGetPTXSize)                \
  X(nvrtcGetPTX)                    \
  X(nvrtcGetCUBINSize)              \
  X(nvrtcGetCUBIN)

namespace warptune::cuda {

struct Nvrtc {
  explicit Nvrtc(const std::string& file);

  void check(nvrtcResult result) const;
  /// "NVRTC 12.4 at /usr/local/cuda/lib64/libnvrtc.so.12".
  [[nodiscard]] std::string describe() const;
  /// 90 stands for sm_90.
  [[nodiscard]] std::vector<int> targets() const;
  /// NVRTC opens its second library by name, and so finds the one beside it only on the loader's
  /// path, or once that is loaded.
  void load_builtins();

  SharedLibrary library;
#define WARPTUNE_DECLARE(function) decltype(&::function) function = nullptr;  // NOLINT
  WARPTUNE_NVRTC_FUNCTIONS(WARPTUNE_DECLARE)
  Release release;
  Headers headers;
  std::optional<SharedLibrary> builtins;
};

struct NvrtcOutput {
  bool compiled = false;
  std::string log;
  std::string symbol;
  std::string ptx;
  /// Empty for a compute_ target.
  std::string cubin;
};

/// `options` take the place of the request's. The request need not name a function.
NvrtcOutput run_nvrtc(const Nvrtc& api, const CompileRequest& request,
                      const std::vector<std::string>& options);

}  // namespace warptune::cuda
