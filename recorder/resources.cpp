#include "recorder/resources.hpp"

#include <warptune/error.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/cuda/cubin.hpp"
#include "core/recording/kernel_name.hpp"
#include "core/recording/machine_code.hpp"
#include "recorder/descriptors.hpp"

namespace warptune::recorder {
namespace {

#define WARPTUNE_CALL(name) CUPTI_DRIVER_TRACE_CBID_##name

constexpr auto watched_calls = std::to_array<CUpti_CallbackId>(
    {WARPTUNE_CALL(cuMemAlloc_v2), WARPTUNE_CALL(cuMemAllocManaged), WARPTUNE_CALL(cuMemAllocAsync),
     WARPTUNE_CALL(cuMemAllocAsync_ptsz), WARPTUNE_CALL(cuMemAllocFromPoolAsync),
     WARPTUNE_CALL(cuMemAllocFromPoolAsync_ptsz), WARPTUNE_CALL(cuMemAllocHost_v2),
     WARPTUNE_CALL(cuMemHostAlloc), WARPTUNE_CALL(cuMemAllocPitch_v2),
     WARPTUNE_CALL(cuMemHostRegister_v2), WARPTUNE_CALL(cuMemMap), WARPTUNE_CALL(cuTexObjectCreate),
     WARPTUNE_CALL(cuTexObjectDestroy), WARPTUNE_CALL(cuArrayDestroy),
     WARPTUNE_CALL(cuTensorMapEncodeTiled), WARPTUNE_CALL(cuTensorMapEncodeIm2col)});

/// How the arguments of each call that allocates start.
struct AllocationArguments {
  const std::uint64_t* address;
  std::size_t bytes;
};
template <typename... Arguments>
constexpr bool start_so =
    ((offsetof(Arguments, bytesize) == offsetof(AllocationArguments, bytes)) && ...);
static_assert(
    start_so<cuMemAlloc_v2_params, cuMemAllocManaged_params, cuMemAllocAsync_params,
             cuMemAllocAsync_ptsz_params, cuMemAllocFromPoolAsync_params,
             cuMemAllocFromPoolAsync_ptsz_params, cuMemAllocHost_v2_params, cuMemHostAlloc_params>);

// The compiler's own data, such as the texts of assert() and printf().
bool is_compilers_own(const std::string& symbol) {
  return symbol.starts_with("$") || symbol.starts_with("__unnamed") ||
         symbol.starts_with("__cudart") || symbol.starts_with(".");
}

// CUTLASS and Triton clear one bit of a small tensor's map after encoding it, which works around a
// fault of drivers up to CUDA 13.1.
bool is_same_map(std::span<const std::uint8_t> encoded, std::span<const std::uint8_t> passed) {
  constexpr std::size_t cleared_byte = 10;
  constexpr unsigned cleared_bit = 0x20;
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    if (encoded[i] != passed[i] && (i != cleared_byte || (encoded[i] & ~cleared_bit) != passed[i]))
      return false;
  }
  return true;
}

}  // namespace

std::span<const CUpti_CallbackId> Resources::calls() {
  return watched_calls;
}

void Resources::note_call(CUpti_CallbackId call, const void* arguments, CUcontext context) {
  const std::scoped_lock lock(mutex_);
  switch (call) {
    case WARPTUNE_CALL(cuMemAllocPitch_v2): {
      const auto& given = *static_cast<const cuMemAllocPitch_v2_params*>(arguments);
      return note_range(*given.dptr, *given.pPitch * given.Height);
    }
    case WARPTUNE_CALL(cuMemHostRegister_v2): {
      const auto& given = *static_cast<const cuMemHostRegister_v2_params*>(arguments);
      return note_range(std::bit_cast<std::uint64_t>(given.p), given.bytesize);
    }
    case WARPTUNE_CALL(cuMemMap): {
      const auto& given = *static_cast<const cuMemMap_params*>(arguments);
      return note_range(given.ptr, given.size);
    }
    case WARPTUNE_CALL(cuTexObjectCreate): {
      const auto& given = *static_cast<const cuTexObjectCreate_params*>(arguments);
      textures_.insert_or_assign(
          {context, *given.pTexObject},
          TextureDescription{*given.pResDesc, *given.pTexDesc, given.pResViewDesc != nullptr});
      return;
    }
    case WARPTUNE_CALL(cuTexObjectDestroy):
      textures_.erase(
          {context, static_cast<const cuTexObjectDestroy_params*>(arguments)->texObject});
      return;
    case WARPTUNE_CALL(cuArrayDestroy):
      std::erase_if(textures_, [&](const auto& texture) {
        const auto& [kind, resource, flags] = texture.second.resource;
        return kind == CU_RESOURCE_TYPE_ARRAY &&
               resource.array.hArray ==
                   static_cast<const cuArrayDestroy_params*>(arguments)->hArray;
      });
      return;
    case WARPTUNE_CALL(cuTensorMapEncodeTiled): {
      const auto& given = *static_cast<const cuTensorMapEncodeTiled_params*>(arguments);
      return note_map(*given.tensorMap, describe_tensor_map(given));
    }
    case WARPTUNE_CALL(cuTensorMapEncodeIm2col):
      return note_map(*static_cast<const cuTensorMapEncodeIm2col_params*>(arguments)->tensorMap,
                      {.bytes = {}, .obstacle = "is of the kind im2col"});
    default: {
      AllocationArguments given{};
      std::memcpy(&given, arguments, sizeof given);
      return note_range(*given.address, given.bytes);
    }
  }
}

