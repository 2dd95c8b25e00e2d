// A library that the machine may or may not have. It stays loaded until the process ends.
#pragma once

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace native {

class SharedLibrary {
 public:
  SharedLibrary([[maybe_unused]] const char* posix_name, [[maybe_unused]] const char* dll_name) {
#ifdef _WIN32
    handle_ = LoadLibraryExA(dll_name, nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32);
#else
    handle_ = dlopen(posix_name, RTLD_LAZY);
#endif
  }

  explicit operator bool() const { return handle_ != nullptr; }

  /// Null if the library or the function is missing.
  template <class Function>
  Function* find(const char* name) const {
    if (!handle_) return nullptr;
#ifdef _WIN32
    const auto found = GetProcAddress(static_cast<HMODULE>(handle_), name);
    return reinterpret_cast<Function*>(reinterpret_cast<void*>(found));
#else
    return reinterpret_cast<Function*>(dlsym(handle_, name));
#endif
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace native
