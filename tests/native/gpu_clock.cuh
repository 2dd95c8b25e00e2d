// Time on the GPU, for kernels that must last as long on any card.
#pragma once

class Deadline {
 public:
  __device__ explicit Deadline(double seconds)
      : at_(nanoseconds() + static_cast<unsigned long long>(seconds * 1e9)) {}

  __device__ bool is_ahead() const { return nanoseconds() < at_; }

 private:
  __device__ static unsigned long long nanoseconds() {
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  }

  unsigned long long at_;
};

// Not a function, or a debugger would name this line and not that of the loop.
#if __CUDA_ARCH__ >= 700
#define NAP __nanosleep(1000)
#else
#define NAP (void)0
#endif

__device__ inline void wait(double seconds) {
  for (const Deadline deadline(seconds); deadline.is_ahead();) NAP;
}
