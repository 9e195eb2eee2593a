#include "core/program/compiler_identity.hpp"

#include <warptune/error.hpp>

#include <algorithm>
#include <set>

#include "core/backends/compilers.hpp"
#include "core/program/translate.hpp"
#include "core/space/enumerate.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

// Every value of each parameter that the choice uses is tried, so a misspelt one shows here.
std::set<CudaCompiler> choices_for(const KernelSpec& kernel, const Instance& instance,
                                   const Settings& usual) {
  const Bindings by_default = instance.bind(usual);
  std::set choices{compiler_for(kernel, by_default, instance.device())};
  if (!kernel.compiler || !instance.space().uses_parameter(*kernel.compiler)) return choices;
  for (const ScopeName& used : kernel.compiler->names_used()) {
    if (used.slot < instance.space().first_parameter_slot()) continue;
    Bindings bindings = by_default;
    for (const Value& value :
         instance.values()[used.slot - instance.space().first_parameter_slot()]) {
      bindings[used.slot] = value;
      choices.insert(compiler_for(kernel, bindings, instance.device()));
    }
  }
  if (kernel.compiler->names_used().size() > 1 && instance.device().traits().compiles_to_ptx)
    choices = {CudaCompiler::nvrtc, CudaCompiler::nvcc};
  return choices;
}

}  // namespace

std::string compiler_identity(const Instance& instance) {
  const Space& space = instance.space();
  Compilers compilers(instance.device());
  if (!may_use_nvcc(space)) return compilers.get(CudaCompiler::nvrtc).identity();

  const Settings usual = default_config(instance);
  std::set<std::string> identities;
  const auto add = [&](const KernelSpec& kernel) {
    CompileRequest request = translate(instance, kernel, usual);
    for (const CudaCompiler choice : choices_for(kernel, instance, usual)) {
      request.compiler = choice;
      identities.insert(compilers.get(choice).identity_for(request));
    }
  };
  std::ranges::for_each(space.kernels, add);
  if (space.reference_kernel) add(*space.reference_kernel);
  return join({identities.begin(), identities.end()}, "; ");
}

std::optional<std::string> installed_compiler(const Instance& instance) {
  try {
    return compiler_identity(instance);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool may_use_nvcc(const Space& space) {
  const auto chooses = [](const KernelSpec& kernel) { return kernel.compiler.has_value(); };
  return std::ranges::any_of(space.kernels, chooses) ||
         (space.reference_kernel && chooses(*space.reference_kernel));
}

}  // namespace warptune
