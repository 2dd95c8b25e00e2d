// The constants and structs that we need from NVIDIA's headers, so that the library builds with no
// toolkit. A test compares them with the real headers.
#pragma once

#include <cstdint>

namespace inject {

/// A context, stream, event, module, function or device address.
using Handle = void*;

inline constexpr int kOutOfMemory = 2, kDeinitialized = 4, kInvalidHandle = 400, kNotReady = 600;
inline constexpr unsigned kDisableTiming = 2, kMapped = 2;
inline constexpr int kMultiprocessorCount = 16, kRelaxedCapture = 2;
inline constexpr std::uintptr_t kLegacyStream = 1, kPerThreadStream = 2;

/// For cuGetProcAddress: its flag, and the versions in which calls changed their arguments.
inline constexpr unsigned kPerThreadLookup = 2;
inline constexpr int kWideSizesVersion = 3020, kContextArgumentVersion = 13000;

/// Where the extents begin in a copy's description, in words of eight bytes.
inline constexpr int kWidthIn2d = 14, kWidthIn3d = 22;

/// The first fields of CUlaunchConfig.
struct LaunchShape {
  unsigned grid[3], block[3], shared_bytes;
  Handle stream;
};

inline constexpr int kKernelNode = 0, kChildGraphNode = 4;

/// CUDA_KERNEL_NODE_PARAMS_v2
struct KernelNode {
  Handle function;
  unsigned shape[7];
  Handle parameters, extra, kernel, context;
};

inline constexpr unsigned kLaunchDomain = 5, kLaunchBegins = 1;
inline constexpr int kBlockExit = 2, kSanitizerTaken = 10;

/// Sanitizer_LaunchData, which is the same from CUDA 12.1 to 13.2.
struct LaunchData {
  Handle context, stream, stream_handle, module, function;
  const char* name;
  std::uint32_t dimensions[9];
  std::uint64_t grid_id;
  Handle launch;
};

}  // namespace inject
