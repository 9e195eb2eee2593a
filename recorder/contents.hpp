#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/recording/manifest.hpp"
#include "recorder/libraries.hpp"

namespace warptune::recorder {

/// Queues the copy of some contents, from `offset` on.
using Source = std::function<void(std::uint64_t offset, std::span<char> to, CUstream stream)>;
Source memory_source(std::uint64_t address);

/// Writes what one launch reaches into the recording's data. It copies in pieces, so the host
/// memory that it takes does not grow with the contents. It needs the launch's context current.
class ContentStore {
 public:
  /// Gets each piece, on several threads at once.
  using Visitor = std::function<void(std::string_view piece)>;

  explicit ContentStore(const recorded::Request& request);
  ContentStore(const ContentStore&) = delete;
  ContentStore& operator=(const ContentStore&) = delete;
  /// Removes the files that it made, unless they are kept.
  ~ContentStore();

  /// Returns the file's name. Throws Error at the size limit, and where the disk is full.
  std::string add(const Source& source, std::uint64_t bytes, const Visitor& visit = {});
  recorded::Bytes read(std::uint64_t address, std::size_t bytes);
  void keep() { made_.clear(); }

 private:
  class Reader;
  /// Returns the name that the contents give.
  std::string for_each_piece(const Source& source, std::uint64_t bytes,
                             const std::function<void(std::uint64_t, std::string_view)>& visit);
  void check_room(std::uint64_t bytes) const;
  /// Returns a new file of this size.
  fs::path reserve(std::uint64_t bytes);

  fs::path folder_;
  std::uint64_t most_bytes_;
  std::uint64_t stored_bytes_ = 0;
  CUcontext context_ = nullptr;
  /// One for each thread.
  std::vector<std::unique_ptr<Reader>> readers_;
  std::vector<fs::path> made_;
};

}  // namespace warptune::recorder
