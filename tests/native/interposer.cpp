// A library of the user's own in LD_PRELOAD, which passes launches on by RTLD_NEXT and counts them.
#include <dlfcn.h>

#include <cstdio>

struct ScriptedKernel;

static int launches = 0;

#pragma GCC visibility push(default)
extern "C" int counting_launch(ScriptedKernel*, unsigned, unsigned, unsigned, unsigned, unsigned,
                               unsigned, unsigned, void*, void**, void**) asm("cuLaunchKernel");

int counting_launch(ScriptedKernel* kernel, unsigned a, unsigned b, unsigned c, unsigned d,
                    unsigned e, unsigned f, unsigned g, void* stream, void** h, void** i) {
  static const auto next =
      reinterpret_cast<decltype(&counting_launch)>(dlsym(RTLD_NEXT, "cuLaunchKernel"));
  ++launches;
  return next(kernel, a, b, c, d, e, f, g, stream, h, i);
}
#pragma GCC visibility pop

__attribute__((destructor)) static void tell() {
  if (launches > 0) std::printf("interposed %d\n", launches);
}
