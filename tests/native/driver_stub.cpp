// Lets driver_api.cpp link where there is no driver. It is never loaded.
extern "C" {
void cuInit() {}
void cuDevicePrimaryCtxRetain() {}
void cuCtxSetCurrent() {}
void cuModuleLoadData() {}
void cuModuleGetFunction() {}
void cuMemAlloc_v2() {}
void cuMemsetD32_v2() {}
void cuLaunchKernel() {}
void cuMemcpyDtoH_v2() {}
}
