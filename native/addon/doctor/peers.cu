#include "../nvml.hpp"
#include "../probes.hpp"
#include "support.hpp"

namespace native {
namespace {

// An odd width, so that the pitch differs from it.
constexpr unsigned kWidth = 251, kHeight = 256, kDepth = 128;
constexpr unsigned kSeed = 7;

__device__ unsigned& cell(cudaPitchedPtr volume) {
  char* row =
      static_cast<char*>(volume.ptr) + (blockIdx.y * volume.ysize + blockIdx.x) * volume.pitch;
  return reinterpret_cast<unsigned*>(row)[threadIdx.x];
}

__device__ unsigned expected() {
  return pattern((blockIdx.y * kHeight + blockIdx.x) * kWidth + threadIdx.x, kSeed);
}

__global__ void fill(cudaPitchedPtr volume) { cell(volume) = expected(); }

__global__ void count_right(cudaPitchedPtr volume, unsigned* right) {
  const int in_row = __syncthreads_count(cell(volume) == expected());
  if (threadIdx.x == 0) atomicAdd(right, static_cast<unsigned>(in_row));
}

bool kernel_verifies(cudaPitchedPtr volume) {
  unsigned *on_device = nullptr, right = 0;
  check(cudaMalloc(&on_device, sizeof right));
  check(cudaMemset(on_device, 0, sizeof right));
  count_right<<<dim3(kHeight, kDepth), kWidth>>>(volume, on_device);
  check(cudaGetLastError());
  check(cudaMemcpy(&right, on_device, sizeof right, cudaMemcpyDeviceToHost));
  return right == kWidth * kHeight * kDepth;
}

std::optional<bool> nvlink_between(int a, int b) {
  constexpr int kNvlink = 2, kOk = 0;  // NVML_P2P_CAPS_INDEX_NVLINK, NVML_P2P_STATUS_OK
  const auto first = nvml::card_with(uuid_of(a)), second = nvml::card_with(uuid_of(b));
  const auto status =
      second ? nvml::ask_of<int>(first, "nvmlDeviceGetP2PStatus", *second, kNvlink) : std::nullopt;
  return status ? std::optional(*status == kOk) : std::nullopt;
}

}  // namespace

Facts find_peer_claims() {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  std::vector<Facts> claims;
  for (int reader = 0; reader < count; ++reader) {
    for (int owner = 0; owner < count; ++owner) {
      if (reader == owner) continue;
      int claimed = 0;
      check(cudaDeviceCanAccessPeer(&claimed, reader, owner));
      claims.push_back(Facts()
                           .number("reader", reader)
                           .number("owner", owner)
                           .flag("claimed", claimed != 0)
                           .flag("nvlink", nvlink_between(reader, owner)));
    }
  }
  return Facts().list("claims", claims);
}

Facts test_peer(int reader, int owner) {
  const cudaExtent extent{kWidth * sizeof(unsigned), kHeight, kDepth};
  cudaMemcpy3DPeerParms copy{};
  copy.srcDevice = owner, copy.dstDevice = reader, copy.extent = extent;

  check(cudaSetDevice(owner));
  check(cudaMalloc3D(&copy.srcPtr, extent));
  fill<<<dim3(kHeight, kDepth), kWidth>>>(copy.srcPtr);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());

  // Access is one-way, and is enabled on the device whose kernel reads.
  check(cudaSetDevice(reader));
  if (reader != owner) check(cudaDeviceEnablePeerAccess(owner, 0));
  const bool read = kernel_verifies(copy.srcPtr);

  check(cudaMalloc3D(&copy.dstPtr, extent));
  check(cudaMemset3D(copy.dstPtr, 0, extent));
  const double seconds = median_seconds(9, [&] { return cudaMemcpy3DPeer(&copy); });
  return Facts()
      .flag("readVerified", read)
      .flag("copyVerified", kernel_verifies(copy.dstPtr))
      .number("bytesPerSecond", static_cast<double>(extent.width * kHeight * kDepth) / seconds);
}

}  // namespace native
