#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "core/device/compile_options.hpp"
#include "core/recording/kernel_name.hpp"
#include "core/support/text.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/tools/record/folder.hpp"
#include "tuner/tools/record/listing.hpp"
#include "tuner/tools/record/spaces.hpp"

namespace warptune::cli {
namespace {

// A reader that has gone away must cost neither the recording nor the application's status.
template <typename... Values>
void tell(fmt::format_string<Values...> format, Values&&... values) {
  static_cast<void>(
      std::fputs(fmt::format(format, std::forward<Values>(values)...).c_str(), stderr));
}

// Standard output and the exit status are the application's, so all text goes to standard error.
class RecordCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("command", command_, "COMMAND",
                "The application and its arguments, after --. Without it, the spaces of an earlier "
                "recording are written again");
    options.rest = &command_;
    options.add("-o,--output", folder_, "DIR", "The folder for the recording").required = true;
    options.add("--kernel", kernel_, "NAME", "Capture launches of this kernel");
    options.add("--source", source_, "FILE", "The file that defines it, to write a space for it");
    options.add("-I,--include-dir", include_dirs_, "DIR",
                "A folder of headers; repeat it for several");
    options.add("-D,--define", macros_, "NAME[=VALUE]",
                "A macro that your build defines; repeat it for several");
    options.add("--options", options_, "TEXT",
                "Your build's other options, as in --options='-O3 -lineinfo'");
    Option& launches =
        options.add("--launches", launches_, "N", "The most launches to capture (default: 4)");
    launches.least = 1;
    launches.most = 64;
    options.add("--skip", skipped_, "N", "Let the kernel's first N launches go by");
    Option& limit =
        options.add("--max-mb", most_megabytes_, "N", "The most data to store (default: 4096 MiB)");
    limit.least = 1;
    limit.most = std::uint64_t{1} << 30;
  }

  int run() override {
    check_options();
    const fs::path recording = fs::path(folder_) / name();
    std::optional<recorded::SourceRequest> source;
    if (!source_.empty()) source = recorded::complete_source(source_request(), name());
    if (command_.empty()) {
      if (!is_file(recording / recorded::manifest_name))
        throw InputError(fmt::format("there is no recording {}. Give the application after --.",
                                     recording.string()));
      catch_interrupts();
      show_gaps(recorded::read_manifest(recording / recorded::manifest_name));
      write_spaces(recording, *source);
      return finish(errors_.empty() ? done : job_failed);
    }

    const recorded::RecordingTools tools = recorded::find_recording_tools();
    const recorded::Draft draft(folder_, name());
    const recorded::Request request{draft.path(), tools.cupti, kernel_,
                                    launches_,    skipped_,    most_megabytes_ << 20};
    const recorded::ApplicationEnd end =
        recorded::run_application(command_, tools.recorder, request);
    catch_interrupts();
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    try {
      recorded::Manifest manifest = draft.collect(request, end);
      manifest.command = command_;
      show(manifest, request);
      report_["recording"] = draft.install(manifest).string();
      if (source && !manifest.launches.empty()) write_spaces(recording, *source);
      if (!source) suggest_next_step(manifest);
    } catch (const std::exception& error) {
      fail(error.what());
    }
    report_["status"] = end.status;
    return finish(end.status);
  }

 private:
  [[nodiscard]] std::string name() const {
    return kernel_.empty() ? "" : recorded::short_name(kernel_);
  }

  void check_options() const {
    if (command_.empty() && source_.empty())
      throw InputError(
          "give the application after --, as in 'warptune record -o rec -- ./application'");
    if (!source_.empty() && kernel_.empty())
      throw InputError(
          "--source needs --kernel. Run without both to see the application's kernels.");
    if (source_.empty() && !(include_dirs_.empty() && macros_.empty() && options_.empty()))
      throw InputError("-I, -D and --options are for compiling the kernel, so they need --source");
    if (!kernel_.empty() && !is_identifier(name()))
      throw InputError(fmt::format("--kernel: '{}' is no kernel's name", kernel_));
  }

