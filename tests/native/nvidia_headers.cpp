// Holds what we declare by hand against NVIDIA's own headers. It is only compiled, by
// tests/protocol/nvidia-headers.test.ts, which defines the part to check and appends the functions.
#include <cstddef>
#include <type_traits>

#include "../../native/addon/nvml_layouts.hpp"
#include "../../native/inject/driver.hpp"

#define SAME_FIELD(Ours, ours, Theirs, theirs)                      \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))
#define SAME_VALUE(ours, theirs) \
  static_assert(static_cast<long long>(ours) == static_cast<long long>(theirs))

using namespace inject;

#ifdef CHECK_DRIVER
#include <cuda.h>

template <class Type>
constexpr std::size_t width() {
  if constexpr (std::is_pointer_v<Type>) {
    return 8;
  } else {
    return sizeof(Type);
  }
}

template <class... Ours, class... Theirs>
constexpr bool takes_the_same(int (*)(Ours...), CUresult (*)(Theirs...)) {
  return ((width<Ours>() == width<Theirs>()) && ...);
}

SAME_VALUE(kDeinitialized, CUDA_ERROR_DEINITIALIZED);
SAME_VALUE(kInvalidHandle, CUDA_ERROR_INVALID_HANDLE);
SAME_VALUE(kNotReady, CUDA_ERROR_NOT_READY);
SAME_VALUE(kDisableTiming, CU_EVENT_DISABLE_TIMING);
SAME_VALUE(kMapped, CU_MEMHOSTALLOC_DEVICEMAP);
SAME_VALUE(kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME_VALUE(kRelaxedCapture, CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(offsetof(LaunchShape, grid) == offsetof(CUlaunchConfig, gridDimX));
static_assert(offsetof(LaunchShape, block) == offsetof(CUlaunchConfig, blockDimX));
SAME_FIELD(LaunchShape, shared_bytes, CUlaunchConfig, sharedMemBytes);
SAME_FIELD(LaunchShape, stream, CUlaunchConfig, hStream);
#endif

#ifdef CHECK_SANITIZER
#include <sanitizer.h>

SAME_VALUE(kDriverApi, SANITIZER_CB_DOMAIN_DRIVER_API);
SAME_VALUE(kRuntimeApi, SANITIZER_CB_DOMAIN_RUNTIME_API);
SAME_VALUE(kResource, SANITIZER_CB_DOMAIN_RESOURCE);
SAME_VALUE(kLaunch, SANITIZER_CB_DOMAIN_LAUNCH);
SAME_VALUE(kSanitizerTaken, SANITIZER_ERROR_MAX_LIMIT_REACHED);
SAME_VALUE(kBlockExit, SANITIZER_INSTRUCTION_BLOCK_EXIT);
SAME_VALUE(kLaunchBegins, SANITIZER_CBID_LAUNCH_BEGIN);
SAME_FIELD(ApiCall, name, Sanitizer_CallbackData, functionName);
SAME_FIELD(ApiCall, arguments, Sanitizer_CallbackData, functionParams);
SAME_FIELD(ApiCall, result, Sanitizer_CallbackData, functionReturnValue);
SAME_FIELD(ApiCall, symbol, Sanitizer_CallbackData, symbolName);
SAME_FIELD(ApiCall, context, Sanitizer_CallbackData, context);
SAME_FIELD(LaunchData, stream_handle, Sanitizer_LaunchData, hStream);
SAME_FIELD(LaunchData, function, Sanitizer_LaunchData, function);
SAME_FIELD(LaunchData, launch, Sanitizer_LaunchData, hLaunch);
#endif

#ifdef CHECK_NVML
#include <nvml.h>

using namespace native::nvml;

static_assert(sizeof(Utilisation) == sizeof(nvmlUtilization_t));
SAME_FIELD(Utilisation, gpu, nvmlUtilization_t, gpu);
SAME_VALUE(Memory().version, nvmlMemory_v2);
SAME_FIELD(Memory, total, nvmlMemory_v2_t, total);
SAME_FIELD(Memory, used, nvmlMemory_v2_t, used);
SAME_VALUE(kDieSensor, NVML_TEMPERATURE_GPU);
SAME_VALUE(kMultiprocessorClock, NVML_CLOCK_SM);
#endif
