// What we need of NVIDIA's headers, so that the library builds with no toolkit. A test holds it
// against the real ones.
#pragma once

#include <cstdint>

namespace inject {

/// A context, stream, event, module, function or device address.
using Handle = void*;

inline constexpr int kDeinitialized = 4, kInvalidHandle = 400, kNotReady = 600;

inline constexpr unsigned kDisableTiming = 2, kMapped = 2;
inline constexpr int kMultiprocessorCount = 16, kRelaxedCapture = 2;

/// How CUlaunchConfig begins, and what follows the function in cuLaunchKernel's arguments.
struct LaunchShape {
  unsigned grid[3], block[3], shared_bytes;
  Handle stream;
};

enum Domain : unsigned { kDriverApi = 1, kRuntimeApi = 2, kResource = 3, kLaunch = 5 };

/// How Sanitizer_CallbackData and CUpti_CallbackData both begin.
struct ApiCall {
  int is_exit;
  const char* name;
  const void* arguments;
  const int* result;
  const char* symbol;
  Handle context;
};

inline constexpr int kSanitizerTaken = 10, kCuptiTaken = 39;
inline constexpr int kBlockExit = 2;
inline constexpr unsigned kLaunchBegins = 1;

/// Sanitizer_LaunchData, which is the same from CUDA 12.1 to 13.2.
struct LaunchData {
  Handle context, stream, stream_handle, module, function;
  const char* name;
  std::uint32_t dimensions[9];
  std::uint64_t grid_id;
  Handle launch;
};

}  // namespace inject
