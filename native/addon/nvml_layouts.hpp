// What we need of nvml.h, which not every toolkit has. A test holds it against the real header.
#pragma once

namespace native::nvml {

struct Utilisation {
  unsigned gpu, memory;
};

// nvmlMemory_v2_t. The first version counts the driver's reserve as used; nvidia-smi does not.
struct Memory {
  unsigned version = sizeof(Memory) | 2u << 24;
  unsigned long long total = 0, reserved = 0, free = 0, used = 0;
};

// nvmlProcessInfo_t
struct Process {
  unsigned pid;
  unsigned long long memory_bytes;
  unsigned gpu_instance, compute_instance;
};

constexpr unsigned long long kNotAvailable = ~0ull;
constexpr int kNoPermission = 4, kGpuIsLost = 15;
constexpr int kDieSensor = 0, kMultiprocessorClock = 1;

}  // namespace native::nvml