// What the new range overlaps has been freed.
void Resources::note_range(std::uint64_t address, std::uint64_t bytes) {
  if (bytes == 0) return;
  auto first = ranges_.upper_bound(address);
  if (first != ranges_.begin() && std::prev(first)->second > address) --first;
  ranges_.erase(first, ranges_.lower_bound(address + bytes));
  ranges_[address] = address + bytes;
}

void Resources::note_map(const CUtensorMap& encoded, recorded::EncodedMap map) {
  constexpr std::size_t most_maps = 4096;
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof encoded>>(encoded);
  map.bytes.assign(bytes.begin(), bytes.end());
  maps_.push_front(std::move(map));
  if (maps_.size() > most_maps) maps_.pop_back();
}

void Resources::note_module(std::string_view cubin) {
  std::vector<cuda::CubinSymbol> symbols;
  try {
    symbols = cuda::symbols_in_cubin(cubin);
  } catch (const Error&) {
    return;  // If it holds the chosen kernel, a capture says that its module was not seen.
  }
  for (const cuda::CubinSymbol& kernel : symbols) {
    if (kernel.is_variable || !recorded::is_named(kernel.name, kernel_)) continue;
    const std::string code = recorded::digest_of_kernel(cubin, kernel.name);
    const std::scoped_lock lock(mutex_);
    ModuleFacts& facts = modules_[kernel.name];
    facts.has_other_code |= !facts.code.empty() && facts.code != code;
    facts.code = code;
    for (const cuda::CubinSymbol& symbol : symbols) {
      const bool is_constant = symbol.section == ".nv.constant3";
      if (!symbol.is_variable || !(is_constant || symbol.section.starts_with(".nv.global")) ||
          is_compilers_own(symbol.name))
        continue;
      std::erase_if(facts.variables, [&](const auto& one) { return one.symbol == symbol.name; });
      facts.variables.push_back({symbol.name, is_constant});
    }
  }
}

void Resources::forget_context(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(textures_, [&](const auto& texture) { return texture.first.first == context; });
}

std::vector<AddressRange> Resources::allocated_ranges() const {
  const std::scoped_lock lock(mutex_);
  std::vector<AddressRange> all;
  for (const auto& [begin, end] : ranges_) all.push_back({begin, end});
  return all;
}

std::optional<TextureDescription> Resources::texture(CUcontext context,
                                                     std::uint64_t handle) const {
  const std::scoped_lock lock(mutex_);
  const auto known = textures_.find({context, handle});
  return known == textures_.end() ? std::nullopt : std::optional(known->second);
}

std::optional<recorded::EncodedMap> Resources::tensor_map(
    std::span<const std::uint8_t> bytes) const {
  if (bytes.size() < sizeof(CUtensorMap)) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  for (const recorded::EncodedMap& map : maps_) {
    if (!is_same_map(map.bytes, bytes)) continue;
    recorded::EncodedMap passed = map;
    std::ranges::copy(bytes.first(sizeof(CUtensorMap)), passed.bytes.begin());
    return passed;
  }
  return std::nullopt;
}

std::optional<ModuleFacts> Resources::module_of(const std::string& symbol) const {
  const std::scoped_lock lock(mutex_);
  const auto known = modules_.find(symbol);
  return known == modules_.end() ? std::nullopt : std::optional(known->second);
}

std::optional<Allocation> find_allocation(std::uint64_t address) {
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  unsigned type = 0;
  unsigned is_managed = 0;
  std::array asked{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                   CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, asked.size()> answers{&start, &bytes, &type, &is_managed};
  // Most words are no address, which is no failure.
  if (driver().cuPointerGetAttributes(asked.size(), asked.data(), answers.data(), address) !=
          CUDA_SUCCESS ||
      type == 0 || address - start >= bytes) {
    return std::nullopt;
  }
  Allocation found{{start, start + bytes}, type == CU_MEMORYTYPE_DEVICE && is_managed == 0};

  // A range from cuMemAddressReserve is mapped in pieces, and an array may span several.
  const auto piece_at = [&](std::uint64_t at) -> std::optional<AddressRange> {
    CUdeviceptr base = 0;
    std::size_t size = 0;
    if (at - start >= bytes || driver().cuMemGetAddressRange(&base, &size, at) != CUDA_SUCCESS ||
        at - base >= size)
      return std::nullopt;
    return AddressRange{base, base + size};
  };
  if (const auto piece = piece_at(address)) {
    found.range = *piece;
    while (const auto lower = piece_at(found.range.begin - 1)) found.range.begin = lower->begin;
    while (const auto higher = piece_at(found.range.end)) found.range.end = higher->end;
  }
  return found;
}

}  // namespace warptune::recorder
