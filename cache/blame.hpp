#pragma once

// Tells a fault of the kernel from a fault of the machine, the environment or the moment. A verdict
// outlives its run and travels to other machines, so one that was really about a full GPU would
// keep a good candidate out for ever.

#include <string>
#include <string_view>

#include "cache/journal.hpp"

namespace warptune {

/// What was seen of a failure, besides its status and its message.
struct Evidence {
  /// It came from outside: a signal that others send, a suspension, or a failure before any of the
  /// candidate's code ran.
  bool is_external = false;
  /// A process died under a limit on its memory. Libraries often do that without a word.
  bool died_under_memory_limit = false;
};

Blame blame_for(Status status, std::string_view message, Evidence evidence = {});

void write_blame(Json& record, Blame blame);
/// A record that names no blame is judged by the rest of `failure`.
Blame read_blame(const Json& record, const Result& failure);
/// The same for what only a whole journal shows.
void review_blame(Journal& journal);

std::string name_of(Blame blame);
std::string name_of(Disturbance disturbance);
Disturbance disturbance_from(const Json& name);
/// "timed without a gate, ...". Empty for none.
std::string describe(Disturbance disturbance);
/// Whether a later run should take such a time again.
bool calls_for_retiming(Disturbance disturbance);

}  // namespace warptune
