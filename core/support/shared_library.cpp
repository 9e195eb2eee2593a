#include "core/support/shared_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <warptune/error.hpp>

namespace warptune {

SharedLibrary::SharedLibrary(const std::string& what, const std::vector<std::string>& candidates,
                             Binding binding)
    : what_(what), is_global_(binding == Binding::global), handle_(nullptr, ::dlclose) {
  std::string first_failure;
  for (const std::string& candidate : candidates) {
    // Drivers run threads and exit handlers of their own, so their code must stay mapped.
    handle_.reset(::dlopen(candidate.c_str(), (binding == Binding::now ? RTLD_NOW : RTLD_LAZY) |
                                                  (is_global_ ? RTLD_GLOBAL : RTLD_LOCAL) |
                                                  RTLD_NODELETE));
    if (handle_) return;
    if (first_failure.empty()) first_failure = ::dlerror();
  }
  throw Error(fmt::format("cannot load {}: {}", what, first_failure));
}

void* SharedLibrary::symbol(const char* name) const {
  return ::dlsym(is_global_ ? RTLD_DEFAULT : handle_.get(), name);
}

void* SharedLibrary::required_symbol(const char* name) const {
  void* address = symbol(name);
  if (address == nullptr) throw Error(fmt::format("{} is too old: it lacks {}", what_, name));
  return address;
}

std::string SharedLibrary::path() const {
  link_map* map = nullptr;
  if (::dlinfo(handle_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return {};
  return map->l_name;
}

}  // namespace warptune
