#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace warptune {

/// Sixteen hex digits that are the same on every machine and in every release.
std::string digest(std::string_view bytes);
/// The digest of all pieces joined, up to the first empty one.
std::string digest_of_pieces(const std::function<std::string_view()>& next_piece);
inline bool is_digest(std::string_view text) {
  return text.size() == 16 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Digests a sequence of fields, so that ("ab", "c") and ("a", "bc") differ.
class Digester {
 public:
  Digester& add(std::string_view field) {
    fields_ += digest(field);
    return *this;
  }
  [[nodiscard]] std::string finish() const { return digest(fields_); }

 private:
  std::string fields_;
};

/// Sixteen random hex digits, for file names that no other process picks.
std::string unique_token();

}  // namespace warptune
