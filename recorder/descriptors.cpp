#include "recorder/descriptors.hpp"

#include <algorithm>
#include <bit>

namespace warptune::recorder {
namespace {

std::optional<ScalarType> texel_type(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_SIGNED_INT8: return ScalarType::int8;
    case CU_AD_FORMAT_UNSIGNED_INT8: return ScalarType::uint8;
    case CU_AD_FORMAT_SIGNED_INT16: return ScalarType::int16;
    case CU_AD_FORMAT_UNSIGNED_INT16: return ScalarType::uint16;
    case CU_AD_FORMAT_SIGNED_INT32: return ScalarType::int32;
    case CU_AD_FORMAT_UNSIGNED_INT32: return ScalarType::uint32;
    case CU_AD_FORMAT_HALF: return ScalarType::float16;
    case CU_AD_FORMAT_FLOAT: return ScalarType::float32;
    default: return std::nullopt;
  }
}

std::optional<ScalarType> element_type(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT8: return ScalarType::uint8;
    case CU_TENSOR_MAP_DATA_TYPE_UINT16: return ScalarType::uint16;
    case CU_TENSOR_MAP_DATA_TYPE_UINT32: return ScalarType::uint32;
    case CU_TENSOR_MAP_DATA_TYPE_INT32: return ScalarType::int32;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64: return ScalarType::uint64;
    case CU_TENSOR_MAP_DATA_TYPE_INT64: return ScalarType::int64;
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT16: return ScalarType::float16;
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16: return ScalarType::bfloat16;
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64: return ScalarType::float64;
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ:
    case CU_TENSOR_MAP_DATA_TYPE_TFLOAT32:
    case CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ: return ScalarType::float32;
    default: return std::nullopt;
  }
}

// Each of CUDA's lists starts with "none", and then doubles from its `smallest` number of bytes.
std::uint64_t bytes_of_mode(unsigned mode, std::uint64_t smallest) {
  return mode == 0 ? 0 : smallest << (mode - 1);
}

void describe_sampling(const CUDA_TEXTURE_DESC& sampling, TextureLayout& layout) {
  for (std::size_t axis = 0; axis < layout.address.size(); ++axis)
    layout.address[axis] = static_cast<TextureLayout::AddressMode>(sampling.addressMode[axis]);
  std::ranges::copy(sampling.borderColor, layout.border_color.begin());
  layout.normalized_coords = (sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  layout.srgb = (sampling.flags & CU_TRSF_SRGB) != 0;
  layout.normalized_read = (sampling.flags & CU_TRSF_READ_AS_INTEGER) == 0 &&
                           !is_floating(layout.type) && size_of(layout.type) <= 2;
  layout.linear_filter = sampling.filterMode == CU_TR_FILTER_MODE_LINEAR &&
                         (is_floating(layout.type) || layout.normalized_read);
}

void describe_array(const CUDA_ARRAY3D_DESCRIPTOR& array, TextureLayout& layout) {
  layout.rank = 0;
  for (const std::size_t size : {array.Width, array.Height, array.Depth}) {
    if (size > 0) layout.shape.at(layout.rank++) = size;
  }
  layout.layered = (array.Flags & CUDA_ARRAY3D_LAYERED) != 0;
  layout.gather = (array.Flags & CUDA_ARRAY3D_TEXTURE_GATHER) != 0;
  layout.pitch_bytes = array.Width * layout.texel_bytes();
}

// The array as dense rows. A piece may begin and end inside a row.
Source array_source(CUarray array, std::uint64_t row_bytes, std::uint64_t rows_of_slice) {
  return [=](std::uint64_t offset, std::span<char> to, CUstream stream) {
    while (!to.empty()) {
      const std::uint64_t row = offset / row_bytes;
      CUDA_MEMCPY3D copy{};  // NOLINT(*-enum-default-initialization): set below
      copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
      copy.srcArray = array;
      copy.srcXInBytes = offset % row_bytes;
      copy.srcY = row % rows_of_slice;
      copy.srcZ = row / rows_of_slice;
      copy.dstMemoryType = CU_MEMORYTYPE_HOST;
      copy.dstHost = to.data();
      copy.dstPitch = copy.WidthInBytes = std::min(row_bytes - copy.srcXInBytes, to.size());
      copy.dstHeight = copy.Height =
          copy.WidthInBytes < row_bytes
              ? 1
              : std::min(to.size() / row_bytes, rows_of_slice - copy.srcY);
      copy.Depth = 1;
      check(driver().cuMemcpy3DAsync(&copy, stream), "read a texture's array");
      offset += copy.WidthInBytes * copy.Height;
      to = to.subspan(copy.WidthInBytes * copy.Height);
    }
  };
}

// The last row's padding may lie beyond the allocation.
std::uint64_t extent_of(const TextureLayout& layout) {
  return layout.pitch_bytes * (layout.shape[1] - 1) + layout.shape[0] * layout.texel_bytes();
}

Source pitched_source(std::uint64_t address, const TextureLayout& layout) {
  const std::uint64_t end = extent_of(layout);
  return [=](std::uint64_t offset, std::span<char> to, CUstream stream) {
    std::ranges::fill(to, 0);
    if (offset < end)
      memory_source(address)(offset, to.first(std::min(to.size(), end - offset)), stream);
  };
}

}  // namespace

