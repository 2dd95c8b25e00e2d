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

Facts read(nvml::Card card) {
  const auto busy = ask<Utilisation>("nvmlDeviceGetUtilizationRates", card);
  const auto memory = ask<Memory>("nvmlDeviceGetMemoryInfo_v2", card);
  auto reasons = ask<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons", card);
  if (!reasons)
    reasons = ask<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", card);
  return Facts()
      .text("uuid", nvml::ask_text("nvmlDeviceGetUUID", card))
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
  for (const nvml::Card card : nvml::cards()) cards.push_back(read(card));
  return Facts().list("cards", cards);
}

}  // namespace native
