#include <bit>

#include "core/cuda/objects.hpp"

namespace warptune::cuda {
namespace {

CUtensorMapDataType data_type_of(const TensorMapLayout& layout) {
  switch (layout.format) {
    case TensorMapLayout::Format::float32_ftz: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ;
    case TensorMapLayout::Format::tfloat32: return CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
    case TensorMapLayout::Format::tfloat32_ftz: return CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ;
    case TensorMapLayout::Format::plain: break;
  }
  switch (layout.type) {
    case ScalarType::int32: return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case ScalarType::uint32: return CU_TENSOR_MAP_DATA_TYPE_UINT32;
    case ScalarType::int64: return CU_TENSOR_MAP_DATA_TYPE_INT64;
    case ScalarType::float16: return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case ScalarType::bfloat16: return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case ScalarType::float32: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case ScalarType::float64: return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    default: break;
  }
  // CUDA has no name for the rest, which are copied as bits.
  if (size_of(layout.type) == 1) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  return size_of(layout.type) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                   : CU_TENSOR_MAP_DATA_TYPE_UINT64;
}

// Each of CUDA's lists starts with "none", and then doubles from its `smallest` number of bytes.
template <typename Mode>
Mode mode_for(std::uint64_t bytes, std::uint64_t smallest) {
  return static_cast<Mode>(std::bit_width(bytes / smallest));
}

}  // namespace

TensorMap Context::encode_tensor_map(const TensorMapLayout& layout, MemoryHandle memory) const {
  std::array<cuuint64_t, TensorMapLayout::most_axes> shape{};
  std::array<cuuint64_t, TensorMapLayout::most_axes> stride_bytes{};
  std::array<cuuint32_t, TensorMapLayout::most_axes> box{};
  std::array<cuuint32_t, TensorMapLayout::most_axes> element_strides{};
  for (std::size_t axis = 0; axis < layout.rank; ++axis) {
    shape[axis] = layout.shape[axis];
    stride_bytes[axis] = layout.strides[axis] * size_of(layout.type);
    box[axis] = static_cast<cuuint32_t>(layout.box[axis]);
    element_strides[axis] = static_cast<cuuint32_t>(layout.element_strides[axis]);
  }
  const Current current(*this);
  CUtensorMap map{};
  check_accepted(driver().cuTensorMapEncodeTiled(
                     &map, data_type_of(layout), static_cast<cuuint32_t>(layout.rank),
                     std::bit_cast<void*>(memory), shape.data(), &stride_bytes[1], box.data(),
                     element_strides.data(), mode_for<CUtensorMapInterleave>(layout.interleave, 16),
                     mode_for<CUtensorMapSwizzle>(layout.swizzle, 32),
                     mode_for<CUtensorMapL2promotion>(layout.l2_promotion, 64),
                     layout.fills_with_nan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                                           : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
                 "encode a tensor map");
  return std::bit_cast<TensorMap>(map);
}

}  // namespace warptune::cuda
