// A stand-in for the CUDA driver and the Sanitizer API, so that the injected library is tested
// where there is no GPU. A kernel is a span of time, in which its blocks finish at an even pace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

struct ScriptedModule {
  bool refuses_patch = false;
  bool patched = false;
  int patchings = 0;
};

/// In place of a kernel's seconds: it runs until `scriptedRelease`.
constexpr double kUntilReleased = -1;

struct ScriptedKernel {
  const char* name;
  double seconds;
  ScriptedModule* module;
  /// This block finishes only as the kernel ends, after twenty times the usual span.
  int slow_block = -1;
  /// Every call gives this error once the kernel has ended.
  int fault = 0;
  int patched_launches = 0;
  /// The first may change `seconds`, and may set the second for this launch.
  void (*before_launch)(ScriptedKernel&) = nullptr;
  std::function<void()> after_launch = nullptr;
};

/// It is its own executable, and each kernel is its own node.
using ScriptedGraph = std::vector<ScriptedKernel*>;

extern "C" {
int cuInit(unsigned);
int cuGetProcAddress_v2(const char* name, void** found, int version, std::uint64_t flags, void*);
int cuDevicePrimaryCtxRetain(void** context, int device);
int cuDevicePrimaryCtxReset_v2(int device);
int cuLaunchKernel(ScriptedKernel* kernel, unsigned blocks, unsigned, unsigned, unsigned, unsigned,
                   unsigned, unsigned, void* stream, void**, void**);
int cuGraphInstantiateWithFlags(ScriptedGraph** ready, ScriptedGraph* graph, std::uint64_t);
int cuGraphLaunch(ScriptedGraph* graph, void* stream);
int cuStreamBeginCapture_v2(void* stream, int);
int cuStreamIsCapturing(void* stream, int* status);
int cuStreamEndCapture(void* stream, ScriptedGraph** graph);
int cuCtxSetCurrent(void* context);
int cuLaunchHostFunc(void* stream, void*, double* seconds);
int cuCtxSynchronize();
/// An event is the time at which it completes.
int cuEventCreate(double** event, unsigned);
int cuEventRecord(double* event, void* stream);
int cuEventQuery(double* event);
int cuStreamWaitEvent(void* stream, double* event, unsigned);
int cuMemAlloc_v2(void** memory, std::size_t bytes);
/// It takes a millisecond for each MiB.
int cuMemcpyHtoD_v2(void*, const void*, std::size_t bytes);
/// One of a later driver, whose arguments we cannot know.
int cuMemcpy3DOfTomorrow(const void* description);
int cuModuleGetGlobal_v2(void*, void*, void*, const char* name);
int sanitizerSubscribe(void** subscriber, void (*callback)(void*, unsigned, unsigned, const void*),
                       void*);

/// For programs in other languages.
ScriptedKernel* scriptedKernel(const char* name, double seconds);
void scriptedMakeEndless(ScriptedKernel* kernel);
int scriptedEventRecords();
int scriptedEventQueries();
int scriptedLaunches();
void scriptedRelease();
}
