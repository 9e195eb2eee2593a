#pragma once

// The parts of read_arguments().

#include "core/space/reading.hpp"

namespace warptune {

ElementType read_element_type(const YamlNode& node);
/// An optional key that is true or false.
bool read_flag(const YamlNode& node, const char* key);

/// `size`, `pointers`, `access`, `fill` and `verify`. `defaults` is the space's `verify`, or null.
BufferSpec read_buffer(const YamlNode& node, const YamlNode* defaults, const Space& space);
/// `verify.reference`, once all buffers are known.
void read_reference(const YamlNode& node, const YamlNode& root, Space& space);

TextureSpec read_texture(const YamlNode& node, const BufferSpec& buffer, const Space& space);
TensorMapSpec read_tensor_map(const YamlNode& node, const BufferSpec& buffer, const Space& space);

}  // namespace warptune
