#pragma once

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <cstdio>

#include "scenario.hpp"

/// Gives this thread the name of the driver's, so that `why` attaches.
inline void invite_a_debugger() {
#ifdef __linux__
  prctl(PR_SET_NAME, "cuda-EvtHandlr", 0, 0, 0);
#endif
}

template <class Count>
void print_counts_for_a_debugger(Count count) {
  invite_a_debugger();
  for (int turn = 0; turn < 1000; ++turn, scenario::sleep_ms(50))
    std::printf("%d\n", count()), std::fflush(stdout);
}
