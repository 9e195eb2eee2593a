#include "core/support/hash.hpp"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include <random>

namespace warptune {

std::string digest(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

std::string digest_of_pieces(const std::function<std::string_view()>& next_piece) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  for (std::string_view piece = next_piece(); !piece.empty(); piece = next_piece())
    XXH3_64bits_update(&state, piece.data(), piece.size());
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

std::string unique_token() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

}  // namespace warptune
