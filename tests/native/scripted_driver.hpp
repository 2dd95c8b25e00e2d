// A stand-in for the CUDA driver and the Sanitizer API, so that the injected library is tested
// where there is no GPU. A kernel is a span of time, in which its blocks finish at an even pace.
#pragma once

#include <cstddef>

struct ScriptedModule {
  bool refuses_patch = false;
  bool patched = false;
};

struct ScriptedKernel {
  const char* name;
  double seconds;
  ScriptedModule* module;
  /// This block finishes only as the kernel ends, after twenty times the usual span.
  int slow_block = -1;
  /// Every call gives this error once the kernel has ended.
  int fault = 0;
  int patched_launches = 0;
};

extern "C" {
int cuInit(unsigned);
int cuDevicePrimaryCtxRetain();
int cuDevicePrimaryCtxReset();
int cuLaunchKernel(ScriptedKernel* kernel, unsigned blocks, void* stream);
int cuCtxSynchronize();
int cuMemcpyHtoD_v2(std::size_t bytes);
int cuModuleGetGlobal_v2(const char* name);
int sanitizerSubscribe(void** subscriber, void (*callback)(void*, unsigned, unsigned, const void*),
                       void*);
}
