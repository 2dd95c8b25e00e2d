#include "nvml.hpp"
#include "probes.hpp"

namespace native {
namespace {

using namespace nvml;

template <class Whole, class Part>
std::optional<Part> part(const std::optional<Whole>& whole, Part Whole::* member) {
  return whole ? std::optional((*whole).*member) : std::nullopt;
}

std::optional<double> watts(const char* name, nvml::Card card) {
  const auto milliwatts = ask<unsigned>(name, card);
  return milliwatts ? std::optional(*milliwatts / 1000.0) : std::nullopt;
}

std::optional<std::vector<Facts>> users_of(nvml::Card card) {
  std::vector<Process> processes(1024);
  auto count = static_cast<unsigned>(processes.size());
  if (!call("nvmlDeviceGetComputeRunningProcesses_v3", card, &count, processes.data()))
    return std::nullopt;
  processes.resize(count);
  std::vector<Facts> users;
  for (const auto& [pid, bytes, gpu_instance, compute_instance] : processes) {
    users.push_back(Facts().number("pid", pid));
    if (bytes != kNotAvailable) users.back().number("memoryBytes", bytes);
  }
  return users;
}

bool is_lost(nvml::Card card) {
  unsigned celsius = 0;
  return status_of("nvmlDeviceGetTemperature", card, kDieSensor, &celsius) == kGpuIsLost;
}

Facts read(nvml::Card card) {
  const auto busy = ask<Utilisation>("nvmlDeviceGetUtilizationRates", card);
  const auto memory = ask<Memory>("nvmlDeviceGetMemoryInfo_v2", card);
  auto reasons = ask<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons", card);
  if (!reasons)
    reasons = ask<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", card);
  Facts facts;
  if (const auto users = users_of(card)) facts.list("users", *users);
  return facts.text("uuid", nvml::ask_text("nvmlDeviceGetUUID", card))
      .text("name", nvml::ask_text("nvmlDeviceGetName", card))
      .number("utilisationPercent", part(busy, &Utilisation::gpu))
      .number("memoryUsedBytes", part(memory, &Memory::used))
      .number("memoryBytes", part(memory, &Memory::total))
      .number("celsius", ask<unsigned>("nvmlDeviceGetTemperature", card, kDieSensor))
      .number("watts", watts("nvmlDeviceGetPowerUsage", card))
      .number("limitWatts", watts("nvmlDeviceGetEnforcedPowerLimit", card))
      .number("clockMhz", ask<unsigned>("nvmlDeviceGetClockInfo", card, kMultiprocessorClock))
      .number("maxClockMhz", ask<unsigned>("nvmlDeviceGetMaxClockInfo", card, kMultiprocessorClock))
      .number("throttleMask", reasons);
}

}  // namespace

Facts read_sensors() {
  std::vector<Facts> cards;
  std::vector<double> silent;
  for (const std::optional<nvml::Card> card : nvml::slots()) {
    if (!card || is_lost(*card)) silent.push_back(static_cast<double>(cards.size()));
    cards.push_back(card ? read(*card) : Facts());
  }
  return Facts().list("cards", cards).numbers("silent", silent);
}

}  // namespace native
