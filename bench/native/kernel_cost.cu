// Times kernels with and without reporting, interleaved, with the poller running. Prints a JSON
// line for each kernel, and fails if any count is not exact.
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

#include "cost_kernels.cuh"
#include "spread.hpp"

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "Not so: %s (%s)\n", claim, cudaGetErrorString(cudaGetLastError()));
  std::exit(1);
}

template <class Launch>
double milliseconds(Launch launch) {
  static cudaEvent_t before = nullptr, after = nullptr;
  if (!before) cudaEventCreate(&before), cudaEventCreate(&after);
  float elapsed = 0;
  cudaEventRecord(before);
  launch();
  cudaEventRecord(after);
  require(!cudaEventSynchronize(after) && !cudaGetLastError(), "the kernel ran");
  cudaEventElapsedTime(&elapsed, before, after);
  return elapsed;
}

Bare bare_counters() {
  constexpr std::size_t kWords = 4096;
  U64* words = nullptr;
  require(!cudaMalloc(&words, kWords * sizeof *words), "there is memory for counters");
  cudaMemset(words, 0, kWords * sizeof *words);
  return {words, reinterpret_cast<unsigned*>(words + kWords - 1)};
}

/// `launch(report, shrink)` does 1/shrink of the work: the recipe can be too slow for all of it.
template <class Launch>
void compare(const char* name, dim3 grid, U64 ticks, int rounds, U64 recipe_shrink, Launch launch) {
  warpwatch::Options mapping;
  mapping.block_map = true;
  warpwatch::Run run(name), mapped_run(name, warpwatch::unknown_total, mapping);
  static const Bare bare = bare_counters();
  enum Way { plain, watched, mapped, least };
  std::vector<Way> order{plain, watched, mapped, least};
  std::vector<double> ratios[4];
  double took[4] = {};
  std::mt19937 random(1);                          // so that none always follows the same one
  for (int round = -1; round < rounds; ++round) {  // the first warms up
    std::shuffle(order.begin(), order.end(), random);
    for (const Way way : order) {
      if (way == plain || way == least) {
        took[way] = milliseconds([&] { way == plain ? launch(Silent(), 1) : launch(bare, 1); });
        continue;
      }
      warpwatch::Run& used = way == watched ? run : mapped_run;
      const warpwatch::Progress progress = used.progress(grid);
      took[way] = milliseconds([&] { launch(progress, 1); });
      used.launched();
    }
    for (const Way way : order)
      if (round >= 0) ratios[way].push_back(took[way] / took[plain]);
  }
  const U64 expected = ticks * static_cast<U64>(rounds + 1);
  require(run.wait().done == expected && mapped_run.wait().done == expected, "counts are exact");

  Recipe recipe{};
  cudaHostAlloc(&recipe.mapped, sizeof(U64), cudaHostAllocMapped);
  launch(recipe, ticks);  // loads the kernel
  const double recipe_ratio = milliseconds([&] { launch(recipe, recipe_shrink); }) /
                              milliseconds([&] { launch(Silent(), recipe_shrink); });

  std::printf(R"({"name":"%s","ms":%f,"ticks":%llu,"ratios":%s,"mapped":%s,"bare":%s,"recipe":%f})"
              "\n",
              name, took[plain], ticks, quartiles(ratios[watched]).c_str(),
              quartiles(ratios[mapped]).c_str(), quartiles(ratios[least]).c_str(), recipe_ratio);
}

template <Check check>
void compare_saxpy(const char* name, unsigned threads, float* x, float* y) {
  constexpr unsigned kBlocks = 1 << 20;
  compare(name, kBlocks, kBlocks, 101, 4, [&](auto report, U64 shrink) {
    saxpy<check><<<static_cast<unsigned>(kBlocks / shrink), threads>>>(x, y, report);
  });
}

template <class Item>
void compare_walks(const char* name, U64 walks, U64* sum) {
  compare(name, 1056, walks, 11, walks >> 19,
          [&](auto report, U64 shrink) { walk<Item><<<1056, 256>>>(walks / shrink, sum, report); });
}

int main() {
  constexpr std::size_t kFloats = std::size_t{1} << 28;
  constexpr unsigned n = 8192, tiles = n / kTile;
  float *x = nullptr, *y = nullptr;
  require(!cudaMalloc(&x, kFloats * sizeof *x) && !cudaMalloc(&y, kFloats * sizeof *y),
          "2 GiB are free");
  cudaMemset(x, 0, kFloats * sizeof *x);
  cudaMemset(y, 0, kFloats * sizeof *y);

  compare("matmul", {tiles, tiles}, tiles * tiles, 7, 1, [&](auto report, U64 shrink) {
    const dim3 grid = shrink > 1 ? dim3(1) : dim3(tiles, tiles);
    matmul<<<grid, dim3(kTile, kTile)>>>(x, x + n * n, y, n, report);
  });
  compare_saxpy<Check::first>("SAXPY, 128 threads", 128, x, y);
  compare_saxpy<Check::first>("SAXPY, 256 threads", 256, x, y);
  compare_saxpy<Check::after_loads>("SAXPY, 256 threads, thread_cancelled after the loads", 256, x,
                                    y);
  compare_saxpy<Check::never>("SAXPY, 256 threads, no cancel check", 256, x, y);
  U64* sum = reinterpret_cast<U64*>(y);
  compare_walks<Xorshift<1024>>("walks of 1,024 steps, xorshift", U64{1} << 27, sum);
  compare_walks<Congruential>("walks of 1,024 steps, congruential", U64{1} << 27, sum);
  compare_walks<CongruentialAsCall>("the same, not inlined", U64{1} << 27, sum);
  compare_walks<Xorshift<32>>("walks of 32 steps, xorshift", U64{1} << 31, sum);
}
