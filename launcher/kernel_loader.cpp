#include "launcher/kernel_loader.hpp"

#include <fmt/core.h>

namespace warptune {
namespace {

// A cubin is for an architecture. An OpenCL binary is for whatever its runtime decides.
bool shares_binaries(const DeviceInfo& tuned_on, const DeviceInfo& here) {
  if (tuned_on.backend != here.backend) return false;
  return here.traits().compiles_in_driver ? tuned_on.name == here.name
                                          : tuned_on.architecture == here.architecture;
}

}  // namespace

std::shared_ptr<DeviceKernel> KernelLoader::load(const Catalog::Chosen& chosen,
                                                 const KernelSpec& kernel,
                                                 const LaunchShape& shape) {
  const auto& [instance, selection, uses] = chosen;
  const std::string carveout = shape.shared_carveout ? std::to_string(*shape.shared_carveout) : "";
  // The problem can reach the code in many ways, even through the grid. Only all of the settings
  // tell whether two sizes share a binary.
  BuildSettings build = build_settings(instance, kernel, selection.config);
  LastBuild& last = last_builds_[{&kernel, selection.config.key() + " " + carveout}];
  if (last.kernel && last.settings == build) return last.kernel;
  const CompileRequest request = translate(instance, kernel, selection.config);
  const std::string digest = request.digest();
  std::shared_ptr<DeviceKernel>& loaded = by_request_[digest + carveout];
  if (!loaded) loaded = load_stored(selection, digest);
  if (!loaded) loaded = compile(chosen, request);
  // Kernel Tuner's unroll factors edit the text, and are not among the settings.
  if (kernel.convention != Convention::kernel_tuner) last = {std::move(build), loaded};
  return loaded;
}

std::shared_ptr<DeviceKernel> KernelLoader::load_stored(const Selection& selection,
                                                        const std::string& digest) {
  const RunIdentity* origin = selection.origin();
  if (origin == nullptr || !shares_binaries(origin->device, context_->info())) return nullptr;
  const fs::path file = selection.folder.binary_file(digest);
  try {
    const auto bytes = read_file_if_present(file);
    if (!bytes) return nullptr;
    const auto binary = unpack_binary(*bytes);
    if (!binary) throw Error("it is damaged");
    return context_->load(*binary);
  } catch (const DeviceFault&) {
    throw;
  } catch (const Error& error) {
    log_.warn(fmt::format("compiling in place of {}: {}", file.string(), error.what()));
    return nullptr;
  }
}

Compiler& KernelLoader::open_compiler(const Catalog::Chosen& chosen,
                                      const CompileRequest& request) {
  try {
    return compilers_.get(request.compiler);
  } catch (const Error& error) {
    throw Error(fmt::format("'{}' has no stored binary for {}, and cannot be compiled here: {}",
                            chosen.instance.space().name, chosen.selection.config.describe(),
                            error.what()));
  }
}

std::shared_ptr<DeviceKernel> KernelLoader::compile(const Catalog::Chosen& chosen,
                                                    const CompileRequest& request) {
  const std::string digest = request.digest();
  const std::string& name = chosen.instance.space().name;
  const std::string config = chosen.selection.config.describe();
  if (!failures_.contains(digest)) {
    log_.info(fmt::format("{}: compiling {}", name, config));
    const Compilation compiled = open_compiler(chosen, request).compile(request);
    if (compiled.binary) return context_->load(*compiled.binary);
    failures_[digest] = compiled.log;
  }
  throw Error(fmt::format("'{}' does not compile with {}:\n{}", name, config, failures_[digest]));
}

}  // namespace warptune
