// Host memory of each kind that a copy can come from.
#pragma once

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include <cuda_runtime_api.h>

#include <cstring>
#include <new>

namespace native {

enum class HostKind { pageable, locked, pinned, registered };

class HostMemory {
 public:
  HostMemory(HostKind kind, std::size_t bytes) : kind_(kind), bytes_(bytes) {
    if (kind == HostKind::pinned) {
      ready_ = cudaHostAlloc(&memory_, bytes, cudaHostAllocDefault) == cudaSuccess;
    } else {
      memory_ = std::memset(operator new(bytes, kPage), 0, bytes);
      if (kind == HostKind::locked) ready_ = lock(true);
      if (kind == HostKind::registered)
        ready_ = !cudaHostRegister(memory_, bytes, cudaHostRegisterDefault);
    }
    cudaGetLastError();
  }

  ~HostMemory() {
    if (kind_ == HostKind::pinned) {
      cudaFreeHost(memory_);
      return;
    }
    if (ready_ && kind_ == HostKind::locked) lock(false);
    if (ready_ && kind_ == HostKind::registered) cudaHostUnregister(memory_);
    operator delete(memory_, kPage);
  }

  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;

  /// Null if the system refused to lock, pin or register this much.
  unsigned* words() const { return ready_ ? static_cast<unsigned*>(memory_) : nullptr; }

 private:
  static constexpr std::align_val_t kPage{4096};

  bool lock(bool on) {
#ifdef _WIN32
    // Windows locks no more than a process's least working set.
    if (on)
      SetProcessWorkingSetSize(GetCurrentProcess(), bytes_ + (16 << 20), bytes_ * 8 + (256 << 20));
    return (on ? VirtualLock(memory_, bytes_) : VirtualUnlock(memory_, bytes_)) != 0;
#else
    return (on ? mlock(memory_, bytes_) : munlock(memory_, bytes_)) == 0;
#endif
  }

  const HostKind kind_;
  const std::size_t bytes_;
  void* memory_ = nullptr;
  bool ready_ = true;
};

}  // namespace native
