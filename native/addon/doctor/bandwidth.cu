#include "../nvml.hpp"
#include "../probes.hpp"
#include "host_memory.hpp"
#include "support.hpp"

namespace native {
namespace {

constexpr std::pair<HostKind, const char*> kKinds[] = {{HostKind::pageable, "pageable"},
                                                       {HostKind::locked, "locked"},
                                                       {HostKind::pinned, "pinned"},
                                                       {HostKind::registered, "registered"}};

void fill(unsigned* words, std::size_t bytes, unsigned seed) {
  for (std::size_t i = 0; i < bytes / sizeof *words; ++i) words[i] = pattern(i, seed);
}

bool holds(const unsigned* words, std::size_t bytes, unsigned seed) {
  bool same = true;
  for (std::size_t i = 0; i < bytes / sizeof *words; ++i) same &= words[i] == pattern(i, seed);
  return same;
}

}  // namespace

Facts measure_transfers(int device, std::size_t bytes) {
  check(cudaSetDevice(device));
  void *first = nullptr, *second = nullptr;
  check(cudaMalloc(&first, bytes));
  check(cudaMalloc(&second, bytes));

  std::vector<Facts> transfers;
  const auto time = [&](void* to, const void* from, cudaMemcpyKind way) {
    return median_seconds(bytes > (1 << 20) ? 9 : 51,
                          [&] { return cudaMemcpyAsync(to, from, bytes, way); });
  };
  const auto add = [&](const char* memory, const char* direction, double seconds, bool verified) {
    transfers.push_back(Facts()
                            .number("bytes", bytes)
                            .text("memory", memory)
                            .text("direction", direction)
                            .number("bytesPerSecond", static_cast<double>(bytes) / seconds)
                            .flag("verified", verified));
  };

  auto seed = static_cast<unsigned>(bytes);
  for (const auto& [kind, name] : kKinds) {
    const HostMemory host(kind, bytes);
    if (!host.words()) continue;
    fill(host.words(), bytes, ++seed);
    const double up = time(first, host.words(), cudaMemcpyHostToDevice);
    // The first kind's bytes come back by way of the copy within the device, which verifies it.
    const bool within = kind == HostKind::pageable;
    const double across = within ? time(second, first, cudaMemcpyDeviceToDevice) : 0;
    std::memset(host.words(), 0, bytes);
    const double down = time(host.words(), within ? second : first, cudaMemcpyDeviceToHost);
    const bool verified = holds(host.words(), bytes, seed);
    add(name, "toDevice", up, verified);
    add(name, "toHost", down, verified);
    if (within) add("device", "withinDevice", across, verified);
  }
  check(cudaFree(first));
  check(cudaFree(second));

  // An idle link slows down to save power, so only now does its generation mean something.
  const auto card = nvml::card_with(uuid_of(device));
  return Facts()
      .list("transfers", transfers)
      .number("busyGeneration",
              nvml::ask_of<unsigned>(card, "nvmlDeviceGetCurrPcieLinkGeneration"));
}

}  // namespace native
