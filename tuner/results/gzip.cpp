#include "tuner/results/gzip.hpp"

#define ZLIB_CONST
#include <fmt/core.h>
#include <warptune/error.hpp>
#include <zlib.h>

#include <memory>
#include <vector>

#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr int gzip_window = MAX_WBITS + 16;
using StreamGuard = std::unique_ptr<z_stream, int (*)(z_stream*)>;

void set_input(z_stream& stream, std::string_view bytes) {
  if (bytes.size() > UINT32_MAX) throw InputError("it is too large for gzip");
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
}

// Returns the whole size, but keeps no more than `most_kept` bytes.
std::size_t inflate_all(std::string_view bytes, std::size_t most_bytes, std::size_t most_kept,
                        std::string& kept) {
  z_stream stream{};
  if (inflateInit2(&stream, gzip_window) != Z_OK) throw Error("zlib cannot start");
  const StreamGuard guard(&stream, inflateEnd);
  set_input(stream, bytes);
  std::vector<char> chunk(std::size_t{1} << 18);
  for (std::size_t size = 0;;) {
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = static_cast<uInt>(chunk.size());
    const int state = inflate(&stream, Z_NO_FLUSH);
    const std::size_t produced = chunk.size() - stream.avail_out;
    size += produced;
    if (size > most_bytes) {
      throw InputError(fmt::format("it unpacks to over {}, the limit for a result file",
                                   format_bytes(static_cast<double>(most_bytes))));
    }
    if (size <= most_kept) kept.append(chunk.data(), produced);
    if (state == Z_OK) continue;
    if (state == Z_BUF_ERROR) return size;
    if (state != Z_STREAM_END) {
      throw InputError(
          fmt::format("its gzip data is damaged ({})", stream.msg ? stream.msg : zError(state)));
    }
    // Files that were joined with cat hold one stream after another.
    if (!is_gzip(bytes.substr(bytes.size() - stream.avail_in))) return size;
    if (inflateReset(&stream) != Z_OK) throw Error("zlib cannot go on");
  }
}

}  // namespace

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b");
}

std::string gunzip(std::string_view bytes, std::size_t most_bytes) {
  constexpr std::size_t kept_on_trust = std::size_t{32} << 20;
  std::string text;
  const std::size_t size = inflate_all(bytes, most_bytes, kept_on_trust, text);
  if (size == text.size()) return text;
  text.clear();
  text.reserve(size);
  inflate_all(bytes, most_bytes, size, text);
  return text;
}

std::string gzip(std::string_view bytes) {
  z_stream stream{};
  constexpr int usual_memory_level = 8;
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, usual_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw Error("zlib cannot start");
  }
  const StreamGuard guard(&stream, deflateEnd);
  set_input(stream, bytes);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw Error("zlib cannot compress the file");
  packed.resize(stream.total_out);
  return packed;
}

}  // namespace warptune
