// What a value in each iteration costs a persistent kernel. Prints a JSON line for each size.
#include <cooperative_groups.h>

#include <algorithm>
#include <cstdio>
#include <vector>
#include <warpwatch.hpp>

namespace {

template <bool kGivesValues>
__global__ void relax(float* from, float* to, unsigned cells, int sweeps, warpwatch::Value value) {
  const auto grid = cooperative_groups::this_grid();
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    float own = 0;
    for (auto i = grid.thread_rank(); i < cells; i += grid.size())
      own = to[i] = (from[(i + cells - 1) % cells] + from[(i + 1) % cells]) / 2 + 1;
    grid.sync();
    if (kGivesValues && grid.thread_rank() == 0) value.set(own);
    float* const next = from;
    from = to, to = next;
  }
}

}  // namespace

int main() {
  int multiprocessors = 0;
  float* rings = nullptr;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaMalloc(&rings, sizeof(float) << 24);
  warpwatch::Run run("values");
  warpwatch::Value value = run.value("cell");
  for (unsigned cells : {1u << 23, 1u << 20, 1u << 17}) {
    int sweeps = 2000;
    const auto seconds = [&](auto kernel) {
      float *from = rings, *to = rings + cells;
      void* arguments[] = {&from, &to, &cells, &sweeps, &value};
      const auto began = warpwatch::detail::Clock::now();
      cudaLaunchCooperativeKernel(kernel, multiprocessors, 1024, arguments);
      if (cudaDeviceSynchronize() || cudaGetLastError()) std::exit(1);
      return warpwatch::detail::seconds_since(began);
    };
    std::vector<double> ratios;
    double plain = seconds(relax<true>);
    for (int round = 0; round < 15; ++round)
      plain = seconds(relax<false>), ratios.push_back(seconds(relax<true>) / plain);
    std::sort(ratios.begin(), ratios.end());
    std::printf("{\"what\":\"a persistent kernel\",\"ms\":%f,\"ratios\":[%f,%f,%f]}\n",
                plain * 1000 / sweeps, ratios[3], ratios[7], ratios[11]);
  }
}
