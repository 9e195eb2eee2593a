#include "core/cuda/nvcc/nvcc_compiler.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <csignal>
#include <numeric>

#include "core/cuda/cubin.hpp"
#include "core/cuda/nvcc/nvcc_identity.hpp"
#include "core/cuda/nvcc/nvcc_program.hpp"
#include "core/cuda/nvcc/ptx_module.hpp"
#include "core/cuda/nvcc/translation_unit.hpp"
#include "core/cuda/ptx.hpp"
#include "core/cuda/register_cap.hpp"
#include "core/source/computed_includes.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

/// A batch that needs more fails, and is tried again in halves.
constexpr std::uint64_t most_batch_bytes = std::uint64_t{1800} << 20;
/// The compiler reports a failing instance once, however many requests use it, so each try may
/// find others.
constexpr int most_tries = 4;

Compilation failure(SubprocessEnd end) {
  const bool killed = end.signal == SIGKILL || end.signal == SIGTERM ||
                      contains(end.output, "signal 9") || end.output.ends_with("Killed");
  if (end.signal != 0) end.output += fmt::format("\nerror: nvcc got signal {}", end.signal);
  return {std::nullopt, std::move(end.output), {}, killed};
}

/// nvcc's front end run once on some requests, and its assembler run on each one's kernel alone.
/// That spares assembling the file's other kernels, and keeps an error to the kernel that has it.
class NvccJob {
 public:
  NvccJob(const fs::path& program, std::vector<const CompileRequest*> requests)
      : requests_(std::move(requests)), calls_(program, *requests_[0]), unit_(requests_) {
    for (const auto& [name, text] : unit_.files()) calls_.write(name, text);
    const fs::path output = calls_.file("all.ptx");
    front_end_ = calls_.run({"-ptx", calls_.file(TranslationUnit::main_file), "-o", output},
                            requests_.size() > 1 ? most_batch_bytes : 0);
    if (!front_end_.succeeded) return;
    ptx_ = read_file(output);
    module_.emplace(ptx_);
  }

  [[nodiscard]] const SubprocessEnd& front_end() const { return front_end_; }
  [[nodiscard]] const TranslationUnit& unit() const { return unit_; }
  [[nodiscard]] const std::string& ptx() const { return ptx_; }

  [[nodiscard]] Compilation assemble(std::size_t index) const {
    const CompileRequest& request = *requests_[index];
    const auto kernel = module_->kernel_in(TranslationUnit::address_variable(index));
    if (!kernel) return {std::nullopt, fmt::format("error: {} is no kernel", request.function)};
    const auto is_foreign = [&](std::string_view name) { return unit_.is_foreign(name, index); };
    // Debugging information refers to every function.
    const std::string ptx =
        calls_.has_option("-G", "--device-debug")
            ? ptx_
            : unit_.without_position(module_->extract(*kernel, is_foreign), index);
    calls_.write("kernel.ptx", ptx);
    const std::string symbol = unit_.without_position(*kernel, index);
    return within_cap(request.max_registers,
                      [&](Bounds bounds) { return assemble_file(ptx, symbol, bounds); });
  }

 private:
  [[nodiscard]] Compilation assemble_file(const std::string& ptx, const std::string& symbol,
                                          Bounds bounds) const {
    fs::path cubin = calls_.file("kernel.cubin");
    std::vector<std::string> step{"-cubin", "-Xptxas=-v", calls_.file("kernel.ptx"), "-o", cubin};
    if (bounds == Bounds::yield) step.emplace_back(override_bounds_option);
    SubprocessEnd end = calls_.run(step);
    if (end.succeeded && calls_.is_relocatable()) {
      const fs::path object = std::exchange(cubin, calls_.file("linked.cubin"));
      SubprocessEnd linked = calls_.run({"-dlink", "-cubin", object, "-o", cubin});
      if (!linked.succeeded) end = std::move(linked);
    }
    if (!end.succeeded) return failure(std::move(end));
    Binary binary;
    binary.image = read_file(cubin);
    binary.symbol = symbol;
    binary.resources = resources_in_ptxas_log(end.output, symbol);
    binary.parameter_sizes = parameter_sizes_in_ptx(ptx, symbol);
    return {std::move(binary), std::move(end.output)};
  }

