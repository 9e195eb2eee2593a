#pragma once

#include <memory>
#include <string>
#include <vector>

namespace warptune {

/// A library opened at run time, so that the program also starts where it is missing.
class SharedLibrary {
 public:
  /// When the library's own references are resolved. `now` finds a missing one at once.
  /// `global` is lazy, and acts as if the program were linked to the library: a function of
  /// LD_PRELOAD takes the place of the library's own, and can reach that through RTLD_NEXT.
  enum class Binding { lazy, now, global };

  /// Opens the first of `candidates` that loads. Throws Error naming `what` when none does.
  SharedLibrary(const std::string& what, const std::vector<std::string>& candidates,
                Binding binding = Binding::lazy);

  /// Sets `function`, or throws Error when the library lacks it.
  template <typename Function>
  void require(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(required_symbol(name));
  }

  /// Sets `function`, to null when the library lacks it.
  template <typename Function>
  void find(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

  /// The file from which the library was loaded.
  [[nodiscard]] std::string path() const;

 private:
  [[nodiscard]] void* symbol(const char* name) const;
  [[nodiscard]] void* required_symbol(const char* name) const;

  std::string what_;
  bool is_global_;
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace warptune
