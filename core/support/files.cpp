#include "core/support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>

#include "core/support/hash.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

// NFS says this of a file that another machine has deleted or replaced.
class StaleFile : public Error {
 public:
  using Error::Error;
};

// Nothing where there is more than `most_bytes`.
std::optional<std::string> read_to_end(const FileDescriptor& file, const fs::path& path,
                                       std::size_t most_bytes) {
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) throw_system_error("cannot read " + path.string());
  if (!S_ISREG(status.st_mode) && ::fcntl(file.get(), F_SETFL, 0) != 0)
    throw_system_error("cannot read " + path.string());
  const auto stated = static_cast<std::size_t>(S_ISREG(status.st_mode) ? status.st_size : 0);
  if (stated > most_bytes) return std::nullopt;
  std::string bytes(stated + 1, '\0');
  std::size_t filled = 0;
  for (;;) {
    if (filled > most_bytes) return std::nullopt;
    if (filled == bytes.size()) bytes.resize(filled + std::min(filled, most_bytes - filled + 1));
    const ssize_t count = ::read(file.get(), bytes.data() + filled, bytes.size() - filled);
    if (count == 0) break;
    if (count < 0 && errno == ESTALE)
      throw StaleFile(fmt::format("cannot read {}: it has been replaced", path.string()));
    if (count < 0 && errno != EINTR) throw_system_error("cannot read " + path.string());
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

std::string from_utf16(std::string bytes) {
  iconv_t opened = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1) throw_system_error("cannot convert UTF-16");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  ::iconv(converter.get(), &in, &in_left, &out, &out_left);
  if (in_left != 0) throw InputError("the file starts as UTF-16 but is not. Save it as UTF-8.");
  text.resize(text.size() - out_left);
  return text;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void throw_system_error(std::string_view action) {
  throw Error(fmt::format("{}: {}", action, std::generic_category().message(errno)));
}

std::optional<std::string> read_file_if_present(const fs::path& path) {
  // Otherwise a named pipe in a cache would hold its reader for ever.
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  try {
    if (file) return read_to_end(file, path, SIZE_MAX);
  } catch (const StaleFile&) {
    return std::nullopt;
  }
  if (errno == ENOENT || errno == ENOTDIR || errno == ESTALE) return std::nullopt;
  throw_system_error("cannot read " + path.string());
}

std::string read_file(const fs::path& path) {
  auto bytes = read_file_if_present(path);
  if (!bytes) throw Error(fmt::format("cannot read {}: there is no such file", path.string()));
  return std::move(*bytes);
}

std::string read_input_file(const fs::path& path, std::size_t most_bytes, std::string_view what) {
  try {
    const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file && (errno == ENOENT || errno == ENOTDIR))
      throw Error(fmt::format("cannot read {}: there is no such file", path.string()));
    if (!file) throw_system_error("cannot read " + path.string());
    if (auto bytes = read_to_end(file, path, most_bytes)) return std::move(*bytes);
  } catch (const Error& error) {
    throw InputError(error.what());
  }
  throw InputError(fmt::format("{} is over {}, the limit for {}", path.string(),
                               format_bytes(static_cast<double>(most_bytes)), what));
}

std::string normalise_text(std::string bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) bytes = from_utf16(bytes);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (bytes[i] == '\r' && bytes[i + 1] == '\n') continue;
    bytes[kept++] = bytes[i] == '\r' ? '\n' : bytes[i];
  }
  bytes.resize(kept);
  return bytes;
}

void write_all(const FileDescriptor& file, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw_system_error("cannot write " + path.string());
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void replace_file(const fs::path& path, std::string_view bytes, Durability durability) {
  create_folders(path.parent_path());
  const fs::path draft = path.parent_path() / (".draft-" + unique_token());
  try {
    const FileDescriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    if (!file) throw_system_error("cannot write " + path.string());
    write_all(file, bytes, path);
    if (durability == Durability::synced && ::fdatasync(file.get()) != 0) {
      throw_system_error("cannot write " + path.string());
    }
    if (::rename(draft.c_str(), path.c_str()) != 0) {
      throw_system_error("cannot replace " + path.string());
    }
  } catch (const Error&) {
    ::unlink(draft.c_str());
    throw;
  }
}

void create_folders(const fs::path& path) {
  if (path.empty() || is_folder(path)) return;
  create_folders(path.parent_path());
  if (::mkdir(path.c_str(), 0755) == 0) return;
  if (errno == EEXIST && is_folder(path)) return;
  throw_system_error("cannot create the folder " + path.string());
}

std::vector<fs::path> list_folder(const fs::path& path) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    if (!it->path().filename().string().starts_with('.')) paths.push_back(it->path());
  }
  if (error && error != std::errc::no_such_file_or_directory &&
      error != std::errc::not_a_directory) {
    throw Error(fmt::format("cannot list {}: {}", path.string(), error.message()));
  }
  std::ranges::sort(paths);
  return paths;
}

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

bool is_folder(const fs::path& path) {
  std::error_code absent;
  return fs::is_directory(path, absent);
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace warptune
