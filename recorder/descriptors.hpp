#pragma once

// Textures and tensor maps, from CUDA's descriptions to those of a space.

#include "recorder/contents.hpp"
#include "recorder/resources.hpp"

namespace warptune::recorder {

/// Without the map's own bytes.
recorded::EncodedMap describe_tensor_map(const cuTensorMapEncodeTiled_params& given);

/// Nothing for a texture in an array.
std::optional<std::uint64_t> linear_address_of(const TextureDescription& description);

/// Stores its texels, unless it is of a kind that a space cannot describe.
recorded::Texture capture_texture(std::uint64_t handle, const TextureDescription& description,
                                  ContentStore& store);

}  // namespace warptune::recorder
