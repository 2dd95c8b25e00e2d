// A stand-in for NVML with two cards. The first is hot, and supports no power readings.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "../../native/addon/nvml_layouts.hpp"

#define NVML extern "C" __attribute__((visibility("default"))) int

constexpr int kNotSupported = 3;
using Card = std::uintptr_t;

NVML nvmlInit_v2() { return 0; }
NVML nvmlDeviceGetCount_v2(unsigned* count) { return *count = 2, 0; }
NVML nvmlDeviceGetHandleByIndex_v2(unsigned index, Card* card) {
  const bool is_lost = index == 0 && std::getenv("SCRIPTED_LOST_CARD");
  return *card = index, is_lost ? native::nvml::kGpuIsLost : 0;
}
NVML nvmlDeviceGetHandleByUUID(const char*, Card* card) { return *card = 0, 0; }
NVML nvmlDeviceGetUUID(Card card, char* text, unsigned size) {
  return std::snprintf(text, size, "GPU-%s", card ? "cool" : "hot"), 0;
}
NVML nvmlDeviceGetName(Card card, char* text, unsigned size) {
  return std::snprintf(text, size, "Scripted card %c", card ? 'B' : 'A'), 0;
}
NVML nvmlDeviceGetUtilizationRates(Card card, unsigned* rates) {
  return *rates = card ? 0 : 100, 0;
}
NVML nvmlDeviceGetMemoryInfo_v2(Card, unsigned long long* memory) {
  return memory[1] = 16ull << 30, memory[4] = 2ull << 30, 0;
}
NVML nvmlDeviceGetTemperature(Card card, int, unsigned* celsius) {
  return *celsius = card ? 35 : 91, 0;
}
NVML nvmlDeviceGetPowerUsage(Card card, unsigned* milliwatts) {
  return card ? (*milliwatts = 71'500, 0) : kNotSupported;
}
NVML nvmlDeviceGetClockInfo(Card card, int, unsigned* mhz) { return *mhz = card ? 1980 : 900, 0; }
NVML nvmlDeviceGetMaxClockInfo(Card, int, unsigned* mhz) { return *mhz = 1980, 0; }
NVML nvmlDeviceGetCurrentClocksThrottleReasons(Card card, unsigned long long* reasons) {
  return *reasons = card ? 0x1 : 0x20, 0;
}
// The first card's users are the PIDs in the file that SCRIPTED_USERS names.
NVML nvmlDeviceGetComputeRunningProcesses_v3(Card card, unsigned* count,
                                             native::nvml::Process* users) {
  const char* path = std::getenv("SCRIPTED_USERS");
  if (!path) return kNotSupported;
  std::ifstream pids(path);
  *count = 0;
  for (unsigned pid = 0; !card && pids >> pid;) users[(*count)++] = {pid, 3ull << 29, 0, 0};
  return 0;
}