recorded::EncodedMap describe_tensor_map(const cuTensorMapEncodeTiled_params& given) {
  recorded::EncodedMap map{{}, std::bit_cast<std::uint64_t>(given.globalAddress)};
  const auto type = element_type(given.tensorDataType);
  if (!type || given.swizzle > CU_TENSOR_MAP_SWIZZLE_128B) {
    map.obstacle = "has packed elements, or a swizzle with atomicity";
    return map;
  }
  TensorMapLayout& layout = map.layout;
  using Format = TensorMapLayout::Format;
  layout.type = *type;
  layout.format = given.tensorDataType == CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ ? Format::float32_ftz
                  : given.tensorDataType == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32  ? Format::tfloat32
                  : given.tensorDataType == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ
                      ? Format::tfloat32_ftz
                      : Format::plain;
  layout.rank = given.tensorRank;
  for (std::size_t axis = 0; axis < layout.rank; ++axis) {
    layout.shape.at(axis) = given.globalDim[axis];
    layout.strides[axis] = axis == 0 ? 1 : given.globalStrides[axis - 1] / size_of(*type);
    layout.box[axis] = given.boxDim[axis];
    layout.element_strides[axis] = given.elementStrides[axis];
  }
  layout.interleave = bytes_of_mode(given.interleave, 16);
  layout.swizzle = bytes_of_mode(given.swizzle, 32);
  layout.l2_promotion = bytes_of_mode(given.l2Promotion, 64);
  layout.fills_with_nan = given.oobFill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  return map;
}

std::optional<std::uint64_t> linear_address_of(const TextureDescription& description) {
  const auto& [kind, resource, flags] = description.resource;
  if (kind == CU_RESOURCE_TYPE_LINEAR) return resource.linear.devPtr;
  if (kind == CU_RESOURCE_TYPE_PITCH2D) return resource.pitch2D.devPtr;
  return std::nullopt;
}

recorded::Texture capture_texture(std::uint64_t handle, const TextureDescription& description,
                                  ContentStore& store) {
  const auto refused = [&](const char* obstacle) {
    return recorded::Texture{.handle = handle, .obstacle = obstacle};
  };
  const auto& [kind, resource, flags] = description.resource;
  if (description.has_view) return refused("has a resource view");
  if (kind == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) return refused("has mipmaps");

  CUDA_ARRAY3D_DESCRIPTOR array{};  // NOLINT(*-enum-default-initialization): set below
  if (kind == CU_RESOURCE_TYPE_ARRAY) {
    check(driver().cuArray3DGetDescriptor(&array, resource.array.hArray), "describe an array");
  } else {
    const bool is_linear = kind == CU_RESOURCE_TYPE_LINEAR;
    array.Format = is_linear ? resource.linear.format : resource.pitch2D.format;
    array.NumChannels = is_linear ? resource.linear.numChannels : resource.pitch2D.numChannels;
  }
  const auto type = texel_type(array.Format);
  if (!type) return refused("has a compressed or packed format");
  if ((array.Flags & CUDA_ARRAY3D_CUBEMAP) != 0) return refused("is a cube map");

  recorded::Texture texture{handle};
  TextureLayout& layout = texture.layout;
  layout.type = *type;
  layout.channels = array.NumChannels;
  describe_sampling(description.sampling, layout);
  Source source;
  if (kind == CU_RESOURCE_TYPE_ARRAY) {
    describe_array(array, layout);
    source = array_source(resource.array.hArray, layout.pitch_bytes,
                          std::max<std::size_t>(array.Height, 1));
  } else if (kind == CU_RESOURCE_TYPE_LINEAR) {
    layout.memory = TextureLayout::Memory::linear;
    layout.shape[0] = resource.linear.sizeInBytes / layout.texel_bytes();
    layout.pitch_bytes = layout.shape[0] * layout.texel_bytes();
    source = memory_source(resource.linear.devPtr);
  } else {
    layout.memory = TextureLayout::Memory::pitched;
    layout.rank = 2;
    layout.shape = {resource.pitch2D.width, resource.pitch2D.height, 1};
    layout.pitch_bytes = resource.pitch2D.pitchInBytes;
    source = pitched_source(resource.pitch2D.devPtr, layout);
  }
  // A smaller allocation may have taken the place of its own.
  if (const auto address = linear_address_of(description)) {
    const auto allocation = find_allocation(*address);
    if (!allocation || allocation->range.end - *address < extent_of(layout))
      return refused("lies in memory that was freed");
  }
  texture.bytes = layout.pitch_bytes * layout.shape[1] * layout.shape[2];
  texture.contents = store.add(source, texture.bytes);
  return texture;
}

}  // namespace warptune::recorder
