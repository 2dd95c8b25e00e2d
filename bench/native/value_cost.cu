// What a value in each iteration costs a persistent kernel. Prints a JSON line for each size.
#include <cooperative_groups.h>

#include <cstdio>
#include <vector>
#include <warpwatch.hpp>

#include "spread.hpp"

namespace {

enum class Gives { nothing, value, bare_store };

template <Gives gives>
__global__ void relax(float* from, float* to, unsigned cells, int sweeps, warpwatch::Value value,
                      volatile float* bare) {
  const auto grid = cooperative_groups::this_grid();
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    float own = 0;
    for (auto i = grid.thread_rank(); i < cells; i += grid.size())
      own = to[i] = (from[(i + cells - 1) % cells] + from[(i + 1) % cells]) / 2 + 1;
    grid.sync();
    if (gives == Gives::value && grid.thread_rank() == 0) value.set(own);
    if (gives == Gives::bare_store && grid.thread_rank() == 0) *bare = own;
    float* const next = from;
    from = to, to = next;
  }
}

}  // namespace

int main() {
  int multiprocessors = 0;
  float *rings = nullptr, *bare = nullptr;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaMalloc(&rings, sizeof(float) << 24);
  cudaMalloc(&bare, sizeof(float));
  warpwatch::Run run("values");
  warpwatch::Value value = run.value("cell");
  for (unsigned cells : {1u << 23, 1u << 20, 1u << 17}) {
    int sweeps = 2000;
    const auto seconds = [&](auto kernel) {
      float *from = rings, *to = rings + cells;
      void* arguments[] = {&from, &to, &cells, &sweeps, &value, &bare};
      const auto began = warpwatch::detail::Clock::now();
      cudaLaunchCooperativeKernel(kernel, multiprocessors, 1024, arguments);
      if (cudaDeviceSynchronize() || cudaGetLastError()) std::exit(1);
      return warpwatch::detail::seconds_since(began);
    };
    std::vector<double> ratios, bare_ratios;
    double plain = 0;
    for (int round = -1; round < 15; ++round) {  // the first warms up
      const double stored = seconds(relax<Gives::bare_store>);
      plain = seconds(relax<Gives::nothing>);
      const double given = seconds(relax<Gives::value>);
      if (round >= 0) ratios.push_back(given / plain), bare_ratios.push_back(stored / plain);
    }
    std::printf("{\"what\":\"a persistent kernel\",\"ms\":%f,\"ratios\":%s,\"bare\":%s}\n",
                plain * 1000 / sweeps, quartiles(ratios).c_str(), quartiles(bare_ratios).c_str());
  }
}
