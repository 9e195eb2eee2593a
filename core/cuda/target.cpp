#include "core/cuda/target.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/device/compile_options.hpp"
#include "core/source/lexer.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

/// The first compute capability that has instructions of its own.
constexpr std::uint64_t first_with_own_instructions = 90;

std::uint64_t number_of(const std::string& architecture) {
  return std::strtoull(architecture.c_str(), nullptr, 10);
}

/// One architecture that a build asks for: machine code, or PTX that the driver compiles.
struct Offer {
  Target target;
  bool is_machine_code;

  [[nodiscard]] bool runs_on(std::uint64_t capability) const {
    const std::uint64_t number = number_of(target.code);
    if (target.code.ends_with('a')) return number == capability;
    const bool stays_in_family = is_machine_code || target.code.ends_with('f');
    return number <= capability && (!stays_in_family || number / 10 == capability / 10);
  }
};

// `list` names the front end's architecture first, as in "arch=compute_90,code=[sm_90,compute_90]".
void add_offers(const std::string& list, std::vector<Offer>& offers) {
  std::string front_end;
  for_each_word(list, [&](std::string_view word) {
    if (!word.starts_with("sm_") && !word.starts_with("compute_")) return;
    const std::string architecture(word.substr(word.find('_') + 1));
    if (front_end.empty()) {
      front_end = architecture;
    } else {
      offers.push_back({{front_end, architecture}, word.starts_with("sm_")});
    }
  });
}

class TargetedCompiler final : public Compiler {
 public:
  TargetedCompiler(std::unique_ptr<Compiler> inner, const DeviceInfo& device)
      : inner_(std::move(inner)), capability_(device.compute_capability) {}

  [[nodiscard]] std::string identity() const override { return inner_->identity(); }
  [[nodiscard]] std::string identity_for(const CompileRequest& request) const override {
    return inner_->identity_for(targeted(request, false));
  }

  Compilation compile(const CompileRequest& request) override {
    return or_with_own_instructions(request, inner_->compile(targeted(request, false)));
  }

  Compilation compile_sharing(const CompileRequest& request,
                              std::optional<Binary>& front_end) override {
    return or_with_own_instructions(request,
                                    inner_->compile_sharing(targeted(request, false), front_end));
  }

  BatchOutcome compile_batch(const CompileBatch& batch, const BatchObserver& observer) override {
    const bool specific =
        std::ranges::count(batch.control_binary.added_options, specific_target().nvcc_option()) > 0;
    CompileBatch aimed{{}, targeted(batch.control, specific), batch.control_binary};
    for (const CompileRequest& request : batch.requests)
      aimed.requests.push_back(targeted(request, specific));
    const auto on_result = [&](std::size_t index, Compilation compiled) {
      if (!specific && needs_own_instructions(compiled)) return;
      if (specific) note_target(compiled);
      observer.on_result(index, std::move(compiled));
    };
    return inner_->compile_batch(aimed, {observer.on_step, on_result});
  }

 private:
  [[nodiscard]] Target specific_target() const {
    const std::string architecture = fmt::format("{}a", capability_);
    return {architecture, architecture};
  }

  [[nodiscard]] bool needs_own_instructions(const Compilation& compiled) const {
    return !compiled.binary && capability_ >= first_with_own_instructions &&
           contains(compiled.log, fmt::format("not supported on .target 'sm_{}'", capability_));
  }

  void note_target(Compilation& compiled) const {
    if (compiled.binary) compiled.binary->added_options.push_back(specific_target().nvcc_option());
  }

  Compilation or_with_own_instructions(const CompileRequest& request, Compilation first) {
    if (!needs_own_instructions(first)) return first;
    Compilation second = inner_->compile(targeted(request, true));
    note_target(second);
    return second;
  }

  [[nodiscard]] CompileRequest targeted(CompileRequest request, bool specific) const {
    std::vector<std::string> words = option_words(request.options);
    const std::size_t given = words.size();
    std::optional<Target> target = take_target(words, capability_);
    if (specific) target = specific_target();
    if (request.compiler == CudaCompiler::nvcc) {
      const std::string usual = std::to_string(capability_);
      words.push_back(target.value_or(Target{usual, usual}).nvcc_option());
    } else {
      // Where the compiler is a tuned choice, the headers of these folders are in the request.
      if (!request.working_folder.empty()) take_option(words, {"-I", "--include-path"});
      if (!target && words.size() == given) return request;
      if (target) words.push_back("--gpu-architecture=sm_" + target->code);
    }
    request.options = std::move(words);
    return request;
  }

  std::unique_ptr<Compiler> inner_;
  std::uint64_t capability_;
};

}  // namespace

std::string Target::nvcc_option() const {
  return fmt::format("-gencode=arch=compute_{},code=sm_{}", ptx, code);
}

std::optional<Target> take_target(std::vector<std::string>& words, std::uint64_t capability) {
  std::vector<Offer> offers;
  for (const std::string& list : take_option(words, {"-gencode", "--generate-code"}))
    add_offers(list, offers);
  const std::string codes = join(take_option(words, {"-code", "--gpu-code"}), ",");
  for (const std::string& named : take_option(words, {"-arch", "--gpu-architecture"})) {
    // native, all and all-major include the device.
    if (!contains(named, "_")) return std::nullopt;
    // Alone, -arch=sm_80 gives machine code and PTX.
    const std::string ptx = "compute" + named.substr(named.find('_'));
    add_offers(join({ptx, codes.empty() ? join({named, ptx}, ",") : codes}, ","), offers);
  }
  if (offers.empty()) return std::nullopt;

  std::vector<std::string> names;
  for (const Offer& offer : offers) {
    if (offer.is_machine_code || offers.size() == 1) names.push_back("sm_" + offer.target.code);
  }
  std::erase_if(offers, [&](const Offer& offer) { return !offer.runs_on(capability); });
  if (offers.empty()) {
    throw InputError(fmt::format(
        "the options compile for {} alone, which a device of sm_{} cannot run. Add its target, or "
        "name none.",
        join(names, " and "), capability));
  }
  // The driver prefers machine code, and then the newest architecture.
  Offer best = std::ranges::max(offers, {}, [](const Offer& offer) {
    return std::tuple(offer.is_machine_code, number_of(offer.target.code),
                      offer.target.code.size());
  });
  if (!best.is_machine_code && number_of(best.target.code) != capability)
    best.target.code = std::to_string(capability);
  return best.target;
}

std::unique_ptr<Compiler> with_target(std::unique_ptr<Compiler> compiler,
                                      const DeviceInfo& device) {
  return std::make_unique<TargetedCompiler>(std::move(compiler), device);
}

}  // namespace warptune::cuda
