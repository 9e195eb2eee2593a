#include <algorithm>

#include "core/cuda/objects.hpp"

namespace warptune::cuda {
namespace {

CUarray_format format_of(ScalarType type) {
  switch (type) {
    case ScalarType::int8: return CU_AD_FORMAT_SIGNED_INT8;
    case ScalarType::uint8: return CU_AD_FORMAT_UNSIGNED_INT8;
    case ScalarType::int16: return CU_AD_FORMAT_SIGNED_INT16;
    case ScalarType::uint16: return CU_AD_FORMAT_UNSIGNED_INT16;
    case ScalarType::int32: return CU_AD_FORMAT_SIGNED_INT32;
    case ScalarType::uint32: return CU_AD_FORMAT_UNSIGNED_INT32;
    case ScalarType::float16: return CU_AD_FORMAT_HALF;
    case ScalarType::float32: return CU_AD_FORMAT_FLOAT;
    default: throw Error("a texture cannot hold " + name_of(type));
  }
}

CUDA_TEXTURE_DESC sampling_of(const TextureLayout& layout) {
  CUDA_TEXTURE_DESC sampling{};
  for (std::size_t axis = 0; axis < layout.address.size(); ++axis) {
    sampling.addressMode[axis] = static_cast<CUaddress_mode>(layout.address[axis]);
  }
  sampling.filterMode = layout.linear_filter ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  if (!is_floating(layout.type) && !layout.normalized_read)
    sampling.flags |= CU_TRSF_READ_AS_INTEGER;
  if (layout.normalized_coords) sampling.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  if (layout.srgb) sampling.flags |= CU_TRSF_SRGB;
  std::ranges::copy(layout.border_color, sampling.borderColor);
  return sampling;
}

CUDA_RESOURCE_DESC resource_in_memory(const TextureLayout& layout, CUdeviceptr memory) {
  const auto channels = static_cast<unsigned>(layout.channels);
  CUDA_RESOURCE_DESC resource{};
  if (layout.memory == TextureLayout::Memory::linear) {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {memory, format_of(layout.type), channels,
                           layout.shape[0] * layout.texel_bytes()};
  } else {
    resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D = {memory,          format_of(layout.type), channels,
                            layout.shape[0], layout.shape[1],        layout.pitch_bytes};
  }
  return resource;
}

class Texture final : public DeviceTexture {
 public:
  Texture(const std::shared_ptr<Context>& context, CUstream stream, const TextureLayout& layout,
          CUdeviceptr memory)
      : array_(context, driver().cuArrayDestroy), object_(context, driver().cuTexObjectDestroy) {
    const Current current(*context);
    const CUDA_RESOURCE_DESC resource = layout.memory == TextureLayout::Memory::array
                                            ? copy_to_array(stream, layout, memory)
                                            : resource_in_memory(layout, memory);
    const CUDA_TEXTURE_DESC sampling = sampling_of(layout);
    check_accepted(driver().cuTexObjectCreate(object_.out(), &resource, &sampling, nullptr),
                   "create a texture of this shape");
  }

  [[nodiscard]] std::uint64_t handle() const override { return object_.get(); }

 private:
  CUDA_RESOURCE_DESC copy_to_array(CUstream stream, const TextureLayout& layout,
                                   CUdeviceptr memory) {
    // An axis that the array lacks is 0, and layers always count as its depth.
    const std::size_t axes = layout.rank - (layout.layered ? 1 : 0);
    CUDA_ARRAY3D_DESCRIPTOR array{};  // NOLINT(*-enum-default-initialization): set below
    array.Width = layout.shape[0];
    array.Height = axes > 1 ? layout.shape[1] : 0;
    array.Depth = layout.layered || axes > 2 ? layout.shape[layout.rank - 1] : 0;
    array.Format = format_of(layout.type);
    array.NumChannels = static_cast<unsigned>(layout.channels);
    if (layout.layered) array.Flags |= CUDA_ARRAY3D_LAYERED;
    if (layout.gather) array.Flags |= CUDA_ARRAY3D_TEXTURE_GATHER;
    check_accepted(driver().cuArray3DCreate(array_.out(), &array),
                   "create a texture's array of this shape");

    CUDA_MEMCPY3D copy{};  // NOLINT(*-enum-default-initialization): set below
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = memory;
    copy.srcPitch = layout.pitch_bytes;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = array_.get();
    copy.WidthInBytes = array.Width * layout.texel_bytes();
    copy.srcHeight = copy.Height = std::max<std::size_t>(array.Height, 1);
    copy.Depth = std::max<std::size_t>(array.Depth, 1);
    check_accepted(driver().cuMemcpy3DAsync(&copy, stream), "fill a texture's array");

    CUDA_RESOURCE_DESC resource{};
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array_.get();
    return resource;
  }

  Owned<CUarray> array_;
  Owned<CUtexObject> object_;
};

}  // namespace

std::unique_ptr<DeviceTexture> Context::make_texture(DeviceQueue& queue,
                                                     const TextureLayout& layout,
                                                     MemoryHandle memory) {
  return std::make_unique<Texture>(shared_from_this(), stream_of(queue), layout, memory);
}

}  // namespace warptune::cuda
