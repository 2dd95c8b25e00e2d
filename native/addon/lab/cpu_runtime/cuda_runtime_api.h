// A stand-in for the CUDA runtime, on CPU threads, so that the SDK's real poll loop runs with no
// GPU: in the Lab, and in tests, which script its troubles. It models what the loop depends on: a
// queue that may hold launches, per-thread last errors, sticky errors, copies that block, capture
// rules, and a reset that unmaps memory.
#pragma once

#ifndef _WIN32
#include <sys/mman.h>
#endif

#include <atomic>
#include <cstring>
#include <functional>
#include <new>
#include <thread>
#include <utility>

#define CUDART_VERSION 13000

// The addon links the real runtime too, under the same names.
inline namespace cpu_runtime {

enum cudaError_t {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorNotReady = 600,
  cudaErrorLaunchTimeout = 702,
  cudaErrorContextIsDestroyed = 709,
  cudaErrorUnknown = 999,
};
enum cudaStreamCaptureMode { cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed };
enum cudaStreamCaptureStatus { cudaStreamCaptureStatusNone, cudaStreamCaptureStatusActive };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost };
enum { cudaEnableDefault, cudaHostAllocMapped, cudaStreamNonBlocking, cudaEventDisableTiming };
enum cudaDeviceAttr { cudaDevAttrKernelExecTimeout };

struct ScriptedStream {
  std::atomic<int> launched{0}, submitted{0}, finished{0};
};
struct ScriptedEvent {
  std::atomic<ScriptedStream*> stream{nullptr};
  std::atomic<int> behind{0};
};
using cudaStream_t = ScriptedStream*;
using cudaEvent_t = ScriptedEvent*;
using cudaGraphExec_t = std::function<void()>*;
struct dim3 {
  unsigned x, y, z;
};
struct cudaDeviceProp {
  char name[256];
  struct {
    char bytes[16];
  } uuid;
};

namespace scripted {

inline std::atomic<bool> holds_launches, blocks_copies, out_of_memory, capturing, capture_broken;
inline std::atomic<bool> watchdog, out_of_events, holds_copies;
inline std::atomic<int> not_ready_answers, waits_for_copies, allocations, resets;
inline std::atomic<cudaError_t> sticky_error{cudaSuccess};
inline ScriptedStream default_stream;
inline std::pair<void*, std::size_t> last_pinned;
inline thread_local int device;
inline thread_local cudaError_t last_error = cudaSuccess;
inline thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

inline void nap() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

inline ScriptedStream& or_default(cudaStream_t stream) { return stream ? *stream : default_stream; }

inline cudaError_t answer(cudaError_t status) {
  if (status) last_error = status;
  return status;
}

/// Unlike `blocks_copies`, this lets the copy's call return.
inline bool is_copy_held(cudaStream_t stream) {
  return stream && holds_copies && ++waits_for_copies > 0;
}

inline void unsafe_in_capture() {
  if (capturing && capture_mode != cudaStreamCaptureModeRelaxed) capture_broken = true;
}

/// Runs `kernel` on a thread, once the queue has submitted it and earlier launches have ended.
inline void launch(std::function<void()> kernel, cudaStream_t handle = nullptr) {
  ScriptedStream& stream = or_default(handle);
  const int turn = ++stream.launched;
  if (!holds_launches) stream.submitted = turn;
  std::thread([&stream, turn, kernel] {
    while (stream.submitted < turn || stream.finished < turn - 1) scripted::nap();
    kernel();
    ++stream.finished;
  }).detach();
}

inline void reset_device() {
  ++resets;
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
#ifndef _WIN32
  mprotect(last_pinned.first, last_pinned.second, PROT_NONE);
#endif
}

inline int get_context(void** context) { return *context = &default_stream + device, 0; }
inline int context_id(void*, unsigned long long* id) { return *id = 1, resets > 0; }
inline int set_context(void*) { return 0; }
inline int pointer_attribute(void* id, int, unsigned long long pointer) {
  return *static_cast<unsigned long long*>(id) = pointer, resets > 0;
}

}  // namespace scripted

inline cudaError_t cudaPeekAtLastError() { return scripted::last_error; }
inline cudaError_t cudaGetLastError() { return std::exchange(scripted::last_error, cudaSuccess); }
inline const char* cudaGetErrorString(cudaError_t) { return "a scripted error"; }
inline const char* cudaGetErrorName(cudaError_t status) {
  if (status == cudaErrorMemoryAllocation) return "cudaErrorMemoryAllocation";
  return status == cudaErrorLaunchTimeout ? "cudaErrorLaunchTimeout" : "cudaErrorUnknown";
}

