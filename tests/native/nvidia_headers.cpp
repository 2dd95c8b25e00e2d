// Holds what we declare by hand against NVIDIA's own headers. It is only compiled, by
// tests/protocol/nvidia-headers.test.ts, which defines the part to check and appends the functions.
#include <cstddef>
#include <iterator>
#include <tuple>
#include <type_traits>

#include "../../native/addon/nvml_layouts.hpp"
#include "../../native/inject/driver/driver.hpp"

#define SAME_FIELD(Ours, ours, Theirs, theirs)                      \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))
#define SAME_VALUE(ours, theirs) \
  static_assert(static_cast<long long>(ours) == static_cast<long long>(theirs))

using namespace inject;

template <class Type>
constexpr std::size_t width() {
  if constexpr (std::is_pointer_v<Type>) {
    return 8;
  } else {
    return sizeof(Type);
  }
}

template <class Status, class... Ours, class... Theirs>
constexpr bool takes_the_same(int (*)(Ours...), Status (*)(Theirs...)) {
  return ((width<Ours>() == width<Theirs>()) && ...);
}

/// Whether a stand-in can pass its arguments on, and finds a `Type` at `kIndex`.
template <class Type, int kIndex, class Status, class... Theirs>
constexpr bool has_at(Status (*)(Theirs...)) {
  constexpr bool fits =
      sizeof...(Theirs) <= 11 && ((sizeof(Theirs) <= 8 && !std::is_floating_point_v<Theirs>)&&...);
  if constexpr (kIndex < 0) {
    return fits;
  } else {
    return fits && std::is_same_v<std::tuple_element_t<kIndex, std::tuple<Theirs...>>, Type>;
  }
}

#ifdef CHECK_DRIVER
#include <cuda.h>
#include <cudaTypedefs.h>

// cuda.h of CUDA 13 declares only a later version, which older drivers lack.
extern "C" std::remove_pointer_t<PFN_cuStreamGetCaptureInfo_v11030> cuStreamGetCaptureInfo_v2;

SAME_VALUE(kDeinitialized, CUDA_ERROR_DEINITIALIZED);
SAME_VALUE(kInvalidHandle, CUDA_ERROR_INVALID_HANDLE);
SAME_VALUE(kNotReady, CUDA_ERROR_NOT_READY);
SAME_VALUE(kDisableTiming, CU_EVENT_DISABLE_TIMING);
SAME_VALUE(kMapped, CU_MEMHOSTALLOC_DEVICEMAP);
SAME_VALUE(kMultiprocessorCount, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME_VALUE(kRelaxedCapture, CU_STREAM_CAPTURE_MODE_RELAXED);
SAME_VALUE(kPerThreadLookup, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
SAME_VALUE(kKernelNode, CU_GRAPH_NODE_TYPE_KERNEL);
SAME_VALUE(kChildGraphNode, CU_GRAPH_NODE_TYPE_GRAPH);
SAME_VALUE(8 * kWidthIn2d, offsetof(CUDA_MEMCPY2D, WidthInBytes));
SAME_VALUE(8 * kWidthIn3d, offsetof(CUDA_MEMCPY3D, WidthInBytes));
SAME_VALUE(8 * kWidthIn3d, offsetof(CUDA_MEMCPY3D_PEER, WidthInBytes));
static_assert(sizeof(KernelNode) == sizeof(CUDA_KERNEL_NODE_PARAMS_v2));
SAME_FIELD(KernelNode, function, CUDA_KERNEL_NODE_PARAMS_v2, func);
SAME_FIELD(KernelNode, kernel, CUDA_KERNEL_NODE_PARAMS_v2, kern);
static_assert(offsetof(LaunchShape, grid) == offsetof(CUlaunchConfig, gridDimX));
static_assert(offsetof(LaunchShape, block) == offsetof(CUlaunchConfig, blockDimX));
SAME_FIELD(LaunchShape, shared_bytes, CUlaunchConfig, sharedMemBytes);
SAME_FIELD(LaunchShape, stream, CUlaunchConfig, hStream);
#endif

#ifdef CHECK_NCCL
#include <nccl.h>

#include "../../native/inject/nccl/nccl_layouts.hpp"
#include "scripted_nccl.hpp"

static_assert(sizeof(nccl::UniqueId) == sizeof(ncclUniqueId));
static_assert(takes_the_same(static_cast<nccl::JoinCall*>(nullptr), &ncclCommInitRankConfig));
static_assert(takes_the_same(static_cast<nccl::Query*>(nullptr), &ncclCommUserRank));
static_assert(takes_the_same(static_cast<nccl::Query*>(nullptr), &ncclCommCount));
SAME_VALUE(nccl::kInProgress, ncclInProgress);
SAME_VALUE(nccl::kNoColor, NCCL_SPLIT_NOCOLOR);
SAME_VALUE(std::size(nccl::kTypes), ncclNumTypes);
SAME_VALUE(std::size(nccl::kReductions), ncclNumOps);
static_assert(has_at<int, 1>(&ncclCommInitRankScalable) &&
              has_at<int, 2>(&ncclCommInitRankScalable) &&
              has_at<ncclUniqueId*, 4>(&ncclCommInitRankScalable));
static_assert(has_at<int, 1>(&ncclCommSplit) && has_at<ncclComm_t*, 3>(&ncclCommSplit));
static_assert(has_at<int*, 1>(&ncclCommShrink) && has_at<ncclComm_t*, 3>(&ncclCommShrink));
static_assert(has_at<ncclResult_t*, 1>(&ncclCommGetAsyncError));
SAME_VALUE(scripted_nccl::kFloat32, ncclFloat32);
SAME_VALUE(scripted_nccl::kSum, ncclSum);
SAME_FIELD(scripted_nccl::Config, blocking, ncclConfig_t, blocking);
#endif

#ifdef CHECK_SANITIZER
#include <sanitizer.h>

SAME_VALUE(kLaunchDomain, SANITIZER_CB_DOMAIN_LAUNCH);
SAME_VALUE(kSanitizerTaken, SANITIZER_ERROR_MAX_LIMIT_REACHED);
SAME_VALUE(kBlockExit, SANITIZER_INSTRUCTION_BLOCK_EXIT);
SAME_VALUE(kLaunchBegins, SANITIZER_CBID_LAUNCH_BEGIN);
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
static_assert(sizeof(Process) == sizeof(nvmlProcessInfo_t));
SAME_FIELD(Process, pid, nvmlProcessInfo_t, pid);
SAME_FIELD(Process, memory_bytes, nvmlProcessInfo_t, usedGpuMemory);
SAME_VALUE(kNotAvailable, static_cast<unsigned long long>(NVML_VALUE_NOT_AVAILABLE));
SAME_VALUE(kNoPermission, NVML_ERROR_NO_PERMISSION);
SAME_VALUE(kGpuIsLost, NVML_ERROR_GPU_IS_LOST);
SAME_VALUE(kDieSensor, NVML_TEMPERATURE_GPU);
SAME_VALUE(kMultiprocessorClock, NVML_CLOCK_SM);
#endif
