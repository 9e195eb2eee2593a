#include "core/cuda/nvcc/nvcc_identity.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <map>
#include <mutex>
#include <set>

#include "core/cuda/nvcc/nvcc_program.hpp"
#include "core/cuda/nvcc/translation_unit.hpp"
#include "core/support/hash.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

constexpr std::string_view versions_probe = R"(#ifdef __clang__
#define warptune_host clang __clang_major__ __clang_minor__ __clang_patchlevel__
#else
#define warptune_host g++ __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__
#endif
warptune_versions __CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __CUDACC_VER_BUILD__ warptune_host
)";

// The preprocessor writes `# 1 "path" 1` as it enters a file. Paths differ between machines that
// have the same headers, so only the contents count.
std::string digest_of_headers(const std::vector<std::string>& lines, const NvccCalls& calls,
                              const fs::path& working_folder) {
  Digester digester;
  std::set<std::string> seen;
  for (const std::string& line : lines) {
    const std::size_t end = line.rfind("\" 1");
    if (!line.starts_with("# 1 \"") || end == std::string::npos) continue;
    const std::string name = line.substr(5, end - 5);
    const bool is_own = fs::path(name).is_relative() && is_file(calls.file(name));
    if (!is_own && seen.insert(name).second && is_file(working_folder / name))
      digester.add(read_file(working_folder / name));
  }
  for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
    digester.add(environment_variable(variable).value_or(""));
  return digester.finish();
}

std::string ask_nvcc(const fs::path& program, const CompileRequest& request,
                     TranslationUnit::Files files) {
  const NvccCalls calls(program, request);
  files[0].second.insert(0, versions_probe);
  for (const auto& [name, text] : files) calls.write(name, text);
  // A source with a missing header fails here, after the versions. Compiling it will say why.
  const std::string output = calls.run({"-E", calls.file(TranslationUnit::main_file)}).output;
  const std::vector<std::string> lines = split(output, '\n');
  for (const std::string& line : lines) {
    const std::vector<std::string> words = split(line, ' ');
    if (!line.starts_with("warptune_versions ") || words.size() != 8) continue;
    return fmt::format("nvcc {}.{}.{} with {} {}.{}.{} and headers {}", words[1], words[2],
                       words[3], words[4], words[5], words[6], words[7],
                       digest_of_headers(lines, calls, request.working_folder));
  }
  std::string errors;
  for (const std::string& line : lines) {
    if (contains(line, "fatal") || contains(line, "error:") || contains(line, "No such file"))
      errors += "\n" + line;
  }
  throw Error(fmt::format("{} does not work with the options '{}':{}", program.string(),
                          join(calls.options(), " "),
                          errors.empty() ? " " + excerpt(output) : errors));
}

}  // namespace

// Every problem of a space asks, and nearly always about the same directives.
std::string nvcc_identity(const fs::path& program, const CompileRequest& request) {
  static std::mutex mutex;
  static std::map<std::string, std::string> known;
  TranslationUnit::Files files = TranslationUnit::includes_of(request);
  Digester question;
  question.add(program.native()).add(request.working_folder).add(join(request.options, "\n"));
  question.add(join(request.search_folders, "\n"));
  for (const auto& [name, text] : files) question.add(text);
  const std::lock_guard lock(mutex);
  std::string& identity = known[question.finish()];
  if (identity.empty()) identity = ask_nvcc(program, request, std::move(files));
  return identity;
}

}  // namespace warptune::cuda
