// Programs for `warpwatch exec`, on a real GPU. They are linked statically, and know nothing of us.
#include <cooperative_groups.h>
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <vector>

#include "gpu_clock.cuh"
#include "scenario.hpp"

namespace {

__global__ void add_one(unsigned* values) { ++values[blockIdx.x * blockDim.x + threadIdx.x]; }

// A third of its threads leave at once, so that warps leave in parts.
__global__ void linger(double seconds) {
  if (threadIdx.x % 3 != 0) wait(seconds);
}

__global__ void last_warp_hangs(double seconds) {
  wait(blockIdx.x == 17 && threadIdx.x >= blockDim.x - 32 ? seconds : 0.01);
}

__global__ void write_wild(unsigned* nowhere) {
  wait(0.3);
  *nowhere = 1;
}

__global__ void wait_for(const volatile int* flag) {
  while (!*flag) NAP;
}

__global__ void set_flag(volatile int* flag) { *flag = 1; }

__global__ void meet(unsigned* arrived) {
  if (threadIdx.x == 0) atomicAdd(arrived, 1);
  cooperative_groups::this_grid().sync();
}

__global__ void meet_by_hand(unsigned* arrived, unsigned* met) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrived, 1);
  const Deadline deadline(2);
  while (atomicAdd(arrived, 0) < gridDim.x && deadline.is_ahead()) continue;
  if (deadline.is_ahead()) atomicAdd(met, 1);
}

unsigned* zeros(std::size_t count) {
  unsigned* values = nullptr;
  EXPECT(!cudaMalloc(&values, count * sizeof *values) &&
         !cudaMemset(values, 0, count * sizeof *values));
  return values;
}

void print_first(const unsigned* values) {
  unsigned first = 0;
  EXPECT(!cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost));
  std::printf("%u\n", first);
}

/// How many blocks the card runs at once.
template <class Kernel>
unsigned wave(Kernel kernel, int threads) {
  int multiprocessors = 0, each = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, 0);
  return static_cast<unsigned>(multiprocessors * each);
}

unsigned wave() { return wave(linger, 1000); }

template <class Function>
Function* from_driver(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name));
}

}  // namespace

SCENARIO(opens_only) { zeros(1); }

SCENARIO(counts) {
  unsigned* values = zeros(4 * 1024);
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([own = values + i * 1024, i] {
      for (int n = 0; n < 3086; ++n)
        add_one<<<4, 256, 0, i % 2 ? cudaStreamPerThread : nullptr>>>(own);
    });
  }
  for (std::thread& thread : threads) thread.join();
  add_one<<<4, 256>>>(values);
  print_first(values);
  std::vector<char> host(4096);
  cudaMemcpy2D(host.data(), 64, values, 128, 48, 10, cudaMemcpyDeviceToHost);
  std::exit(7);
}

SCENARIO(million) {
  unsigned* values = zeros(32);
  for (int i = 0; i < 1'000'000; ++i) add_one<<<1, 32>>>(values);
  print_first(values);
}

SCENARIO(five_seconds) {
  const unsigned* values = zeros(1);
  linger<<<dim3(wave(), 25, 10), 1000>>>(0.02);
  print_first(values);
}

SCENARIO(two_streams) {
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  linger<<<wave() * 30, 1000, 0, streams[1]>>>(0.02);
  linger<<<wave() / 4, 1000, 0, streams[0]>>>(2.5);
  linger<<<wave() * 40, 1000, 0, streams[1]>>>(0.02);
  EXPECT(!cudaDeviceSynchronize());
}

SCENARIO(hangs) {
  const unsigned* values = zeros(1);
  last_warp_hangs<<<4096, 256>>>(60);
  print_first(values);
}

SCENARIO(short_then_long) {
  unsigned* values = zeros(1 << 26);
  for (int i = 0; i < 200; ++i) add_one<<<1 << 18, 256>>>(values);
  linger<<<wave() * 50, 1000>>>(0.02);
  print_first(values);
}

SCENARIO(waits_for_host) {
  unsigned* values = zeros(32);
  int* flag = nullptr;
  cudaStream_t aside;
  cudaStreamCreateWithFlags(&aside, cudaStreamNonBlocking);
  cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped);
  *flag = 0;
  add_one<<<1, 32>>>(values);  // loading it later would wait for the kernel aside
  wait_for<<<1, 1, 0, aside>>>(flag);
  for (int i = 0; i < 100; ++i) add_one<<<1, 32>>>(values);
  print_first(values);
  *flag = 1;
  EXPECT(!cudaDeviceSynchronize());
}

SCENARIO(waits_for_a_new_stream) {
  int* flag = reinterpret_cast<int*>(zeros(1));
  cudaFuncAttributes loaded;
  cudaFuncGetAttributes(&loaded, set_flag);  // loading it later would wait for the other kernel
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  EXPECT(!cudaDeviceSynchronize());
  alarm(10);
  wait_for<<<1, 1, 0, streams[0]>>>(flag);
  scenario::sleep_ms(150);
  set_flag<<<1, 1, 0, streams[1]>>>(flag);
  EXPECT(!cudaDeviceSynchronize());
  print_first(reinterpret_cast<unsigned*>(flag));
}

// A patch that added registers would leave no room for all the blocks.
SCENARIO(fills_the_card) {
  unsigned* counts = zeros(3);
  meet_by_hand<<<wave(meet_by_hand, 256), 256>>>(counts + 1, counts);
  print_first(counts);
  unsigned* arrived = counts + 2;
  void* arguments[] = {&arrived};
  EXPECT(!cudaLaunchCooperativeKernel(meet, wave(meet, 256), 256, arguments));
  print_first(arrived);
}

SCENARIO(graph_and_reset) {
  for (int round = 0; round < 2; ++round) {
    unsigned* values = zeros(32);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    add_one<<<1, 32, 0, stream>>>(values);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < 3; ++i, scenario::sleep_ms(40)) add_one<<<1, 32, 0, stream>>>(values);
    EXPECT(!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&ready, graph, 0));
    for (int i = 0; i < 10; ++i) cudaGraphLaunch(ready, stream);
    print_first(values);
    EXPECT(!cudaGetLastError() && !cudaDeviceReset());
  }
}

SCENARIO(misses_a_symbol) {
  unsigned* values = zeros(32);
  CUmodule module;
  CUdeviceptr address;
  const char* ptx = ".version 7.0\n.target sm_61\n.address_size 64\n.entry nothing() { ret; }";
  EXPECT(!from_driver<decltype(cuModuleLoadData)>("cuModuleLoadData")(&module, ptx));
  const auto get_global = from_driver<decltype(cuModuleGetGlobal)>("cuModuleGetGlobal_v2");
  EXPECT(get_global(&address, nullptr, module, "optional_table") == CUDA_ERROR_NOT_FOUND);
  add_one<<<1, 32>>>(values);
  print_first(values);
}

SCENARIO(faults) {
  write_wild<<<1, 1>>>(nullptr);
  std::exit(cudaDeviceSynchronize() ? 1 : 0);
}
