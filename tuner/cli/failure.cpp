#include "tuner/cli/failure.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include <cerrno>
#include <cstring>

#include "core/support/json.hpp"
#include "tuner/base/interrupt.hpp"

namespace warptune::cli {
namespace {

// The C library drops what it could not write, so a later flush succeeds and loses the cause.
int output_error = 0;

}  // namespace

// fmt would throw where a stream is broken, and here nothing is left to catch that.
int report_failure(const std::string& message, ExitStatus status, bool json) {
  static_cast<void>(std::fputs(fmt::format("error: {}\n", message).c_str(), stderr));
  if (json && std::ferror(stdout) == 0)
    static_cast<void>(std::fputs(to_indented({{"error", message}}).c_str(), stdout));
  return status;
}

void flush_output() {
  if (std::fflush(stdout) != 0) output_error = errno;
}

int finish_output(int status) {
  flush_output();
  if (std::ferror(stdout) == 0) return status;
  const std::string cause =
      output_error != 0 ? fmt::format(": {}", std::strerror(output_error)) : "";
  report_failure("cannot write the output" + cause, job_failed, false);
  return status == done ? job_failed : status;
}

int run_reporting_failure(Command& command) {
  set_up_signals();
  try {
    return finish_output(command.run());
  } catch (const InputError& error) {
    return report_failure(error.what(), bad_input, command.json);
  } catch (const std::exception& error) {
    return report_failure(error.what(), job_failed, command.json);
  }
}

}  // namespace warptune::cli
