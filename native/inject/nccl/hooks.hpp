// Makes functions that the program can call in place of NCCL's.
#pragma once

namespace inject::nccl {

/// The hook for one of NCCL's functions, or `real` if that is not hooked.
void* hook_for(const char* symbol, void* real);

}  // namespace inject::nccl
