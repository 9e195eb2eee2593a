#include "launcher/tensor_maps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "core/space/argument_values.hpp"

namespace warptune {

TensorMaps::TensorMaps(const Space& space, const Signature& signature, const Bindings& bindings,
                       const DeviceContext& context)
    : context_(&context) {
  for (std::size_t place = 0; place < signature.parameters().size(); ++place) {
    const Signature::Parameter& parameter = signature.parameters()[place];
    for (const Field& field : parameter.spec->fields) {
      const auto* map = field.as<TensorMapSpec>();
      if (map == nullptr || parameter.spec->by_pointer) continue;
      (parameter.spec->is_struct ? members_ : arguments_)
          .push_back({&space.buffers[field.buffer], place, parameter.position, field.offset,
                      evaluate_tensor_map(*map, bindings), is_tuned(space, field)});
    }
  }
  if (constexpr std::size_t most = std::tuple_size_v<Storage>; arguments_.size() > most) {
    arguments_.back().buffer->where.fail(fmt::format("a kernel can take {} tensor maps", most),
                                         "Gather them in a struct.");
  }
}

TensorMap TensorMaps::encode(const Map& map, MemoryHandle address) const {
  const std::size_t alignment = map.layout.interleave == 32 ? 32 : 16;
  if (address == 0 || address % alignment != 0) {
    throw InputError(
        fmt::format("argument '{}' ({}) is a tensor map, whose memory must be aligned to {} bytes "
                    "and not be null",
                    map.buffer->name, map.buffer->where.describe(), alignment));
  }
  return context_->encode_tensor_map(map.layout, address);
}

// A box other than the one that the kernel was compiled for can hang it.
void TensorMaps::accept_own(const Map& map) {
  if (!map.is_tuned) return;
  throw InputError(
      fmt::format("argument '{}' ({}) is a tensor map that follows the configuration; give its "
                  "memory in place of a CUtensorMap",
                  map.buffer->name, map.buffer->where.describe()));
}

void TensorMaps::encode_arguments(std::span<const detail::Argument> given, Frame& frame,
                                  Storage& storage) const {
  TensorMap* next = storage.data();
  for (const Map& map : arguments_) {
    if (given[map.position].kind == detail::Argument::Kind::bytes) {
      accept_own(map);
      continue;
    }
    *next = encode(map, frame.memory(map.place));
    frame.values[map.place] = next++;
  }
}

bool TensorMaps::has_members(std::size_t place) const {
  return std::ranges::count(members_, place, &Map::place) > 0;
}

void TensorMaps::encode_members(std::size_t place, std::string& bytes) const {
  for (const Map& map : members_) {
    if (map.place != place) continue;
    // An encoded map holds its shape after the address, so that part is never all zeros.
    const std::size_t rest = map.offset + sizeof(MemoryHandle);
    if (bytes.find_first_not_of('\0', rest) < map.offset + sizeof(TensorMap)) {
      accept_own(map);
      continue;
    }
    MemoryHandle address = 0;
    std::memcpy(&address, &bytes[map.offset], sizeof address);
    std::ranges::copy(encode(map, address), &bytes[map.offset]);
  }
}

}  // namespace warptune
