#pragma once

#include "core/device/compiler.hpp"
#include "core/support/subprocess.hpp"

namespace warptune::cuda {

/// The one that CUDACXX names, else that of a toolkit which the user has set, else the first on
/// PATH, as in the user's build, else that of any toolkit. Throws Error where there is none.
fs::path find_nvcc(const DeviceInfo& device);

/// Calls of nvcc with one request's options, and a folder for their files.
class NvccCalls {
 public:
  NvccCalls(fs::path program, const CompileRequest& request);

  [[nodiscard]] fs::path file(const std::string& name) const { return folder_.path() / name; }
  void write(const std::string& name, std::string_view text) const;
  /// `step` says what to do and with which files. Those files' folder is left out of the output.
  [[nodiscard]] SubprocessEnd run(const std::vector<std::string>& step,
                                  std::uint64_t most_bytes = 0) const;

  [[nodiscard]] bool has_option(std::string_view name, std::string_view long_name) const;
  /// Such code must be linked before it can be loaded.
  [[nodiscard]] bool is_relocatable() const { return is_relocatable_; }
  [[nodiscard]] const std::vector<std::string>& options() const { return options_; }

 private:
  fs::path program_;
  fs::path working_folder_;
  std::vector<std::string> options_;
  bool is_relocatable_ = false;
  TemporaryFolder folder_;
};

}  // namespace warptune::cuda
