#include "core/cuda/nvrtc_library.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/cuda/nvrtc_headers.hpp"
#include "core/device/compile_options.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

// NVRTC looks for a header in quotes beside the including file, which for a text in memory is the
// working directory. An edit there would go unnoticed, so each text is named in a folder that
// cannot exist. (--no-source-include would also keep the toolkit's headers from each other.)
constexpr std::string_view no_folder = "/dev/null/warptune/";

std::string with_headers_in_no_folder(const std::string& text) {
  return replace_all(text, "#include \"warptune_",
                     fmt::format("#include \"{}warptune_", no_folder));
}

class Program {
 public:
  Program(const Nvrtc& api, const CompileRequest& request, std::vector<std::string> options)
      : api_(api), supplied_(api.headers, api.release), options_(std::move(options)) {
    Headers own;
    for (const auto& [name, text] : request.headers)
      own.emplace_back(std::string(no_folder) + name, with_headers_in_no_folder(text));
    // A pre-included header is looked for in the working directory, whatever the program's name.
    std::string first;
    for (const std::string& header : take_pre_includes(options_))
      first += fmt::format("#include <{}>\n", header);
    own.emplace_back(std::string(no_folder) + "pre-included.h", first);
    options_.push_back("--pre-include=" + own.back().first);
    if (!supplied_.folder().empty())
      options_.insert(options_.begin(), "-I" + supplied_.folder().string());

    std::vector<const char*> names;
    std::vector<const char*> texts;
    const auto add = [&](const Headers::value_type& header) {
      names.push_back(header.first.c_str());
      texts.push_back(header.second.c_str());
    };
    for (const auto& header : own) add(header);
    for (const auto* header : supplied_.in_memory()) add(*header);
    api_.check(api_.nvrtcCreateProgram(&program_, with_headers_in_no_folder(request.source).c_str(),
                                       fmt::format("{}kernel.cu", no_folder).c_str(),
                                       static_cast<int>(names.size()), texts.data(), names.data()));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { api_.nvrtcDestroyProgram(&program_); }

  NvrtcOutput compile(const std::string& function) {
    std::vector<const char*> pointers;
    pointers.reserve(options_.size());
    for (const std::string& option : options_) pointers.push_back(option.c_str());
    if (!function.empty()) api_.check(api_.nvrtcAddNameExpression(program_, function.c_str()));
    const nvrtcResult result =
        api_.nvrtcCompileProgram(program_, static_cast<int>(pointers.size()), pointers.data());
    NvrtcOutput output;
    output.log = replace_all(trim(text(api_.nvrtcGetProgramLogSize, api_.nvrtcGetProgramLog)),
                             no_folder, "");
    if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE || result == NVRTC_ERROR_OUT_OF_MEMORY) {
      throw Error(fmt::format("NVRTC: {}\n{}", api_.nvrtcGetErrorString(result), output.log));
    }
    output.compiled = result == NVRTC_SUCCESS;
    if (!output.compiled && output.log.empty()) output.log = api_.nvrtcGetErrorString(result);
    if (!output.compiled || function.empty()) return output;

    const char* symbol = nullptr;
    api_.check(api_.nvrtcGetLoweredName(program_, function.c_str(), &symbol));
    output.symbol = symbol;
    output.ptx = text(api_.nvrtcGetPTXSize, api_.nvrtcGetPTX);
    output.cubin = bytes(api_.nvrtcGetCUBINSize, api_.nvrtcGetCUBIN);
    return output;
  }

 private:
  using GetSize = decltype(&::nvrtcGetPTXSize);
  using Get = decltype(&::nvrtcGetPTX);

  [[nodiscard]] std::string bytes(GetSize get_size, Get get) const {
    std::size_t size = 0;
    api_.check(get_size(program_, &size));
    std::string contents(size, '\0');
    if (size > 0) api_.check(get(program_, contents.data()));
    return contents;
  }

  // In a log, a null character also stands between the assembler's report and its errors.
  [[nodiscard]] std::string text(GetSize get_size, Get get) const {
    std::string contents = bytes(get_size, get);
    std::erase(contents, '\0');
    return contents;
  }

  const Nvrtc& api_;
  SuppliedHeaders supplied_;
  std::vector<std::string> options_;
  nvrtcProgram program_ = nullptr;
};

}  // namespace

Nvrtc::Nvrtc(const std::string& file) : library(file, {file}) {
#define WARPTUNE_LOAD(function) library.require(function, #function);
  WARPTUNE_NVRTC_FUNCTIONS(WARPTUNE_LOAD)
#undef WARPTUNE_LOAD
  check(nvrtcVersion(&release.major, &release.minor));
  headers = standard_headers(release);
}

void Nvrtc::check(nvrtcResult result) const {
  if (result != NVRTC_SUCCESS) throw Error(fmt::format("NVRTC: {}", nvrtcGetErrorString(result)));
}

std::string Nvrtc::describe() const {
  return fmt::format("NVRTC {} at {}", release.text(), library.path());
}

std::vector<int> Nvrtc::targets() const {
  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count));
  std::vector<int> numbers(std::max(count, 1));
  check(nvrtcGetSupportedArchs(numbers.data()));
  return numbers;
}

void Nvrtc::load_builtins() {
  const fs::path file =
      fs::path(library.path()).replace_filename("libnvrtc-builtins.so." + release.text());
  if (is_file(file)) builtins.emplace("the builtins of " + describe(), std::vector{file.string()});
}

NvrtcOutput run_nvrtc(const Nvrtc& api, const CompileRequest& request,
                      const std::vector<std::string>& options) {
  return Program(api, request, options).compile(request.function);
}

}  // namespace warptune::cuda
