// Jacobi sweeps for heat on a plate that leaks, inside one launch. Nobody tells the run how many
// it will take: its progress is the residual's fall.
#include "support/buffer.hpp"

namespace kernels {
namespace {

constexpr unsigned kSide = 32, kCells = kSide * kSide, kSweepsACheck = 64;
constexpr double kTolerance = 1e-6, kSliceSeconds = 0.5;

/// The plate wraps round, and one half of it is heated.
PORTABLE double swept(const double* heat, unsigned cell, double leak) {
  const unsigned x = cell % kSide, y = cell / kSide;
  const double around =
      heat[y * kSide + (x + 1) % kSide] + heat[y * kSide + (x + kSide - 1) % kSide] +
      heat[(y + 1) % kSide * kSide + x] + heat[(y + kSide - 1) % kSide * kSide + x];
  return (around + (x < kSide / 2 ? 1 : 0)) / (4 + leak);
}

#ifdef __CUDACC__
__global__ void solve(double* heat, double* last, double leak, U64 checks,
                      warpwatch::Value residual, warpwatch::Progress progress) {
  __shared__ double even[kCells], odd[kCells];
  __shared__ U64 largest;  // positive doubles are ordered as their bits are
  const unsigned cell = threadIdx.x;
  even[cell] = heat[cell];
  for (U64 check = 0; check < checks && !progress.cancelled(); ++check) {
    if (cell == 0) largest = 0;
    __syncthreads();
    for (unsigned sweep = 0; sweep < kSweepsACheck; sweep += 2) {
      odd[cell] = swept(even, cell, leak);
      __syncthreads();
      even[cell] = swept(odd, cell, leak);
      __syncthreads();
    }
    atomicMax(&largest,
              static_cast<U64>(__double_as_longlong(fabs(even[cell] - odd[cell]) * (4 + leak))));
    __syncthreads();
    const double now = __longlong_as_double(static_cast<long long>(largest));
    if (cell == 0) residual.set(*last = now), progress.tick(kSweepsACheck);
    if (__syncthreads_or(now <= kTolerance)) break;
  }
  heat[cell] = even[cell];
}
#endif

/// Gives the residual, once that is small enough or after `checks`.
double sweep(Job& job, Buffer<double>& heat, double leak, U64 checks) {
  warpwatch::Run* run = job.run();
#ifdef __CUDACC__
  if (job.on_gpu()) {
    Buffer<double> last(job, std::vector<double>{1});
    if (run) {
      check(run->launch(solve, {1, kCells}, heat.data(), last.data(), leak, checks,
                        run->value("residual")));
    } else {
      solve<<<1, kCells>>>(heat.data(), last.data(), leak, checks, {}, {});
    }
    job.synchronize();
    return last.read()[0];
  }
#endif
  double odd[kCells], *even = heat.data(), residual = 1;
  for (U64 done = 0; done < checks && residual > kTolerance && !job.cancelled(); ++done) {
    for (unsigned pair = 0; pair < kSweepsACheck; pair += 2) {
      for (unsigned cell = 0; cell < kCells; ++cell) odd[cell] = swept(even, cell, leak);
      for (unsigned cell = 0; cell < kCells; ++cell) even[cell] = swept(odd, cell, leak);
    }
    residual = 0;
    for (unsigned cell = 0; cell < kCells; ++cell)
      residual = std::max(residual, std::abs(even[cell] - odd[cell]) * (4 + leak));
    if (run) run->value("residual", residual), run->tick(kSweepsACheck);
  }
  return residual;
}

}  // namespace

void solver(Job& job) {
  Buffer<double> trial(job, kCells), heat(job, kCells);
  const U64 checks = job.size_for_time(1, [&](U64 size) { sweep(job, trial, 0, size); });
  // The slowest error shrinks by 4 / (4 + leak) in each sweep, so the leak sets the length.
  const double leak = 4 * std::log(0.5 / kTolerance) / static_cast<double>(checks * kSweepsACheck);
  const U64 a_launch =
      job.sliced()
          ? 1 + static_cast<U64>(static_cast<double>(checks) * kSliceSeconds / job.seconds())
          : ~U64{0};
  job.begin(warpwatch::unknown_total, "sweeps", true);
  job.run()->converge("residual", kTolerance);
  while (sweep(job, heat, leak, a_launch) > kTolerance && !job.cancelled()) continue;

  double leaked = 0;
  for (const double cell : heat.read()) leaked += cell * leak / kCells;
  if (!job.cancelled())
    job.verify(std::abs(leaked - 0.5) < 10 * kTolerance,
               "the heat that leaks out equals the heat put in");
}

}  // namespace kernels
