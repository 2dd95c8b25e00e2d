// A program for `warpwatch exec` that is linked straight to the driver, with no runtime.
#include <cuda.h>

#include "scenario.hpp"

SCENARIO(counts) {
  const char* ptx = R"(.version 7.0 .target sm_61 .address_size 64
    .entry bump(.param .u64 count) {
      .reg .u64 at;
      ld.param.u64 at, [count];
      red.global.add.u32 [at], 1;
    })";
  CUcontext context;
  CUmodule module;
  CUfunction bump;
  CUdeviceptr count;
  EXPECT(!cuInit(0) && !cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxSetCurrent(context));
  EXPECT(!cuModuleLoadData(&module, ptx) && !cuModuleGetFunction(&bump, module, "bump"));
  EXPECT(!cuMemAlloc(&count, 4) && !cuMemsetD32(count, 0, 1));
  void* arguments[] = {&count};
  for (int i = 0; i < 4321; ++i)
    cuLaunchKernel(bump, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  unsigned launches = 0;
  EXPECT(!cuMemcpyDtoH(&launches, count, 4));
  std::printf("%u\n", launches);
}
