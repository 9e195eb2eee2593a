#include <fmt/core.h>

#include <cstring>

#include "core/support/text.hpp"
#include "launcher/access.hpp"

namespace warptune {
namespace {

using Item = detail::ArgumentsState::Item;

const Item& find_item(const detail::ArgumentsState& state, std::string_view name, bool buffer) {
  std::vector<std::string> names;
  for (const Item& item : state.items) {
    if (item.spec->buffer.has_value() != buffer) continue;
    if (item.spec->name == name) return item;
    names.push_back(item.spec->name);
  }
  throw InputError(fmt::format("the space has no {} argument '{}'. {}",
                               buffer ? "buffer" : "scalar", name, suggest(name, names)));
}

void check_number_type(const ArgumentSpec& spec, std::size_t size, bool floating) {
  const auto type = spec.as<TextureSpec>() != nullptr ? ScalarType::uint64 : spec.type;
  if (type && size_of(*type) == size && is_floating(*type) == floating && !is_complex(*type))
    return;
  spec.where.fail(fmt::format("the driver takes '{}' as {}-bit {}", spec.name, 8 * size,
                              floating ? "floats" : "integers"),
                  "Check its type.");
}

}  // namespace

std::shared_ptr<detail::MemoryState> Arguments::find_buffer(std::string_view name,
                                                            std::size_t element_size,
                                                            Kind kind) const {
  const Item& item = find_item(*state_, name, true);
  if (kind != Kind::other) check_number_type(*item.spec, element_size, kind == Kind::floating);
  // A struct may span several of the space's elements.
  if (element_size % size_of(*item.spec->type) != 0 || item.memory->bytes % element_size != 0) {
    item.spec->where.fail(
        fmt::format("the driver takes '{}' as elements of {} bytes", name, element_size),
        "Check its type and size.");
  }
  return item.memory;
}

void Arguments::copy_value(std::string_view name, void* to, std::size_t size, Kind kind) const {
  const Item& item = find_item(*state_, name, false);
  if (kind != Kind::other) check_number_type(*item.spec, size, kind == Kind::floating);
  if (item.bytes.size() != size) {
    item.spec->where.fail(
        fmt::format("'{}' has {} bytes, but the driver takes {}", name, item.bytes.size(), size),
        "Check its type.");
  }
  std::memcpy(to, item.bytes.data(), size);
}

}  // namespace warptune
