#include <fmt/core.h>

#include "core/cuda/cuda_backend.hpp"
#include "core/cuda/nvrtc_diagnostics.hpp"
#include "core/cuda/nvrtc_options.hpp"
#include "core/cuda/precompiled_headers.hpp"
#include "core/cuda/ptx.hpp"
#include "core/cuda/ptxas.hpp"
#include "core/cuda/register_cap.hpp"
#include "core/cuda/standard_headers.hpp"
#include "core/device/compile_options.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

Compilation compilation_from(NvrtcOutput output) {
  if (!output.compiled) return {std::nullopt, std::move(output.log)};
  if (output.cubin.empty())
    return {std::nullopt, "the options ask for no machine code: name an sm_ target"};
  Binary binary;
  binary.symbol = output.symbol;
  binary.image = std::move(output.cubin);
  binary.resources = resources_in_ptxas_log(output.log, binary.symbol);
  binary.parameter_sizes = parameter_sizes_in_ptx(output.ptx, binary.symbol);
  return {std::move(binary), std::move(output.log), std::move(output.ptx)};
}

class NvrtcCompiler final : public Compiler {
 public:
  NvrtcCompiler(const DeviceInfo& device, CompilerHost host)
      : nvrtc_(choose_nvrtc(device)), architecture_(device.architecture), host_(host) {}

  [[nodiscard]] std::string identity() const override {
    return "NVRTC " + nvrtc_.api.release.text();
  }

  Compilation compile(const CompileRequest& request) override {
    const NvrtcOptions options = options_of(request);
    return explained(within_cap(request.max_registers, [&](Bounds bounds) {
      std::vector<std::string> more{"--gpu-architecture=" + options.target};
      if (request.max_registers != 0)
        more.push_back(fmt::format("--maxrregcount={}", request.max_registers));
      if (bounds == Bounds::yield) more.emplace_back("--ptxas-options=--override-directive-values");
      return compilation_from(run(request, options, more));
    }));
  }

  Compilation compile_sharing(const CompileRequest& request,
                              std::optional<Binary>& front_end) override {
    const NvrtcOptions options = options_of(request);
    if (!options.are_for_front_end() || !options.target.starts_with("sm_") || !ptxas()) {
      front_end.reset();
      return compile(request);
    }
    if (!front_end) {
      NvrtcOutput output =
          run(request, options, {"--gpu-architecture=compute" + options.target.substr(2)});
      if (!output.compiled) return explained(compilation_from(std::move(output)));
      front_end = Binary{std::move(output.ptx), std::move(output.symbol), {}, {}, {}};
    }
    return explained(within_cap(request.max_registers, [&](Bounds bounds) {
      Assembly assembly =
          ptxas()->assemble(front_end->image, options.target, request.max_registers, bounds);
      return compilation_from({!assembly.cubin.empty(), std::move(assembly.log), front_end->symbol,
                               front_end->image, std::move(assembly.cubin)});
    }));
  }

 private:
  [[nodiscard]] NvrtcOptions options_of(const CompileRequest& request) const {
    NvrtcOptions options(request.options);
    // As under nvcc, a folder's path starts at the space, and not at the working directory.
    for (const std::string& folder : take_option(options.words, {"-I", "--include-path"}))
      options.words.push_back("-I" + (fs::path(request.working_folder) / folder).string());
    if (options.target.empty()) options.target = architecture_;
    return options;
  }

  [[nodiscard]] Compilation explained(Compilation result) const {
    if (!result.binary) result.log = explain_failure(result.log, nvrtc_);
    return result;
  }

  const std::optional<Ptxas>& ptxas() {
    if (host_ != CompilerHost::worker || std::exchange(looked_for_ptxas_, true)) return ptxas_;
    for (const Toolkit& toolkit : nvrtc_.toolkits) {
      if (const auto program = toolkit.file("bin/ptxas"))
        ptxas_ = Ptxas::of_release(*program, nvrtc_.api.release.text());
      if (ptxas_) break;
    }
    return ptxas_;
  }

  /// `more` is what a precompiled header does not depend on.
  NvrtcOutput run(CompileRequest request, const NvrtcOptions& given,
                  const std::vector<std::string>& more) {
    std::vector<std::string> options = own_options();
    options.insert(options.end(), given.words.begin(), given.words.end());
    std::optional<fs::path> precompiled;
    if (host_ == CompilerHost::worker)
      precompiled = precompiled_.file_for(request.opening_includes, options, given.target);
    options.insert(options.end(), more.begin(), more.end());
    std::string opening;
    if (precompiled) {
      opening = PrecompiledHeaders::opening(request.opening_includes);
      options.push_back("--use-pch=" + precompiled->string());
    }
    request.source.insert(0, opening);

    // NVRTC stops at a number of errors, so one round may not show every type that is missed.
    NvrtcOutput output = run_nvrtc(nvrtc_.api, request, options);
    for (std::string declared; !output.compiled;) {
      const std::string missed = declarations_missed_in(output.log, declared);
      if (missed.empty()) break;
      declared += missed;
      request.source.insert(opening.size(), missed);
      output = run_nvrtc(nvrtc_.api, request, options);
    }
    return output;
  }

  [[nodiscard]] std::vector<std::string> own_options() const {
    std::vector<std::string> options{"--ptxas-options=-v", "--device-as-default-execution-space",
                                     "--pre-include=" + std::string(implicit_header)};
    // NVRTC's own cache starts the driver in every compiler process, and hides ptxas's report.
    if (nvrtc_.api.release >= Release{12, 9}) options.emplace_back("--no-cache");
    for (const fs::path& folder : nvrtc_.include_folders) options.push_back("-I" + folder.string());
    return options;
  }

  NvrtcInstallation nvrtc_;
  std::string architecture_;
  CompilerHost host_;
  PrecompiledHeaders precompiled_{nvrtc_.api};
  bool looked_for_ptxas_ = false;
  std::optional<Ptxas> ptxas_;
};

}  // namespace

std::unique_ptr<Compiler> make_compiler(const DeviceInfo& device, CompilerHost host) {
  return std::make_unique<NvrtcCompiler>(device, host);
}

}  // namespace warptune::cuda
