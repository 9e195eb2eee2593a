#include "core/cuda/ptxas.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <warptune/error.hpp>

#include "core/support/subprocess.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

/// A child inherits it, and no kill leaves it behind.
class FileInMemory {
 public:
  FileInMemory() : file_(::memfd_create("ptxas", 0)) {
    if (!file_) throw_system_error("cannot create a file for ptxas");
  }
  [[nodiscard]] const FileDescriptor& file() const { return file_; }
  [[nodiscard]] std::string path() const { return path_of(file_); }

 private:
  FileDescriptor file_;
};

}  // namespace

std::optional<Ptxas> Ptxas::of_release(const fs::path& program, const std::string& release) {
  try {
    if (contains(run_to_end({{program, "--version"}}).output, fmt::format("release {},", release)))
      return Ptxas(program);
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Assembly Ptxas::assemble(std::string_view ptx, const std::string& architecture, std::uint64_t cap,
                         Bounds bounds) const {
  const FileInMemory input;
  const FileInMemory cubin;
  write_all(input.file(), ptx, "the PTX");
  std::vector<std::string> words{program_,     "-v", "-arch=" + architecture,
                                 input.path(), "-o", cubin.path()};
  if (cap != 0) words.push_back(fmt::format("--maxrregcount={}", cap));
  if (bounds == Bounds::yield) words.emplace_back("--override-directive-values");
  SubprocessEnd ending = run_to_end({std::move(words)});
  if (ending.signal != 0) ending.output += fmt::format("\nptxas got signal {}", ending.signal);
  return {ending.succeeded ? read_file(cubin.path()) : "", std::move(ending.output)};
}

}  // namespace warptune::cuda
