// The SDK on a real GPU.
#include <cooperative_groups.h>

#include "run_scenario.hpp"

using namespace scenario;
using warpwatch::Count;
using warpwatch::Outcome;
using warpwatch::Progress;
using warpwatch::Run;

__device__ void spin_ms(unsigned ms) {
  const auto now = [] {
    unsigned long long nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
  };
  for (const unsigned long long until = now() + ms * 1'000'000ull; now() < until;) {
  }
}

__global__ void steps(int count, unsigned ms_each, Count amount, Progress progress) {
  for (int i = 0; i < count; ++i) {
    spin_ms(ms_each);
    progress.tick_block(amount);
  }
}

template <class T>
T* zeroed_on_device() {
  T* memory = nullptr;
  EXPECT(cudaMalloc(&memory, sizeof(T)) == cudaSuccess);
  EXPECT(cudaMemset(memory, 0, sizeof(T)) == cudaSuccess);
  return memory;
}

template <class T>
T read_back(const T* memory) {
  T value{};
  EXPECT(cudaMemcpy(&value, memory, sizeof(T), cudaMemcpyDeviceToHost) == cudaSuccess);
  return value;
}

SCENARIO(not_ready) {
  Run run("not ready", 1);
  run.launch(steps, {1, 1}, 1, 1000u, Count{1});  // sixty polls
  EXPECT(run.wait().outcome == Outcome::done);
  EXPECT(cudaGetLastError() == cudaSuccess);
}

SCENARIO(early_return) {
  Run run("early", 1000);
  run.launch(steps, {1, 32}, 400, 0u, Count{1});
  run.wait();
}

// Every thread passes two barriers in each round, so a split answer to `cancelled` would show.
__global__ void rounds_until_cancelled(unsigned long long* thread_rounds, Progress progress) {
  while (!progress.cancelled()) {
    spin_ms(threadIdx.x / 32 % 2);
    __syncthreads();
    atomicAdd(thread_rounds, 1ull);
    progress.tick_block();
  }
}

