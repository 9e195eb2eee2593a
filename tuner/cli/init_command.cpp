#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tuner/cli/common.hpp"
#include "tuner/tools/init/starting_space.hpp"

namespace warptune::cli {
namespace {

class InitCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("source", source_, "FILE", "A .cu or .cl file").required = true;
    options.add("--function", function_, "NAME", "The kernel, where there are several");
    options.add("-I,--include-dir", include_dirs_, "DIR",
                "A folder of headers; repeat it for several");
    options.add("-D,--define", macros_, "NAME[=VALUE]",
                "A macro that your build defines; repeat it for several");
    options.add("-o,--output", output_, "FILE",
                "The space, or - for standard output (default: the source's name with .yaml)");
    options.add_flag("--force", force_, "Replace a file that exists");
  }

  int run() override {
    const bool prints = output_ == "-";
    const fs::path file =
        output_.empty() ? fs::path(source_).replace_extension(".yaml") : fs::path(output_);
    if (!prints) check_output(file);
    const init::StartingSpace space =
        init::write_starting_space({source_,
                                    function_,
                                    {include_dirs_.begin(), include_dirs_.end()},
                                    fs::absolute(file),
                                    macros_});
    if (!prints) replace_file(fs::absolute(file), space.yaml);
    for (const std::string& warning : space.warnings) warn(warning);
    if (json) {
      print_json({{"file", prints ? Json() : Json(file.string())},
                  {"function", space.function},
                  {"compiled_by", space.compiled_by ? Json(*space.compiled_by) : Json()},
                  {"yaml", space.yaml},
                  {"warnings", space.warnings}});
    } else if (prints) {
      fmt::print("{}", space.yaml);
    } else {
      fmt::print("Wrote {} for {}.\n", file.string(), space.function);
      if (space.compiled_by) fmt::print("Its default compiles with {}.\n", *space.compiled_by);
      fmt::print("Check what it marks GUESS, then run: warptune tune {}\n", file.string());
    }
    return done;
  }

 private:
  void check_output(const fs::path& file) const {
    if (std::error_code absent; fs::equivalent(file, source_, absent)) {
      throw InputError(file.string() + " is the kernel's source. Name another file with --output.");
    }
    if (std::error_code absent; !force_ && fs::exists(file, absent)) {
      throw InputError(
          fmt::format("{} exists. Replace it with --force, or give --output.", file.string()));
    }
  }

  std::string source_;
  std::string function_;
  std::vector<std::string> include_dirs_;
  std::vector<std::string> macros_;
  std::string output_;
  bool force_ = false;
};

}  // namespace

std::unique_ptr<Command> make_init_command() {
  return std::make_unique<InitCommand>();
}

}  // namespace warptune::cli
