// Leaves no orphan: a kernel that ignores cancel would hold the GPU for ever.
#pragma once

#ifdef _WIN32
#include <windows.h>
#else
#include <signal.h>
#include <unistd.h>
#endif

#include <chrono>
#include <cstdlib>
#include <thread>

namespace native {

/// Ends this process soon after `parent` has gone, however that went. It takes a thread of its own,
/// because JavaScript's is inside the workload when it matters.
inline void exit_with_parent(int parent) {
#ifdef _WIN32
  std::thread([process = OpenProcess(SYNCHRONIZE, FALSE, static_cast<DWORD>(parent))] {
    if (process) WaitForSingleObject(process, INFINITE);
    TerminateProcess(GetCurrentProcess(), 1);  // an ordinary exit would wait for the kernel
  }).detach();
#else
  // A dead parent keeps its PID until it is reaped, but its children are adopted at once.
  std::thread([parent, adopted_by = ::getppid()] {
    while (::getppid() == adopted_by && ::kill(parent, 0) == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    std::_Exit(1);
  }).detach();
#endif
}

}  // namespace native
