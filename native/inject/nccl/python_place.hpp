// Finds the line of Python that makes an NCCL call, through Python's stable C API.
//
// Taking the interpreter's lock inside the call could deadlock with the framework's own locks. So
// Python is asked to call back, which its main thread does as soon as the framework returns to it.
#pragma once

#include "pattern.hpp"

namespace inject::nccl {

/// Whether the main thread's line explains a call from this thread. PyTorch's backward pass has
/// threads of its own, for which the main one waits.
bool acts_for_main_python_thread();

/// False if Python cannot take the request.
bool call_back_from_python(void (*callback)());

/// The innermost of the user's own lines. Only for such a callback.
Place current_python_place();

}  // namespace inject::nccl
