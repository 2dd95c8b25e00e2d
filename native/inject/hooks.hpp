// Makes functions that the program can call in place of the driver's.
#pragma once

#include "driver/calls.hpp"

namespace inject {

/// Every hook calls this. inject.cpp defines it.
int dispatch(const Call& call);

/// The hook for an exported symbol, such as cuMemAlloc_v2, or `real` if that is not hooked.
void* hook_for(const char* symbol, void* real);

/// The same for a function from cuGetProcAddress, whose name has no suffixes.
void* hook_for(const char* name, int version, bool is_per_thread, void* real);

}  // namespace inject
