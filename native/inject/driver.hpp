// The few driver functions that we call. Declared here, so that the library builds with no toolkit
// and runs with any driver from 525 on.
#pragma once

#include <cstddef>

#include "../support/shared_library.hpp"
#include "nvidia_layouts.hpp"

namespace inject {

/// Becomes a pointer to whichever function it initializes.
struct Symbol {
  const native::SharedLibrary& library;
  const char* name;

  template <class Function>
  operator Function*() const {
    return library.find<Function>(name);
  }
};

struct Driver {
  const native::SharedLibrary library{"libcuda.so.1", "nvcuda.dll"};
  Symbol cu(const char* name) const { return {library, name}; }

  int (*device_count)(int*) = cu("cuDeviceGetCount");
  int (*device_name)(char*, int, int) = cu("cuDeviceGetName");
  int (*device_uuid)(char*, int) = cu("cuDeviceGetUuid_v2");
  int (*device_attribute)(int*, int, int) = cu("cuDeviceGetAttribute");
  int (*primary_state)(int, unsigned*, int*) = cu("cuDevicePrimaryCtxGetState");
  int (*current_device)(int*) = cu("cuCtxGetDevice");
  int (*push_context)(Handle) = cu("cuCtxPushCurrent_v2");
  int (*pop_context)(Handle*) = cu("cuCtxPopCurrent_v2");
  int (*error_name)(int, const char**) = cu("cuGetErrorName");

  int (*create_event)(Handle*, unsigned) = cu("cuEventCreate");
  int (*record_event)(Handle, Handle) = cu("cuEventRecord");
  int (*query_event)(Handle) = cu("cuEventQuery");
  int (*elapsed_ms)(float*, Handle, Handle) = cu("cuEventElapsedTime");
  int (*capture_status)(Handle, int*) = cu("cuStreamIsCapturing");
  int (*exchange_capture_mode)(int*) = cu("cuThreadExchangeStreamCaptureMode");

  int (*function_of_kernel)(Handle*, Handle) = cu("cuKernelGetFunction");
  int (*module_of)(Handle*, Handle) = cu("cuFuncGetModule");
  /// From driver 545 on; null before.
  int (*function_name)(const char**, Handle) = cu("cuFuncGetName");
  int (*blocks_per_multiprocessor)(int*, Handle, int,
                                   std::size_t) = cu("cuOccupancyMaxActiveBlocksPerMultiprocessor");

  int (*allocate)(Handle*, std::size_t) = cu("cuMemAlloc_v2");
  int (*allocate_host)(void**, std::size_t, unsigned) = cu("cuMemHostAlloc");
  int (*fill_bytes)(Handle, unsigned char, std::size_t, Handle) = cu("cuMemsetD8Async");
  int (*fill_words)(Handle, unsigned, std::size_t, Handle) = cu("cuMemsetD32Async");

  bool is_recent() const { return function_of_kernel != nullptr; }
};

inline const Driver& driver() {
  static const Driver functions;
  return functions;
}

/// Set while a thread makes our own calls, whose callbacks are not the program's.
inline thread_local bool in_our_call = false;

class OurCalls {
 public:
  /// `relaxed` keeps them from invalidating a graph capture that is under way.
  explicit OurCalls(bool relaxed) : was_ours_(in_our_call), relaxed_(relaxed) {
    in_our_call = true;
    if (relaxed_) driver().exchange_capture_mode(&mode_);
  }
  ~OurCalls() {
    if (relaxed_) driver().exchange_capture_mode(&mode_);
    in_our_call = was_ours_;
  }
  OurCalls(const OurCalls&) = delete;
  OurCalls& operator=(const OurCalls&) = delete;

 private:
  const bool was_ours_, relaxed_;
  int mode_ = kRelaxedCapture;
};

}  // namespace inject