inline cudaError_t cudaGetDevice(int* device) { return *device = scripted::device, cudaSuccess; }
inline cudaError_t cudaSetDevice(int device) { return scripted::device = device, cudaSuccess; }
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  return *value = scripted::watchdog, cudaSuccess;
}
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  std::strcpy(properties->name, "Scripted stand-in");
  return cudaSuccess;
}
inline cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, int, int,
                                                    void*) {
  const auto offer = [&](const char* known, auto* own) {
    if (std::strcmp(name, known) == 0) *function = reinterpret_cast<void*>(own);
  };
  offer("cuCtxGetCurrent", scripted::get_context);
  offer("cuCtxGetId", scripted::context_id);
  offer("cuCtxSetCurrent", scripted::set_context);
  offer("cuPointerGetAttribute", scripted::pointer_attribute);
  return cudaSuccess;
}

inline cudaError_t cudaMalloc(void** memory, std::size_t size) {
  scripted::unsafe_in_capture();
  if (scripted::out_of_memory) return scripted::answer(cudaErrorMemoryAllocation);
  ++scripted::allocations;
  constexpr std::size_t kPage = 1 << 16;
  *memory = operator new(size + kPage, std::align_val_t{kPage});
  std::memset(*memory, 0xAB, size);
  return cudaSuccess;
}
inline cudaError_t cudaHostAlloc(void** memory, std::size_t size, int) {
  const cudaError_t status = cudaMalloc(memory, size);
  scripted::last_pinned = {*memory, size};
  return status;
}
inline cudaError_t cudaHostGetDevicePointer(void** mapped, void* memory, int) {
  return *mapped = memory, cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind,
                                   cudaStream_t) {
  while (scripted::blocks_copies) scripted::nap();
  std::memcpy(to, from, size);
  return scripted::answer(scripted::sticky_error);
}

inline cudaError_t cudaMemsetAsync(void* to, int byte, std::size_t size, cudaStream_t stream) {
  return scripted::launch([=] { std::memset(to, byte, size); }, stream), cudaSuccess;
}
inline cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return scripted::launch(*graph, stream), cudaSuccess;
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, int) {
  return *stream = new ScriptedStream, cudaSuccess;
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  scripted::unsafe_in_capture();
  ScriptedStream& stream = scripted::or_default(handle);
  stream.submitted = stream.launched.load();
  while (stream.finished < stream.launched || scripted::is_copy_held(handle)) scripted::nap();
  return scripted::answer(scripted::sticky_error);
}
inline cudaError_t cudaDeviceSynchronize() { return cudaStreamSynchronize(nullptr); }
inline cudaError_t cudaStreamQuery(cudaStream_t handle) {
  ScriptedStream& stream = scripted::or_default(handle);
  stream.submitted = stream.launched.load();
  const bool is_busy = stream.finished < stream.launched || scripted::is_copy_held(handle);
  return is_busy ? cudaErrorNotReady : scripted::sticky_error.load();
}
inline cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  if (scripted::capturing) scripted::capture_broken = true;  // as seen on a real driver
  return *id = reinterpret_cast<unsigned long long>(stream), cudaSuccess;
}
inline cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  *status = scripted::capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}
inline cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return std::swap(*mode, scripted::capture_mode), cudaSuccess;
}

inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, int) {
  if (scripted::out_of_events) return scripted::answer(cudaErrorMemoryAllocation);
  return *event = new ScriptedEvent, cudaSuccess;
}
inline cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  if (scripted::capturing) scripted::capture_broken = true;
  event->behind = scripted::or_default(stream).launched.load();
  event->stream = &scripted::or_default(stream);
  return cudaSuccess;
}
/// An event that was never recorded is complete, and flushes nothing.
inline cudaError_t cudaEventQuery(cudaEvent_t event) {
  scripted::unsafe_in_capture();
  if (scripted::resets > 0) return scripted::answer(cudaErrorContextIsDestroyed);
  ScriptedStream* stream = event->stream;
  const bool complete = !stream || stream->finished >= event->behind;
  if (scripted::sticky_error || complete) return scripted::answer(scripted::sticky_error);
  stream->submitted = stream->launched.load();
  ++scripted::not_ready_answers;
  return scripted::answer(cudaErrorNotReady);
}

}  // namespace cpu_runtime
