#include "tuner/measure/preflight.hpp"

#include <fmt/core.h>

#include "core/space/argument_values.hpp"
#include "core/space/enumerate.hpp"
#include "core/space/metrics.hpp"
#include "core/support/files.hpp"
#include "core/support/hash.hpp"
#include "tuner/formats/array_file.hpp"
#include "tuner/measure/buffer_plan.hpp"
#include "tuner/measure/driver_library.hpp"

namespace warptune {
namespace {

constexpr std::uint64_t most_steps = 200'000;

class Preflight {
 public:
  explicit Preflight(const Instance& instance)
      : instance_(instance),
        space_(instance.space()),
        default_(default_config(instance)),
        default_bindings_(instance.bind(default_)),
        file_elements_(space_.arguments.size()) {}

  Fingerprint run() {
    if (const auto why = why_untunable(instance_, default_)) {
      throw InputError(fmt::format("{}: {} does not fit {}: {}. Choose a smaller problem.",
                                   space_.document->name, instance_.problem().describe(),
                                   instance_.device().name, *why));
    }
    for (std::size_t i = 0; i < space_.arguments.size(); ++i) {
      if (space_.arguments[i].buffer) check_contents(i);
    }
    if (space_.driver) digests_["driver library"] = digest(read_file(find_driver(space_)));
    if (const auto& reference = space_.reference_kernel) {
      check_compile_settings(*reference, default_bindings_);
      const LaunchShape shape = evaluate_launch(reference->launch, default_bindings_);
      if (const auto why = why_unfit(shape, instance_.device())) {
        reference->launch.block[0].where().fail("the reference cannot run: " + *why);
      }
    }
    check_configuration(default_bindings_);
    for (Enumerator walk(instance_); walk.next(most_steps);) {
      if (!why_untunable(instance_, instance_.config_at(walk.point()))) {
        check_configuration(walk.bindings());
      }
    }
    return digests_;
  }

 private:
  std::uint64_t read(const DataFile& file, const ArgumentSpec& spec, const std::string& role) {
    ArrayFile array(file, *spec.type);
    digests_[fmt::format("{} file of {}", role, spec.name)] =
        digest_of_pieces([&] { return array.next_piece(); });
    return array.bytes() / size_of(*spec.type);
  }

  void check_contents(std::size_t index) {
    const ArgumentSpec& spec = space_.arguments[index];
    const BufferSpec& buffer = *spec.buffer;
    const std::uint64_t size = buffer.size.count(default_bindings_);
    if (const auto* random = std::get_if<RandomFill>(&buffer.fill)) {
      random_bounds(*random, *spec.type, instance_.base());
    } else if (const auto* computed = std::get_if<ComputedFill>(&buffer.fill);
               computed && size > 0) {
      computed_elements(instance_, *computed, *spec.type, 0, 1);
      computed_elements(instance_, *computed, *spec.type, size - 1, size);
    } else if (const auto* file = std::get_if<DataFile>(&buffer.fill)) {
      file_elements_[index] = read(*file, spec, "input");
    }
    if (buffer.expected_values)
      computed_elements(instance_, *buffer.expected_values, *spec.type, 0, 1);
    if (!buffer.expected) return;
    const std::uint64_t held = read(*buffer.expected, spec, "reference");
    const std::uint64_t compared = volume(compared_elements(spec, default_bindings_).shape);
    if (held != compared) {
      buffer.expected->where.fail(
          fmt::format("the file has {} elements, but {} of '{}' are compared", held, compared,
                      spec.name),
          "A file of expected outputs fits one problem.");
    }
  }

  static void check_compile_settings(const KernelSpec& kernel, const Bindings& bindings) {
    static_cast<void>(kernel.max_registers.count(bindings));
    for (const auto& [name, value] : kernel.defines) static_cast<void>(value.evaluate(bindings));
    for (const CompileOption& option : kernel.options) {
      static_cast<void>(option.when.holds(bindings));
    }
  }

  void check_configuration(const Bindings& bindings) const {
    for (const KernelSpec& kernel : space_.kernels) {
      if (kernel.when.holds(bindings)) check_compile_settings(kernel, bindings);
    }
    for (std::size_t i = 0; i < space_.arguments.size(); ++i) {
      const ArgumentSpec& spec = space_.arguments[i];
      if (spec.buffer) {
        check_size(spec, file_elements_[i], bindings);
      } else {
        encode_argument(spec, bindings);
      }
    }
  }

  void check_size(const ArgumentSpec& spec, std::uint64_t file_elements,
                  const Bindings& bindings) const {
    const BufferSpec& buffer = *spec.buffer;
    const std::uint64_t size = buffer.size.count(bindings);
    // A buffer whose size varies takes the first elements of its file.
    const auto* file = std::get_if<DataFile>(&buffer.fill);
    const bool varies = !buffer.size.names_used().empty();
    if (file != nullptr && (file_elements < size || (file_elements > size && !varies))) {
      file->where.fail(
          fmt::format("the file has {} elements, but '{}' has {}", file_elements, spec.name, size),
          "Check the argument's size and type.");
    }
    if (!buffer.tolerance || space_.reference == Reference::none) return;
    if (compared_elements(spec, bindings).shape !=
        compared_elements(spec, default_bindings_).shape) {
      buffer.size.fail(
          bindings, fmt::format("the size of '{}' differs from the reference's", spec.name),
          "Say what to compare, with 'verify: {elements: {shape: ..., strides: ...}}'.");
    }
  }

  const Instance& instance_;
  const Space& space_;
  Settings default_;
  Bindings default_bindings_;
  /// By argument: the length of its input file.
  std::vector<std::uint64_t> file_elements_;
  Fingerprint digests_;
};

// A T1 file does so without naming the parameter again.
bool shapes_block(const Space& space, const Variable& parameter) {
  return std::ranges::count(space.kernels[0].launch.block, parameter.name, &Expression::text) > 0;
}

}  // namespace

std::vector<std::string> suspicions(const Space& space) {
  std::vector<std::string> found = space.t1_notes.value_or(std::vector<std::string>());
  if (space.driver || !space.has_sources) return found;  // A driver may read any parameter.
  std::map<std::string_view, int> mentions;
  for_each_word(space.document->text, [&](std::string_view word) { ++mentions[word]; });
  for (const ArgumentSpec& spec : space.arguments) {
    if (!spec.buffer || !spec.buffer->is_also_constant ||
        space.kernels[0].sources->contains_word(spec.name))
      continue;
    found.push_back(fmt::format(
        "{}: the kernel declares no '{}' in constant memory, so it is a parameter alone",
        spec.where.describe(), spec.name));
  }
  for (const Variable& parameter : space.parameters) {
    if (parameter.define == Define::always || mentions[parameter.name] > 1 ||
        shapes_block(space, parameter) ||
        space.kernels[0].sources->contains_word_or_flag(parameter.name))
      continue;
    found.push_back(fmt::format(
        "{}: neither the kernel nor the space uses '{}', so its values are timed for nothing",
        parameter.where.describe(), parameter.name));
  }
  return found;
}

Fingerprint preflight(const Instance& instance) {
  Fingerprint digests = Preflight(instance).run();
  check_metrics(instance);
  return digests;
}

}  // namespace warptune
