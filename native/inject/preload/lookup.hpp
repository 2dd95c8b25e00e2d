// How the preloaded library finds the functions that it stands in front of.
#pragma once

#include "../driver/any_call.hpp"

#define EXPORT extern "C" __attribute__((visibility("default")))

#pragma GCC visibility push(hidden)
namespace preload {

using Dlsym = void*(void*, const char*);

Dlsym* glibc_dlsym();
/// The definition that the program would have used without us, if it is in the global scope.
void* next(const char* name);
/// Loads the real library, and returns its hook for `real`.
void* hook_for(const char* name, void* real);

/// Our own function of this name, if NCCL has one that we hook.
void* nccl_export_named(const char* name);

}  // namespace preload
#pragma GCC visibility pop
