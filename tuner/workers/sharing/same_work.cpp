#include "tuner/workers/sharing/same_work.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/cuda/cubin.hpp"
#include "core/space/argument_values.hpp"
#include "core/space/occupancy.hpp"
#include "core/support/hash.hpp"

namespace warptune {

std::string digest_of_work(const Instance& instance, const Settings& config, const Binary& binary) {
  const Space& space = instance.space();
  const Bindings bindings = instance.bind(config);
  const auto spell = [](const Dim3& axes) { return fmt::format("{}", fmt::join(axes, "x")); };

  Digester digester;
  const bool is_cubin = instance.device().traits().compiles_to_ptx;
  digester.add(is_cubin ? cuda::digest_of_code(binary.image) : binary.image);
  digester.add(binary.symbol).add(binary.load_options);

  const LaunchShape shape = evaluate_launch(space.kernels[0].launch, bindings);
  digester.add(spell(shape.block)).add(spell(shape.cluster));
  digester.add(fmt::format("{} {} {}", shape.shared_bytes,
                           shape.shared_carveout.value_or(UINT64_MAX), shape.cooperative));

  std::vector<Expression> expressions = argument_expressions(space);
  std::ranges::copy(space.variable_types.expressions, std::back_inserter(expressions));
  std::ranges::copy(space.kernels[0].launch.local_bytes, std::back_inserter(expressions));
  std::ranges::copy(space.kernels[0].launch.grid, std::back_inserter(expressions));
  for (const Expression& expression : expressions) {
    if (can_evaluate(expression, bindings)) {
      digester.add(expression.evaluate(bindings).repr());
      continue;
    }
    // The same code and block have the same occupancy, so only the other names can differ.
    for (const ScopeName& used : expression.names_used()) digester.add(bindings[used.slot].repr());
  }
  return digester.finish();
}

}  // namespace warptune
