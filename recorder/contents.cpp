#include "recorder/contents.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <warptune/error.hpp>

#include <atomic>
#include <bit>
#include <future>

#include "core/recording/data.hpp"
#include "core/support/hash.hpp"
#include "core/support/text.hpp"
#include "recorder/process_log.hpp"
#include "recorder/resources.hpp"

namespace warptune::recorder {
namespace {

constexpr std::size_t most_threads = 4;

void write_at(const fs::path& path, std::uint64_t offset, std::string_view bytes) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!file || ::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET) < 0)
    throw_system_error("cannot write to the recording");
  write_all(file, bytes, "to the recording");
}

// With the drafts, whose names start with a dot.
std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t sum = 0;
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    std::error_code gone;
    if (const std::uintmax_t bytes = file.file_size(gone); !gone) sum += bytes;
  }
  return sum;
}

}  // namespace

// Its stream waits for none of the application's. Its buffer is not pinned, because freeing pinned
// memory waits for the whole device, on which a kernel may be waiting for the host.
class ContentStore::Reader {
 public:
  Reader() : stream_(nullptr, driver().cuStreamDestroy) {
    CUstream stream = nullptr;
    check(driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
    stream_.reset(stream);
  }

  std::string_view read(const Source& source, std::uint64_t offset, std::size_t bytes) {
    if (buffer_.size() < bytes) buffer_.resize(bytes);
    source(offset, {buffer_.data(), bytes}, stream_.get());
    check(driver().cuStreamSynchronize(stream_.get()), "read the device's memory");
    return {buffer_.data(), bytes};
  }

 private:
  std::unique_ptr<CUstream_st, CUresult (*)(CUstream)> stream_;
  std::string buffer_;
};

// Only cuMemcpyAsync is specified for pinned host memory. But another thread may have freed the
// source, and that call would then take it for the host's own memory and crash the application.
Source memory_source(std::uint64_t address) {
  return [address](std::uint64_t offset, std::span<char> to, CUstream stream) {
    const std::uint64_t from = address + offset;
    const auto allocation = find_allocation(from);
    check(
        allocation && !allocation->is_device_memory
            ? driver().cuMemcpyAsync(std::bit_cast<CUdeviceptr>(to.data()), from, to.size(), stream)
            : driver().cuMemcpyDtoHAsync(to.data(), from, to.size(), stream),
        "read the device's memory");
  };
}

ContentStore::ContentStore(const recorded::Request& request)
    : folder_(recorded::data_folder(request.folder)), most_bytes_(request.most_bytes) {
  check(driver().cuCtxGetCurrent(&context_), "find the launch's context");
  while (readers_.size() < most_threads) readers_.push_back(std::make_unique<Reader>());
  stored_bytes_ = bytes_in(folder_);
}

ContentStore::~ContentStore() {
  for (const fs::path& file : made_) ::unlink(file.c_str());
}

std::string ContentStore::for_each_piece(
    const Source& source, std::uint64_t bytes,
    const std::function<void(std::uint64_t, std::string_view)>& visit) {
  using recorded::piece_bytes;
  std::vector<std::string> digests((bytes + piece_bytes - 1) / piece_bytes);
  std::atomic<std::size_t> next = 0;
  const auto work = [&](Reader* reader) {
    const CurrentContext current(context_);
    const RelaxedCaptureMode relaxed;
    for (std::size_t i = next++; i < digests.size(); i = next++) {
      const std::uint64_t offset = i * piece_bytes;
      const std::string_view piece =
          reader->read(source, offset, std::min(piece_bytes, bytes - offset));
      digests[i] = digest(piece);
      visit(offset, piece);
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < std::min(readers_.size(), digests.size()); ++i)
    others.push_back(std::async(std::launch::async, work, readers_[i].get()));
  work(readers_[0].get());
  for (std::future<void>& other : others) other.get();
  return recorded::name_from_pieces(digests);
}

void ContentStore::check_room(std::uint64_t bytes) const {
  if (bytes <= most_bytes_) return;
  throw Error(fmt::format(
      "the data would take {} or more, which is over the limit of {}. Raise "
      "--max-mb",
      format_bytes(static_cast<double>(bytes)), format_bytes(static_cast<double>(most_bytes_))));
}

// Other processes of the application store their data here too. So a draft takes its whole size at
// once, for them to count. Counting again for each of a thousand small files would take seconds.
fs::path ContentStore::reserve(std::uint64_t bytes) {
  constexpr std::uint64_t least_recounted = std::uint64_t{1} << 20;
  check_file_size_limit(bytes);
  const fs::path draft = made_.emplace_back(folder_ / (".draft-" + unique_token()));
  write_at(draft, 0, {});
  fs::resize_file(draft, bytes);
  stored_bytes_ = bytes >= least_recounted ? bytes_in(folder_) : stored_bytes_ + bytes;
  check_room(stored_bytes_);
  return draft;
}

// Reading twice costs less than writing what turns out to be stored already.
std::string ContentStore::add(const Source& source, std::uint64_t bytes, const Visitor& visit) {
  check_room(bytes);
  std::string name = for_each_piece(source, bytes, [&](std::uint64_t, std::string_view piece) {
    if (visit) visit(piece);
  });
  if (is_file(folder_ / name)) return name;

  const fs::path draft = reserve(bytes);
  // Another stream may have changed the memory since, and the name must follow what is written.
  name = for_each_piece(source, bytes, [&](std::uint64_t offset, std::string_view piece) {
    write_at(draft, offset, piece);
  });
  const bool is_new = !is_file(folder_ / name);
  if (::rename(draft.c_str(), (folder_ / name).c_str()) != 0)
    throw_system_error("cannot write to the recording");
  if (is_new) made_.back() = folder_ / name;
  return name;
}

recorded::Bytes ContentStore::read(std::uint64_t address, std::size_t bytes) {
  const std::string_view contents = readers_[0]->read(memory_source(address), 0, bytes);
  return {contents.begin(), contents.end()};
}

}  // namespace warptune::recorder
