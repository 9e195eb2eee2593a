#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/backends/compilers.hpp"
#include "core/device/compiler.hpp"
#include "core/device/context.hpp"
#include "core/program/translate.hpp"
#include "launcher/catalog.hpp"

namespace warptune {

/// Loads each binary of a space onto a device once. Its owner serialises the calls.
class KernelLoader {
 public:
  KernelLoader(std::shared_ptr<DeviceContext> context, Log& log)
      : context_(std::move(context)), log_(log), compilers_(context_->info()) {}

  /// From the stored binary where there is a sound one, and else by compiling. Only then is a
  /// compiler looked for.
  std::shared_ptr<DeviceKernel> load(const Catalog::Chosen& chosen, const KernelSpec& kernel,
                                     const LaunchShape& shape);

 private:
  struct LastBuild {
    BuildSettings settings;
    std::shared_ptr<DeviceKernel> kernel;
  };

  std::shared_ptr<DeviceKernel> load_stored(const Selection& selection, const std::string& digest);
  Compiler& open_compiler(const Catalog::Chosen& chosen, const CompileRequest& request);
  std::shared_ptr<DeviceKernel> compile(const Catalog::Chosen& chosen,
                                        const CompileRequest& request);

  std::shared_ptr<DeviceContext> context_;
  Log& log_;
  Compilers compilers_;
  /// By the digest of the compile request, and the carve-out, which is the loaded kernel's own.
  std::map<std::string, std::shared_ptr<DeviceKernel>> by_request_;
  /// By kernel, and by configuration and carve-out. It saves a new size the making of its request.
  std::map<std::pair<const KernelSpec*, std::string>, LastBuild> last_builds_;
  /// The logs of requests that do not compile, by digest.
  std::map<std::string, std::string> failures_;
};

}  // namespace warptune
