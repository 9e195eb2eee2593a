#include "recorder/process_log.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>
#include <warptune/error.hpp>

#include <cerrno>

#include "core/support/hash.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"

namespace warptune::recorder {

ProcessLog::ProcessLog(const recorded::Request& request)
    : file_(request.processes() / unique_token()),
      failure_mark_(request.failure_mark()),
      unfinished_(fmt::format("the process {} ({}) crashed, was killed, called _exit or is still "
                              "running, so its last launches may be missing",
                              ::getpid(), program_invocation_short_name)) {
  manifest_.gaps.push_back(unfinished_);
}

void ProcessLog::change(const std::function<void(recorded::Manifest&)>& edit) {
  const std::scoped_lock lock(mutex_);
  edit(manifest_);
  is_saved_ = false;
}

void ProcessLog::add_gap(const std::string& gap) {
  change([&](recorded::Manifest& manifest) { add_once(manifest.gaps, gap); });
}

void ProcessLog::save() {
  const std::scoped_lock lock(mutex_);
  // A process may outlive `warptune record`, and must not make the folder again.
  if (is_saved_ || !is_folder(file_.parent_path())) return;
  try {
    const std::string text = recorded::to_text(manifest_);
    check_file_size_limit(text.size());
    replace_file(file_, text, Durability::disposable);
    is_saved_ = true;
  } catch (const Error& error) {
    if (!std::exchange(has_failed_, true))
      ::dprintf(STDERR_FILENO, "warptune: the recording is incomplete: %s\n", error.what());
    // An empty file needs no room.
    const FileDescriptor mark(::open(failure_mark_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  }
}

void ProcessLog::finish() {
  change([&](recorded::Manifest& manifest) { std::erase(manifest.gaps, unfinished_); });
  save();
}

void check_file_size_limit(std::uint64_t bytes) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) != 0 || bytes <= limit.rlim_cur) return;
  throw Error(fmt::format("a file of {} is over this process's limit (ulimit -f)",
                          format_bytes(static_cast<double>(bytes))));
}

}  // namespace warptune::recorder
