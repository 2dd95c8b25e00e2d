#include "scripted_driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "../../native/inject/block_slot.hpp"
#include "../../native/inject/clock.hpp"

namespace {

using inject::now;

void (*callback)(void*, unsigned, unsigned, const void*) = nullptr;
void* context = nullptr;
std::mutex mutex;
std::map<void*, double>& busy_until = *new std::map<void*, double>;
double faults_at = 1e300;
int fault = 0;
void* launch_data = nullptr;

int status() { return now() >= faults_at ? fault : 0; }

void sleep_until(double time) {
  std::this_thread::sleep_for(std::chrono::duration<double>(time - now()));
}

/// When work that is added to the stream now will begin.
double enqueue(void* stream, double seconds = 0) {
  const std::lock_guard<std::mutex> lock(mutex);
  double& until = busy_until[stream ? stream : reinterpret_cast<void*>(1)];
  const double begin = std::max(until, now());
  until = begin + seconds;
  return begin;
}

template <class Body>
int traced(unsigned id, const char* name, const void* arguments, Body body) {
  int result = 0;
  struct {
    int is_exit;
    const char* name;
    const void *arguments, *result, *symbol, *context;
  } call{0, name, arguments, &result, nullptr, context};
  if (callback) callback(nullptr, 1, id, &call);
  result = status() ? status() : body();
  call.is_exit = 1;
  call.context = context;
  if (callback) callback(nullptr, 1, id, &call);
  return result;
}

void finish_blocks(inject::BlockSlot* slot, unsigned blocks, double begin, ScriptedKernel kernel) {
  for (unsigned block = 0; block < blocks; ++block) {
    sleep_until(begin + 0.9 * kernel.seconds * (block + 1) / blocks);
    if (static_cast<int>(block) != kernel.slow_block) slot->marks[block] = inject::kMarkStep;
  }
  if (kernel.slow_block < 0) return;
  sleep_until(begin + 19 * kernel.seconds);
  slot->marks[kernel.slow_block] = inject::kMarkStep;
}

template <class Value>
int give(Value* answer, Value value) {
  *answer = value;
  return 0;
}

}  // namespace

extern "C" {

int cuInit(unsigned) {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (path) reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  return 0;
}

int cuDevicePrimaryCtxRetain() {
  return traced(1, __func__, nullptr, [] { return give<void*>(&context, &context); });
}

int cuDevicePrimaryCtxReset() {
  return traced(2, __func__, nullptr, [] {
    if (callback) callback(nullptr, 3, 4, &context);
    return 0;
  });
}

int cuLaunchKernel(ScriptedKernel* kernel, unsigned blocks, void* stream) {
  const struct {
    void* function;
    unsigned shape[7];
    void* stream;
  } arguments{kernel, {blocks, 1, 1, 32, 1, 1, 0}, stream};
  return traced(3, __func__, &arguments, [&] {
    if (blocks == 0) return 1;
    const char launch[128] = {};
    launch_data = nullptr;
    if (callback) callback(nullptr, 5, 1, launch);
    const double seconds = kernel->seconds * (kernel->slow_block < 0 ? 1 : 20);
    const double begin = enqueue(stream, seconds);
    if (kernel->fault) faults_at = begin + seconds, fault = kernel->fault;
    kernel->patched_launches += kernel->module->patched;
    if (auto* slot = static_cast<inject::BlockSlot*>(launch_data);
        slot && kernel->module->patched) {
      std::thread(finish_blocks, slot, blocks, begin, *kernel).detach();
    }
    return 0;
  });
}

int cuCtxSynchronize() {
  return traced(4, __func__, nullptr, [] {
    for (const auto& [stream, until] : busy_until) sleep_until(until);
    return status();
  });
}

int cuMemcpyHtoD_v2(std::size_t bytes) {
  const std::size_t arguments[] = {0, 0, bytes};
  return traced(5, __func__, arguments, [] { return 0; });
}

int cuModuleGetGlobal_v2(const char* name) {
  const char* arguments[] = {nullptr, nullptr, nullptr, name};
  return traced(6, __func__, arguments, [] { return 500; });
}

int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuDeviceGetName(char* name, int, int) { return !std::strcpy(name, "Scripted GPU"); }
int cuDeviceGetUuid_v2(char*, int) { return 0; }
int cuDeviceGetAttribute(int* multiprocessors, int, int) { return give(multiprocessors, 4); }
int cuDevicePrimaryCtxGetState(int, unsigned*, int* active) { return give<int>(active, !!context); }
int cuCtxGetDevice(int* device) { return give(device, 0); }
int cuCtxPushCurrent_v2(void*) { return 0; }
int cuCtxPopCurrent_v2(void**) { return 0; }
int cuGetErrorName(int, const char** name) { return give(name, "CUDA_ERROR_SCRIPTED"); }
int cuThreadExchangeStreamCaptureMode(int*) { return 0; }

int cuEventCreate(double** event, unsigned) { return give(event, new double); }
int cuEventRecord(double* event, void* stream) {
  return status() ? status() : give(event, enqueue(stream));
}
int cuEventQuery(double* event) { return status() ? status() : now() < *event ? 600 : 0; }
int cuEventElapsedTime(float* ms, double* from, double* to) {
  return give(ms, static_cast<float>((*to - *from) * 1000));
}

int cuKernelGetFunction(void**, void*) { return 400; }
int cuFuncGetModule(ScriptedModule** module, ScriptedKernel* of) {
  return give(module, of->module);
}
int cuFuncGetName(const char** name, ScriptedKernel* of) { return give(name, of->name); }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void*, int, std::size_t) {
  return give(blocks, 2);
}

int cuMemAlloc_v2(void** memory, std::size_t bytes) { return give(memory, std::calloc(bytes, 1)); }
int cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return cuMemAlloc_v2(memory, bytes);
}
int cuMemsetD32Async(unsigned* words, unsigned value, std::size_t count, void*) {
  return !std::fill_n(words, count, value);
}
int cuMemsetD8Async(void* bytes, unsigned char value, std::size_t count, void* stream) {
  sleep_until(enqueue(stream));
  return !std::memset(bytes, value, count);
}

int sanitizerSubscribe(void**, void (*wanted)(void*, unsigned, unsigned, const void*), void*) {
  return callback ? 10 : give(&callback, wanted);
}
int sanitizerAddPatchesFromFile(const char*, void*) { return 0; }
int sanitizerEnableCallback(unsigned, void*, unsigned, unsigned) { return 0; }
int sanitizerPatchInstructions(int, ScriptedModule* module, const char*) {
  return module->refuses_patch;
}
int sanitizerPatchModule(ScriptedModule* module) { return give(&module->patched, true); }
int sanitizerUnpatchModule(ScriptedModule* module) { return give(&module->patched, false); }
int sanitizerSetLaunchCallbackData(void*, void*, void*, void* data) {
  return give(&launch_data, data);
}
}
