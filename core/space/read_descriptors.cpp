#include <fmt/core.h>

#include <algorithm>

#include "core/space/argument_reading.hpp"
#include "core/space/occupancy.hpp"

namespace warptune {
namespace {

std::size_t choice_or_first(const YamlNode& node, const char* key,
                            const std::vector<std::string>& choices) {
  const YamlNode* given = node.find(key);
  return given == nullptr ? 0 : given->choice(choices);
}

// Reports `key`, where it is given, unless it is allowed.
void allow_if(const YamlNode& node, const char* key, bool allowed, std::string_view need) {
  const YamlNode* given = node.find(key);
  if (given == nullptr || allowed) return;
  given->where.fail(fmt::format("this '{}' needs {}", key, need));
}

void read_texels(const YamlNode& node, const BufferSpec& buffer, TextureLayout& texture) {
  texture.type = part_of(buffer.type);
  const bool is_float = texture.type == ScalarType::float16 || texture.type == ScalarType::float32;
  if (!is_float && (texture.type < ScalarType::int8 || texture.type > ScalarType::uint32)) {
    node.key_where.fail(fmt::format("a texture cannot hold {}", name_of(buffer.type)),
                        "It holds integers of up to 32 bits, float16 or float32.");
  }
  texture.channels = buffer.lanes * size_of(buffer.type) / size_of(texture.type);
  if (const YamlNode* channels = node.find("channels")) {
    const std::size_t given = std::size_t{1} << channels->choice({"1", "2", "4"});
    if (texture.channels > 1 && given != texture.channels) {
      channels->where.fail(fmt::format("the type has {} channels", texture.channels),
                           "Remove 'channels'.");
    }
    texture.channels = given;
  }
  if (texture.channels == 3) {
    node.key_where.fail("a texture cannot have 3 channels", "Use 4, and leave one unread.");
  }
}

void read_sampling(const YamlNode& node, TextureLayout& texture) {
  texture.normalized_read =
      choice_or_first(node, "read_mode", {"element", "normalized_float"}) == 1;
  allow_if(node, "read_mode",
           !texture.normalized_read || (!is_floating(texture.type) && size_of(texture.type) <= 2),
           "integers of 8 or 16 bits");
  texture.linear_filter = choice_or_first(node, "filter", {"point", "linear"}) == 1;
  allow_if(node, "filter",
           !texture.linear_filter || is_floating(texture.type) || texture.normalized_read,
           "floats, or 'read_mode: normalized_float'");
  texture.normalized_coords = read_flag(node, "normalized_coords");
  texture.srgb = read_flag(node, "srgb");
  if (const YamlNode* address = node.find("address")) {
    const auto modes = address->items();
    allow_if(node, "address", modes.size() == 1 || modes.size() == texture.rank,
             "one mode, or one for each axis");
    for (std::size_t axis = 0; axis < texture.address.size(); ++axis) {
      texture.address[axis] = static_cast<TextureLayout::AddressMode>(
          modes[std::min(axis, modes.size() - 1)]->choice({"wrap", "clamp", "mirror", "border"}));
    }
  }
  if (const YamlNode* color = node.find("border_color")) {
    const auto parts = color->items();
    allow_if(node, "border_color", !parts.empty() && parts.size() <= 4, "one to four numbers");
    for (std::size_t i = 0; i < texture.border_color.size(); ++i) {
      texture.border_color[i] = static_cast<float>(parts[std::min(i, parts.size() - 1)]->number());
    }
  }
}

std::vector<Expression> read_list(const YamlNode* node, std::size_t count, const Scope& scope,
                                  std::string_view advice) {
  std::vector<Expression> list;
  if (node == nullptr) return list;
  for (const YamlNode* item : node->items()) list.push_back(read_expression(*item, scope));
  if (list.size() == count) return list;
  node->where.fail(fmt::format("'{}' has {} values, and needs {}", node->key, list.size(), count),
                   advice);
}

Expression read_bytes_or_none(const YamlNode* node, const Scope& scope) {
  return node == nullptr || node->text() == "none" ? Expression() : read_expression(*node, scope);
}

}  // namespace

TextureSpec read_texture(const YamlNode& node, const BufferSpec& buffer, const Space& space) {
  node.allow_keys({"shape", "channels", "memory", "pitch", "layered", "gather", "filter", "address",
                   "normalized_coords", "read_mode", "border_color", "srgb"});
  if (buffer.is_output)
    node.key_where.fail("a kernel cannot write to a texture", "Remove 'access'.");
  if (space.uses_parameter(buffer.size)) {
    buffer.size.where().fail("a texture's size cannot depend on a parameter",
                             "An application makes its texture before the winner is known.");
  }
  const Scope scope = scope_of(space, Sees::problem);
  TextureSpec spec;
  TextureLayout& texture = spec.settings;
  spec.shape = read_axes(node.require("shape", "[width, height]"), scope);
  texture.rank = spec.shape.size();
  read_texels(node, buffer, texture);

  using Memory = TextureLayout::Memory;
  texture.memory =
      static_cast<Memory>(choice_or_first(node, "memory", {"array", "linear", "pitched"}));
  allow_if(node, "memory", texture.memory != Memory::linear || texture.rank == 1, "one axis");
  allow_if(node, "memory", texture.memory != Memory::pitched || texture.rank == 2, "two axes");
  allow_if(node, "pitch", texture.rank > 1, "two axes or more");
  if (const YamlNode* pitch = node.find("pitch")) spec.pitch = read_expression(*pitch, scope);
  const bool is_array = texture.memory == Memory::array;
  texture.layered = read_flag(node, "layered");
  allow_if(node, "layered", !texture.layered || (is_array && texture.rank > 1),
           "an array whose last axis counts the layers");
  texture.gather = read_flag(node, "gather");
  allow_if(node, "gather", !texture.gather || (is_array && texture.rank == 2 && !texture.layered),
           "an array of two axes");
  read_sampling(node, texture);
  return spec;
}

TensorMapSpec read_tensor_map(const YamlNode& node, const BufferSpec& buffer, const Space& space) {
  node.allow_keys({"shape", "box", "strides", "element_strides", "interleave", "swizzle",
                   "l2_promotion", "oob_fill", "format"});
  if (buffer.lanes > 1 || buffer.type == ScalarType::complex128) {
    node.key_where.fail("a tensor map's elements are single numbers",
                        "Give the type of one part, and count the parts in the first axis.");
  }
  if (uses_occupancy(buffer.size)) {
    buffer.size.where().fail("a tensor map's size cannot follow the occupancy");
  }
  const Scope scope = scope_of(space, Sees::parameters);
  const YamlNode& shape = node.require("shape", "[columns, rows]");
  const std::size_t rank = shape.items().size();
  if (rank == 0 || rank > TensorMapLayout::most_axes) {
    shape.where.fail(fmt::format("'shape' has {} axes", rank),
                     "Give one to five, the fastest first.");
  }
  constexpr std::string_view each_axis = "Give one for each axis of 'shape'.";
  TensorMapSpec map;
  map.shape = read_list(&shape, rank, scope, each_axis);
  map.box = read_list(&node.require("box", "[64, 128]"), rank, scope, each_axis);
  map.element_strides = read_list(node.find("element_strides"), rank, scope, each_axis);
  map.strides = read_list(node.find("strides"), rank - 1, scope,
                          "Give one, in elements, for each axis but the first.");
  map.interleave = read_bytes_or_none(node.find("interleave"), scope);
  map.swizzle = read_bytes_or_none(node.find("swizzle"), scope);
  map.l2_promotion = read_bytes_or_none(node.find("l2_promotion"), scope);

  TensorMapLayout& settings = map.settings;
  settings.type = buffer.type;
  settings.rank = rank;
  settings.fills_with_nan = choice_or_first(node, "oob_fill", {"zero", "nan"}) == 1;
  allow_if(node, "oob_fill",
           !settings.fills_with_nan ||
               (buffer.type >= ScalarType::float16 && buffer.type <= ScalarType::float64),
           "floats of 16 bits or more");
  settings.format = static_cast<TensorMapLayout::Format>(
      choice_or_first(node, "format", {"plain", "float32_ftz", "tfloat32", "tfloat32_ftz"}));
  allow_if(node, "format",
           settings.format == TensorMapLayout::Format::plain || buffer.type == ScalarType::float32,
           "the type float32");
  return map;
}

}  // namespace warptune
