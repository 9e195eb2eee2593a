#pragma once

#include <string>

#include "tuner/cli/command.hpp"

namespace warptune::cli {

/// Prints the message on standard error, and with `json` as an object on standard output too.
/// Returns `status`.
int report_failure(const std::string& message, ExitStatus status, bool json);

/// Sends what has been printed so far. A failure waits for finish_output(), so the work goes on.
void flush_output();

/// Returns `status`, or says that some of the output was lost and returns a failure.
int finish_output(int status);

/// Turns whatever the command throws into a message and an exit status.
int run_reporting_failure(Command& command);

}  // namespace warptune::cli
