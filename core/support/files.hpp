#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warptune {

namespace fs = std::filesystem;

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int get() const { return descriptor_; }
  explicit operator bool() const { return descriptor_ >= 0; }

 private:
  int descriptor_;
};

/// Reaches the open file even where it has no name, also from a child that inherited it.
inline std::string path_of(const FileDescriptor& file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

/// Throws Error with `action` and the text of errno.
[[noreturn]] void throw_system_error(std::string_view action);

std::string read_file(const fs::path& path);
/// For a file that the user named, which may be a pipe without end. Throws InputError, also for
/// more than `most_bytes`: the limit for `what`, such as "a space".
std::string read_input_file(const fs::path& path, std::size_t most_bytes, std::string_view what);
std::optional<std::string> read_file_if_present(const fs::path& path);

/// UTF-8 without a byte-order mark and with LF line ends, whichever way the text was saved.
std::string normalise_text(std::string bytes);

void write_all(const FileDescriptor& file, std::string_view bytes, const fs::path& path);

enum class Durability { synced, disposable };

/// Readers see the old file or the new one, never a part. Creates the folders on the way.
void replace_file(const fs::path& path, std::string_view bytes,
                  Durability durability = Durability::synced);

/// Only their owner may write to the new folders, because stored binaries are code.
void create_folders(const fs::path& path);

/// What a folder holds, sorted and without hidden names. Empty where there is no such folder.
std::vector<fs::path> list_folder(const fs::path& path);

bool is_file(const fs::path& path);
bool is_folder(const fs::path& path);

/// The variable's value, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

}  // namespace warptune