  [[nodiscard]] recorded::SourceRequest source_request() const {
    recorded::SourceRequest request{source_,
                                    {include_dirs_.begin(), include_dirs_.end()},
                                    option_words(options_),
                                    !options_.empty()};
    for (const std::string& macro : macros_) request.options.push_back("-D" + macro);
    return request;
  }

  void note(const std::string& warning) {
    tell("warning: {}\n", warning);
    warnings_.push_back(warning);
  }

  void fail(const std::string& error) {
    tell("error: {}\n", error);
    errors_.push_back(error);
  }

  void show_gaps(const recorded::Manifest& manifest) {
    report_["complete"] = manifest.gaps.empty();
    for (const std::string& gap : manifest.gaps) note("the recording is incomplete: " + gap);
  }

  void show(const recorded::Manifest& manifest, const recorded::Request& request) {
    report_["kernels"] = recorded::listing_json(manifest);
    report_["captured"] = manifest.launches.size();
    if (!manifest.kernels.empty()) tell("\n{}\n", recorded::listing_text(manifest));
    tell("{}", recorded::captures_text(manifest));
    show_gaps(manifest);
    if (list_folder(request.processes()).empty() && !is_file(request.failure_mark())) {
      report_["complete"] = false;
      return fail(
          "no process of the application used CUDA. If one did, it lost the variable "
          "CUDA_INJECTION64_PATH: to another profiler, to sudo, or by running in a container "
          "or on another machine");
    }
    if (kernel_.empty()) {
      if (manifest.kernels.empty()) note("no kernel was seen");
      return;
    }
    const std::string why = recorded::why_not_captured(manifest, request);
    if (!why.empty()) manifest.launches.empty() ? fail(why) : note(why);
  }

  void suggest_next_step(const recorded::Manifest& manifest) const {
    if (kernel_.empty() && !manifest.kernels.empty()) {
      tell("To tune one, record again with: --kernel {} --source FILE\n",
           recorded::short_name(manifest.kernels[0].symbol));
    } else if (!manifest.launches.empty()) {
      tell("To write its space, run: warptune record -o {} --kernel {} --source FILE\n",
           quoted_for_shell(folder_), name());
    }
  }

  void write_spaces(const fs::path& recording, const recorded::SourceRequest& source) {
    const recorded::WrittenSpaces written = recorded::write_spaces(recording, source);
    for (const std::string& warning : written.warnings) note(warning);
    for (const std::string& error : written.errors) fail(error);
    std::vector<std::string> tunable;
    for (const auto& [file, kernel, problems, replay] : written.spaces) {
      if (replay != recorded::Match::failed) tunable.push_back(quoted_for_shell(file));
      report_["spaces"].push_back({{"file", file.string()},
                                   {"kernel", kernel},
                                   {"problems", problems},
                                   {"replay", name_of(replay)}});
      tell("Wrote {} for {}{}.{}\n", file.string(), kernel,
           problems > 1 ? fmt::format(", with {} problems", problems) : "",
           replay == recorded::Match::exact ? " Its default replays bit for bit." : "");
    }
    if (!tunable.empty()) tell("Now run: warptune tune {}\n", join(tunable, " "));
  }

  int finish(int status) {
    report_["warnings"] = warnings_;
    report_["errors"] = errors_;
    if (json) print_json(report_);
    return status;
  }

  std::vector<std::string> command_;
  std::string folder_;
  std::string kernel_;
  std::string source_;
  std::vector<std::string> include_dirs_;
  std::vector<std::string> macros_;
  std::vector<std::string> options_;
  std::uint64_t launches_ = 4;
  std::uint64_t skipped_ = 0;
  std::uint64_t most_megabytes_ = 4096;

  Json report_{{"spaces", Json::array()}};
  std::vector<std::string> warnings_;
  std::vector<std::string> errors_;
};

}  // namespace

std::unique_ptr<Command> make_record_command() {
  return std::make_unique<RecordCommand>();
}

}  // namespace warptune::cli
