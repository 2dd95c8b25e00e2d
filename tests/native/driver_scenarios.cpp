// Programs for `warpwatch exec`, on the scripted driver.
#include <unistd.h>

#include <csignal>
#include <warpwatch.hpp>

#include "scenario.hpp"
#include "scripted_driver.hpp"

namespace {

ScriptedModule module;
ScriptedKernel blink{"_Z5blinkILi2EEvPf", 0, &module};
ScriptedKernel solve{"_ZN12_GLOBAL__N_15solveEPfi", 1.5, &module};

void open_gpu() {
  cuInit(0);
  cuDevicePrimaryCtxRetain();
}

void run(ScriptedKernel& kernel, unsigned blocks = 200) {
  EXPECT(cuLaunchKernel(&kernel, blocks, nullptr) == 0 && cuCtxSynchronize() == 0);
}

}  // namespace

SCENARIO(starts_only) { cuInit(0); }

SCENARIO(opens_only) { open_gpu(); }

SCENARIO(works) {
  open_gpu();
  cuMemcpyHtoD_v2(3 << 20);
  EXPECT(cuModuleGetGlobal_v2("optional_table") == 500);
  EXPECT(cuLaunchKernel(&blink, 0, nullptr) == 1);
  run(solve);
  for (int i = 0; i < 1000; ++i) cuLaunchKernel(&blink, 100, nullptr);
  cuCtxSynchronize();
  std::printf("%d\n", blink.patched_launches);
  scenario::sleep_ms(1500);
}

SCENARIO(million) {
  open_gpu();
  for (int i = 0; i < 1'000'000; ++i) cuLaunchKernel(&blink, 100, nullptr);
}

SCENARIO(resets) {
  for (int i = 0; i < 3; ++i) {
    open_gpu();
    run(blink);
    cuDevicePrimaryCtxReset();
  }
}

SCENARIO(two_streams) {
  open_gpu();
  int streams[2];
  cuLaunchKernel(&solve, 100, &streams[0]);
  cuLaunchKernel(&solve, 300, &streams[1]);
  cuCtxSynchronize();
}

SCENARIO(hangs) {
  open_gpu();
  ScriptedKernel stuck{"stuck", 0.5, &module, 17};
  run(stuck, 64);
}

SCENARIO(no_bars) {
  open_gpu();
  ScriptedModule closed{true};
  ScriptedKernel sealed{"sealed", 1.5, &closed}, resident{"resident", 1.5, &module};
  run(sealed);
  run(resident, 1);
}

SCENARIO(faults) {
  open_gpu();
  ScriptedKernel wild{"wild", 0.3, &module, -1, 700};
  cuLaunchKernel(&wild, 8, nullptr);
  scenario::sleep_ms(600);
  cuCtxSynchronize();
  std::exit(1);
}

SCENARIO(misses_a_symbol) {
  open_gpu();
  cuModuleGetGlobal_v2("table");
  _exit(5);
}

SCENARIO(exits_in_a_handler) {
  open_gpu();
  std::signal(SIGALRM, [](int) { std::exit(6); });
  ualarm(20'000, 0);
  for (;;) cuLaunchKernel(&blink, 100, nullptr);
}

SCENARIO(is_profiled) {
  void* subscriber = nullptr;
  sanitizerSubscribe(
      &subscriber, [](void*, unsigned, unsigned, const void*) {}, nullptr);
  open_gpu();
  run(blink);
}

SCENARIO(uses_the_sdk) {
  open_gpu();
  warpwatch::Run own("own", 1);
  run(solve);
}
