#include "core/cuda/nvcc/nvcc_program.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/cuda/toolkit.hpp"
#include "core/device/compile_options.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

bool is_program(const fs::path& path) {
  return is_file(path) && ::access(path.c_str(), X_OK) == 0;
}

std::optional<fs::path> find_on_path(const std::string& name) {
  if (contains(name, "/"))
    return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  for (const std::string& folder : split(environment_variable("PATH").value_or(""), ':')) {
    if (is_program(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
  }
  return std::nullopt;
}

bool take_flag(std::vector<std::string>& words, std::string_view names) {
  return std::erase_if(
             words, [&](const std::string& word) { return contains(names, " " + word + " "); }) > 0;
}

bool is_input_file(const std::string& word, std::string_view previous) {
  const std::string extension = fs::path(word).extension();
  return !word.starts_with('-') && !previous.ends_with("-include") && !previous.starts_with("-X") &&
         previous != "-D" && contains(" .cu .c .cc .cpp .cxx .o .a .so ", " " + extension + " ");
}

// A build's command line also says what to read and to produce, which is for warptune to say here.
void drop_files(std::vector<std::string>& words) {
  take_option(words, {"-o", "--output-file", "-odir", "--output-directory", "-keep-dir",
                      "--keep-dir", "-MF", "--dependency-output", "-MT", "-x", "--x"});
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!is_input_file(words[i], i == 0 ? "" : words[i - 1])) kept.push_back(words[i]);
  }
  words = std::move(kept);
  take_flag(words,
            " -c --compile -shared --shared -lib --lib -run --run -cubin --cubin -ptx --ptx "
            "-fatbin --fatbin -keep --keep -save-temps --save-temps -MD -MMD -MP ");
}

}  // namespace

fs::path find_nvcc(const DeviceInfo& device) {
  if (const auto named = environment_variable("CUDACXX")) {
    if (const auto found = find_on_path(*named)) return *found;
    throw Error(fmt::format("nvcc is missing: CUDACXX names {}, which is no program", *named));
  }
  const std::optional<fs::path> on_path = find_on_path("nvcc");
  for (const Toolkit& toolkit : list_toolkits(device)) {
    if (on_path && toolkit.origin != Toolkit::Origin::setting) break;
    if (const auto found = toolkit.file("bin/nvcc")) return *found;
  }
  if (on_path) return *on_path;
  throw Error(
      "nvcc is missing: it is neither on PATH nor in a CUDA Toolkit. Install it, or set CUDACXX or "
      "CUDA_HOME");
}

NvccCalls::NvccCalls(fs::path program, const CompileRequest& request)
    : program_(std::move(program)), options_(request.options) {
  // An embedded space may have left its folder behind.
  if (is_folder(request.working_folder)) working_folder_ = request.working_folder;
  drop_files(options_);
  const auto relocatable = take_option(options_, {"-rdc", "--relocatable-device-code"});
  is_relocatable_ = take_flag(options_, " -dc --device-c ") ||
                    (!relocatable.empty() && relocatable.back() == "true");
  if (is_relocatable_) options_.emplace_back("-rdc=true");
  for (const std::string& folder : request.search_folders) options_.push_back("-I" + folder);
  if (request.max_registers != 0) {
    take_option(options_, {"-maxrregcount", "--maxrregcount"});
    options_.push_back(fmt::format("-maxrregcount={}", request.max_registers));
  }
}

void NvccCalls::write(const std::string& name, std::string_view text) const {
  replace_file(file(name), text, Durability::disposable);
}

SubprocessEnd NvccCalls::run(const std::vector<std::string>& step, std::uint64_t most_bytes) const {
  std::vector<std::string> words{program_};
  words.insert(words.end(), options_.begin(), options_.end());
  words.insert(words.end(), step.begin(), step.end());
  // Messages are read here, so they must not be translated. nvcc's own files go with the folder.
  SubprocessEnd end = run_to_end({std::move(words),
                                  working_folder_,
                                  {"LC_ALL=C", "TMPDIR=" + folder_.path().string()},
                                  most_bytes});
  end.output = replace_all(end.output, folder_.path().string() + "/", "");
  return end;
}

bool NvccCalls::has_option(std::string_view name, std::string_view long_name) const {
  return std::ranges::count(options_, name) + std::ranges::count(options_, long_name) > 0;
}

}  // namespace warptune::cuda
