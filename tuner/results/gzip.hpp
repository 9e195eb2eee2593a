#pragma once

#include <string>
#include <string_view>

namespace warptune {

bool is_gzip(std::string_view bytes);

/// Of a stream that is cut short, all that it holds. Throws InputError for damage, and for more
/// than `most_bytes`, which are then never held in memory.
std::string gunzip(std::string_view bytes, std::size_t most_bytes);

std::string gzip(std::string_view bytes);

}  // namespace warptune