  std::vector<const CompileRequest*> requests_;
  NvccCalls calls_;
  TranslationUnit unit_;
  SubprocessEnd front_end_;
  std::string ptx_;
  std::optional<PtxModule> module_;
};

bool has_same_code(const Binary& one, const Binary& other) {
  return code_of_kernel(one.image, one.symbol) == code_of_kernel(other.image, other.symbol) &&
         one.resources.registers == other.resources.registers &&
         one.resources.shared_bytes == other.resources.shared_bytes;
}

class NvccCompiler final : public Compiler {
 public:
  explicit NvccCompiler(fs::path program) : program_(std::move(program)) {}

  [[nodiscard]] std::string identity() const override { return identity_for({}); }
  [[nodiscard]] std::string identity_for(const CompileRequest& request) const override {
    return nvcc_identity(program_, request);
  }

  Compilation compile(const CompileRequest& request) override {
    const NvccJob job(program_, {&request});
    Compilation compiled = job.front_end().succeeded ? job.assemble(0) : failure(job.front_end());
    compiled.log = job.unit().without_position(compiled.log, 0);
    compiled.ptx = job.ptx();
    return compiled;
  }

  BatchOutcome compile_batch(const CompileBatch& batch, const BatchObserver& observer) override {
    if (NvccCalls(program_, batch.control).has_option("-G", "--device-debug"))
      return BatchOutcome::refused;
    // Such a header is read once for the whole batch, so it would see one request's macros alone.
    if (has_computed_include(batch.control.source) ||
        std::ranges::any_of(batch.control.headers,
                            [](const auto& header) { return has_computed_include(header.second); }))
      return BatchOutcome::refused;
    std::vector<std::size_t> members(batch.requests.size());
    std::iota(members.begin(), members.end(), 0);
    for (int tries = 0; tries < most_tries && members.size() > 1; ++tries) {
      // The control comes last: any state that leaks from one copy to the next then reaches it.
      std::vector<const CompileRequest*> requests;
      for (const std::size_t member : members) requests.push_back(&batch.requests[member]);
      requests.push_back(&batch.control);
      observer.on_step();
      const NvccJob job(program_, std::move(requests));
      if (job.front_end().succeeded) return deliver(job, members, batch, observer);
      if (!job.unit().errors_of(job.front_end().output, members.size()).empty())
        return BatchOutcome::refused;
      if (!drop_failing(job, members, observer)) return BatchOutcome::too_large;
    }
    return BatchOutcome::done;
  }

 private:
  static BatchOutcome deliver(const NvccJob& job, const std::vector<std::size_t>& members,
                              const CompileBatch& batch, const BatchObserver& observer) {
    observer.on_step();
    const Compilation control = job.assemble(members.size());
    if (!control.binary || !has_same_code(*control.binary, batch.control_binary))
      return BatchOutcome::refused;
    for (std::size_t i = 0; i < members.size(); ++i) {
      observer.on_step();
      Compilation compiled = job.assemble(i);
      // A missing function may be the namespace's doing, as where the source declares one itself.
      if (!contains(compiled.log, "Unresolved extern"))
        observer.on_result(members[i], std::move(compiled));
    }
    return BatchOutcome::done;
  }

  // Any error but a failed assertion may be the namespace's doing, so it is no verdict.
  static bool drop_failing(const NvccJob& job, std::vector<std::size_t>& members,
                           const BatchObserver& observer) {
    std::vector<std::size_t> others;
    for (std::size_t i = 0; i < members.size(); ++i) {
      std::string errors = job.unit().errors_of(job.front_end().output, i);
      if (errors.empty()) others.push_back(members[i]);
      if (contains(errors.substr(0, errors.find('\n')), "static assertion failed"))
        observer.on_result(members[i], {std::nullopt, std::move(errors)});
    }
    return std::exchange(members, others).size() > others.size();
  }

  fs::path program_;
};

}  // namespace

std::unique_ptr<Compiler> make_nvcc_compiler(const DeviceInfo& device) {
  return std::make_unique<NvccCompiler>(find_nvcc(device));
}

}  // namespace warptune::cuda
