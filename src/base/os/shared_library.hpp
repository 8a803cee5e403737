#pragma once

#include <dlfcn.h>

#include <string>

#include "base/core/result.hpp"
#include "base/core/text.hpp"

namespace joulepod {

/// A library that is loaded only when it is needed, and then stays.
class SharedLibrary {
 public:
  static Result<SharedLibrary> open(const std::string& name) {
    void* handle = ::dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) return failure("cannot load {}", printable(::dlerror()));
    return SharedLibrary(handle);
  }

  /// Null if the library lacks it.
  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(::dlsym(handle_, name));
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}

  void* handle_;
};

}  // namespace joulepod

/// A pointer to a declared function, from a library in place of the linker.
#define FUNCTION_IN(library, name) (library).find<decltype(name)>(#name)
