#include <warpwatch.hpp>

#include "nvml.hpp"
#include "probes.hpp"

namespace native {

#ifdef __CUDACC__
namespace {

std::optional<int> attribute(cudaDeviceAttr which, int device, int divisor = 1) {
  int value = 0;
  if (cudaDeviceGetAttribute(&value, which, device)) return std::nullopt;
  return value / divisor;
}

std::optional<int> driver_model(std::optional<nvml::Card> card) {
  int current = 0, pending = 0;
  const bool known =
      card && (nvml::call("nvmlDeviceGetDriverModel_v2", *card, &current, &pending) ||
               nvml::call("nvmlDeviceGetDriverModel", *card, &current, &pending));
  return known ? std::optional(current) : std::nullopt;
}

Facts describe(int index, const cudaDeviceProp& properties) {
  const std::string uuid = warpwatch::detail::uuid_text(properties.uuid.bytes);
  const auto card = nvml::card_with(uuid);
  const auto link = [&](const char* name) { return nvml::ask_of<unsigned>(card, name); };
  char address[32] = {};
  const bool on_bus = cudaDeviceGetPCIBusId(address, sizeof address, index) == cudaSuccess;
  return Facts()
      .number("index", index)
      .text("name", properties.name)
      .text("uuid", uuid)
      .number("memoryBytes", properties.totalGlobalMem)
      .number("architecture", properties.major * 10 + properties.minor)
      .flag("mapsHostMemory", properties.canMapHostMemory != 0)
      .flag("tcc", properties.tccDriver != 0)
      .flag("watchdog", warpwatch::detail::has_watchdog(index))
      .number("driverModel", driver_model(card))
      .number("computeMode", attribute(cudaDevAttrComputeMode, index))
      .number("multiprocessors", properties.multiProcessorCount)
      .number("clockMhz", attribute(cudaDevAttrClockRate, index, 1000))
      .number("memoryClockMhz", attribute(cudaDevAttrMemoryClockRate, index, 1000))
      .number("memoryBusBits", properties.memoryBusWidth)
      .flag("ecc", properties.ECCEnabled != 0)
      .number("l2Bytes", properties.l2CacheSize)
      .number("threadsPerBlock", properties.maxThreadsPerBlock)
      .number("sharedBytesPerBlock", properties.sharedMemPerBlockOptin)
      .number("threadsPerMultiprocessor", properties.maxThreadsPerMultiProcessor)
      .number("registersPerMultiprocessor", properties.regsPerMultiprocessor)
      .number("copyEngines", properties.asyncEngineCount)
      .text("pciAddress", on_bus ? std::optional<std::string>(address) : std::nullopt)
      .number("linkGeneration", link("nvmlDeviceGetCurrPcieLinkGeneration"))
      .number("maxLinkGeneration", link("nvmlDeviceGetMaxPcieLinkGeneration"))
      .number("linkWidth", link("nvmlDeviceGetCurrPcieLinkWidth"))
      .number("maxLinkWidth", link("nvmlDeviceGetMaxPcieLinkWidth"));
}

}  // namespace

std::string uuid_of(int device) {
  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, device);
  return warpwatch::detail::uuid_text(properties.uuid.bytes);
}
#endif

Facts find_devices() {
  std::vector<Facts> devices;
  std::optional<warpwatch::Error> error;
  std::vector<double> architectures;
  int runtime_version = 0, driver_version = 0, oldest_architecture = 0;
#ifdef __CUDACC__
  runtime_version = CUDART_VERSION;
  oldest_architecture = std::min({__CUDA_ARCH_LIST__}) / 10;
  for (const int code : {__CUDA_ARCH_LIST__}) architectures.push_back(code / 10);
  cudaDriverGetVersion(&driver_version);

  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int index = 0; status == cudaSuccess && index < count; ++index) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, index);
    if (status == cudaSuccess) devices.push_back(describe(index, properties));
  }
  if (status != cudaSuccess) error = warpwatch::detail::describe(status);
#endif
  const std::size_t installed = nvml::cards().size();
  return Facts()
      .number("installedGpus", installed)
      .text("driverRelease", nvml::ask_text("nvmlSystemGetDriverVersion"))
      .flag("builtWithCuda", runtime_version > 0)
      .number("runtimeVersion", runtime_version)
      .number("driverVersion", driver_version)
      .number("oldestArchitecture", oldest_architecture)
      .numbers("architectures", architectures)
      .error("error", error)
      .list("devices", devices);
}

}  // namespace native