SCENARIO(until_cancelled) {
  auto* thread_rounds = zeroed_on_device<unsigned long long>();
  Run run("cancellable", 1'000'000'000);
  run.launch(rounds_until_cancelled, {4000, 256}, thread_rounds);
  const warpwatch::Result result = run.wait();
  EXPECT(result.outcome == Outcome::cancelled);
  EXPECT(result.done > 0 && read_back(thread_rounds) == result.done * 256);
  steps<<<1, 1>>>(1, 0, 1, Progress());  // the context is still usable
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO(huge_counts) {
  Run run("huge", (Count{1} << 63) + 1);
  Count done = 0;
  for (const unsigned power : {31u, 32u, 53u, 63u}) {
    const Count next = (Count{1} << power) + 1;
    run.launch(steps, {1, 1}, 1, 0u, next - std::exchange(done, next));
    EXPECT(logs(run, std::to_string(next)));
  }
  run.wait();
}

__global__ void batches_of_100(Count items, Progress progress) {
  const Count first = blockIdx.x * Count{100};
  progress.tick_block(items - first < 100 ? items - first : 100);
}

SCENARIO(unpublished_remainder) {
  Run run("batches", 1003);
  run.launch(batches_of_100, {11, 100}, Count{1003});
  run.wait();
}

SCENARIO(scope_closes_first) {
  {
    Run run("asynchronous", 5);
    run.launch(steps, {1, 1}, 5, 200u, Count{1});
  }
  EXPECT(cudaStreamQuery(nullptr) == cudaErrorNotReady);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO(exit_in_flight) {
  Run run("abandoned", 5);
  run.launch(steps, {1, 1}, 2, 0u, Count{1});
  run.launch(steps, {1, 1}, 3, 1000u, Count{1});
  EXPECT(logs_count(run, 2));
}

SCENARIO(device_reset) {
  Run run("reset", 5);
  run.launch(steps, {1, 1}, 5, 10u, Count{1});
  EXPECT(logs_count(run, 5));
  EXPECT(cudaDeviceReset() == cudaSuccess);
  sleep_ms(100);
}

cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  EXPECT(cudaStreamCreateWithFlags(&stream, flags) == cudaSuccess);
  return stream;
}

SCENARIO(graph_replay) {
  const cudaStream_t stream = new_stream(cudaStreamDefault);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t replayable = nullptr;
  Run polling("polling meanwhile");
  polling.launch(steps, {1, 1, 0, new_stream()}, 1, 300u, Count{0});
  Run run("graph", 30);
  EXPECT(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  run.launch(steps, {10, 32, 0, stream}, 1, 0u, Count{1});  // sets up inside the capture
  sleep_ms(100);
  EXPECT(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  EXPECT(cudaGraphInstantiate(&replayable, graph) == cudaSuccess);
  for (int i = 0; i < 3; ++i) EXPECT(run.launch(replayable, stream) == cudaSuccess);
  run.wait(), polling.wait();
}

SCENARIO(hundred_thousand_blocks) {
  Run run("at once", 100'000);
  run.launch(steps, {100'000, 32}, 1, 0u, Count{1});
  run.wait();
}

SCENARIO(blocked_in_copy) {
  const int* on_device = zeroed_on_device<int>();
  Run run("blocked", 20);
  run.launch(steps, {1, 32}, 20, 100u, Count{1});
  read_back(on_device);
}

SCENARIO(phases_follow_the_gpu) {
  Run run("phases", 2);
  run.phase("first");
  run.launch(steps, {1, 1, 0, new_stream()}, 1, 1500u, Count{1});
  run.phase("second");
  run.launch(steps, {1, 1, 0, new_stream()}, 1, 0u, Count{1});
  EXPECT(logs_count(run, 1) && logs(run, "\"first\""));
  EXPECT(log_of(run).find("\"second\"") == std::string::npos);
  run.wait();
}

SCENARIO(two_phases) {
  Run run("job");
  run.phase("load");
  run.phase("solve");
}

SCENARIO(waits_for_its_own_alone) {
  const cudaStream_t other = new_stream(), own = new_stream();
  steps<<<1, 1, 0, other>>>(1, 2000, 1, Progress());
  for (int i = 0; i < 3; ++i) {
    Run run("beside", 1);
    run.launch(steps, {1, 1, 0, own}, 1, 0u, Count{1});
    EXPECT(run.wait().done == 1);
  }
  EXPECT(cudaStreamQuery(other) == cudaErrorNotReady);
}

SCENARIO(keeps_last_error) {
  EXPECT(cudaSetDevice(1000) == cudaErrorInvalidDevice);
  Run run("polite", 1);
  run.launch(steps, {1, 1}, 1, 50u, Count{1});
  EXPECT(run.wait().done == 1);
  EXPECT(cudaGetLastError() == cudaErrorInvalidDevice);
}

SCENARIO(bad_launch) {
  Run run("too wide", 1);
  const cudaError_t status = run.launch(steps, {1, 5000}, 1, 0u, Count{1});
  EXPECT(status != cudaSuccess && cudaGetLastError() == status);
}

SCENARIO(many_streams) {
  Run run("streams", 40'000);
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      const cudaStream_t stream = new_stream();
      for (int i = 0; i < 1000; ++i) run.launch(steps, {10, 32, 0, stream}, 1, 0u, Count{1});
    });
  }
  for (std::thread& thread : threads) thread.join();
  run.wait();
}

__global__ void ticks_every_way(Progress progress) {
  if (progress.cancelled()) return;
  warpwatch::Ticker ticker(progress);
  ticker.tick();
  progress.tick();
  progress.tick_block();
}

SCENARIO(every_device_call) {
  for (const bool block_map : {false, true}) {
    warpwatch::Options options;
    options.block_map = block_map;
    Run run("sanitized", 100'000 * (64 * 2 + 1), options);
    run.launch(ticks_every_way, {{1000, 100}, 64});
    EXPECT(run.wait().done == 100'000 * (64 * 2 + 1));
  }
}

// The thread that hangs is not the first of its block, nor in its first warp.
__global__ void block_17_hangs(const volatile int* released, Progress progress) {
  while (blockIdx.x == 17 && threadIdx.x == 70 && !*released) {
  }
  progress.tick_block();
}

void stuck_block(unsigned blocks) {
  const int* released = zeroed_on_device<int>();
  warpwatch::Options options;
  options.block_map = true;
  Run run("stuck", blocks, options);
  run.launch(block_17_hangs, {blocks, 128}, released);
  read_back(released);
}
SCENARIO(stuck_block_of_64) { stuck_block(64); }
SCENARIO(stuck_block_of_100000) { stuck_block(100'000); }

__global__ void sweeps_until_cancelled(unsigned long long* block_sweeps, Progress progress) {
  const auto grid = cooperative_groups::this_grid();
  do {
    if (threadIdx.x == 0) atomicAdd(block_sweeps, 1ull);
    if (grid.thread_rank() == 0) progress.tick();
  } while (!progress.grid_cancelled(grid));
}

SCENARIO(cooperative_cancels) {
  int multiprocessors = 0, each = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, sweeps_until_cancelled, 256, 0);
  const auto blocks = static_cast<unsigned>(multiprocessors * each);
  for (int i = 0; i < 50; ++i) {
    auto* block_sweeps = zeroed_on_device<unsigned long long>();
    Run run("solver");
    EXPECT(run.launch_cooperative(sweeps_until_cancelled, {blocks, 256}, block_sweeps) ==
           cudaSuccess);
    sleep_ms(i % 7);
    run.cancel();
    const warpwatch::Result result = run.wait();
    EXPECT(result.outcome == Outcome::cancelled && read_back(block_sweeps) == result.done * blocks);
  }
}

__global__ void stores_late(volatile int* target, Progress) {
  spin_ms(300);
  *target = 1;
}

SCENARIO(waits_with_no_memory) {
  int* stored = nullptr;
  EXPECT(cudaHostAlloc(&stored, sizeof(int), cudaHostAllocMapped) == cudaSuccess);
  stores_late<<<1, 1>>>(stored, {});  // loads it, while there is room
  cudaDeviceSynchronize();
  *stored = 0;
  void* all = nullptr;
  for (std::size_t size = std::size_t{1} << 38; size >= 256;) {
    if (cudaMalloc(&all, size)) size /= 2;
  }
  cudaGetLastError();
  Run good("good", 1);
  good.launch(stores_late, {1, 1}, stored);
  EXPECT(good.wait().outcome == Outcome::done && *stored == 1);
  Run bad("bad", 1);
  bad.launch(stores_late, {1, 1}, static_cast<int*>(nullptr));
  EXPECT(bad.wait().error->code == cudaErrorIllegalAddress);
}
