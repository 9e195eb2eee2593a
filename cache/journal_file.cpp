#include "cache/journal_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <warptune/error.hpp>

#include <functional>

#include "core/support/hash.hpp"
#include "core/support/text.hpp"

namespace warptune {

std::string journal_name(const std::string& started, std::string_view token) {
  std::string moment = started.substr(0, started.find('.'));
  std::erase_if(moment, std::not_fn(is_digit));
  return fmt::format("{}-{}{}", moment, token, journal_extension);
}

JournalFile::JournalFile(fs::path folder, std::string started, const Json& header)
    : folder_(std::move(folder)), started_(std::move(started)), header_(to_line(header) + '\n') {}

void JournalFile::create(std::string_view opening) {
  create_folders(folder_);
  path_ = folder_ / journal_name(started_, unique_token());
  FileDescriptor file(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file) throw_system_error("cannot create " + path_.string());
  write_all(file, opening, path_);
  file_ = std::move(file);
}

void JournalFile::begin() {
  if (!file_) create(header_);
}

void JournalFile::append(const Json& record) {
  begin();
  try {
    write_all(file_, to_line(record) + '\n', path_);
  } catch (const Error&) {
    // A part of the line may be there. It must stay the last, so what follows gets a new file.
    file_ = FileDescriptor();
    throw;
  }
  if (since_flush_.seconds() >= 1) flush();
}

void JournalFile::flush() {
  if (file_ && !is_file(path_)) create(read_file(path_of(file_)));
  if (file_ && ::fdatasync(file_.get()) != 0) throw_system_error("cannot write " + path_.string());
  since_flush_ = Stopwatch();
}

}  // namespace warptune
