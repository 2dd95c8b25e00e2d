// A solver that iterates inside one cooperative launch, and that Cancel or Ctrl+C can stop.
#include <cooperative_groups.h>

#include <cstdio>
#include <vector>
#include <warpwatch.hpp>

constexpr int kCells = 1 << 20, kThreads = 256;

// Heat spreads round a ring.
__global__ void diffuse(double* from, double* to, int sweeps, warpwatch::Progress progress) {
  const auto grid = cooperative_groups::this_grid();
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (auto i = grid.thread_rank(); i < kCells; i += grid.size()) {
      to[i] = (from[(i + kCells - 1) % kCells] + 2 * from[i] + from[(i + 1) % kCells]) / 4;
    }
    if (grid.thread_rank() == 0) progress.tick();
    // In place of grid.sync(). With cancelled(), some blocks would leave and the rest wait for
    // them.
    if (progress.grid_cancelled(grid)) return;
    double* const next = from;
    from = to;
    to = next;
  }
}

int main(int argc, char** argv) {
  const int sweeps = argc > 1 ? std::atoi(argv[1]) : 2'000'000;
  std::vector<double> heat(kCells);
  heat[0] = 1;
  double* rings = nullptr;
  cudaMalloc(&rings, 2 * kCells * sizeof(double));
  cudaMemcpy(rings, heat.data(), kCells * sizeof(double), cudaMemcpyHostToDevice);

  // A cooperative grid must fit on the card all at once.
  int multiprocessors = 0, blocks_each = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, diffuse, kThreads, 0);
  const auto blocks = static_cast<unsigned>(multiprocessors * blocks_each);

  warpwatch::Options options;
  options.unit = "sweeps";
  options.bar = true;
  options.cancel_on_interrupt = true;
  warpwatch::Run run("diffusion", sweeps, options);
  run.launch_cooperative(diffuse, {blocks, kThreads}, rings, rings + kCells, sweeps);
  const warpwatch::Result result = run.wait();
  if (result.error) return std::fprintf(stderr, "%s\n", result.error->message.c_str()), 1;

  // All blocks stop after the same sweep, so no heat is lost after a cancel either.
  const double* latest = rings + result.done % 2 * kCells;
  cudaMemcpy(heat.data(), latest, kCells * sizeof(double), cudaMemcpyDeviceToHost);
  double sum = 0;
  for (const double cell : heat) sum += cell;
  std::printf("total heat %.6f, and %.6f at the source\n", sum, heat[0]);
  return sum > 0.999999 && sum < 1.000001 ? 0 : 1;
}
