// Jobs in plain C++ that are linked with NCCL, the scripted one or a real one. Each forks its own
// ranks, and sets no launcher's variables.
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>

#include "announce_hang.hpp"
#include "scenario.hpp"
#include "scripted_driver.hpp"
#include "scripted_nccl.hpp"

using namespace scripted_nccl;

namespace {

struct Rank {
  int index;
  Communicator* world = nullptr;
  void* buffer = nullptr;

  void all_reduce(std::size_t count = 1000) const {
    EXPECT(ncclAllReduce(buffer, buffer, count, kFloat32, kSum, world, nullptr) == 0);
    EXPECT(cuCtxSynchronize() == 0);
  }
};

/// Returns in each rank. The first process only waits for them.
Rank fork_ranks(int count) {
  int ids[2];
  EXPECT(pipe(ids) == 0);
  Rank rank{0};
  while (rank.index < count && fork() != 0) ++rank.index;
  if (rank.index == count) {
    for (int status = 0; wait(&status) > 0;) EXPECT(status == 0);
    std::exit(0);
  }
  alarm(400);
  // Real NCCL takes ranks on one card only if they seem to be on different machines.
  setenv("NCCL_HOSTID", std::to_string(rank.index).c_str(), 0);
  void* context = nullptr;
  EXPECT(cuInit(0) == 0 && cuDevicePrimaryCtxRetain(&context, 0) == 0);
  EXPECT(cuCtxSetCurrent(context) == 0 && cuMemAlloc_v2(&rank.buffer, 1 << 20) == 0);
  UniqueId id;
  EXPECT(rank.index == 0 ? ncclGetUniqueId(&id) == 0 : read(ids[0], &id, sizeof id) == sizeof id);
  for (int other = 1; rank.index == 0 && other < count; ++other)
    EXPECT(write(ids[1], &id, sizeof id) == sizeof id);
  EXPECT(ncclCommInitRank(&rank.world, count, id, rank.index) == 0);
  return rank;
}

}  // namespace

SCENARIO(healthy) {
  const Rank rank = fork_ranks(3);
  Rank in_pair = rank;
  EXPECT(ncclCommSplit(rank.world, rank.index / 2, 0, &in_pair.world, nullptr) == 0);
  for (int step = 0; step < 20; ++step) rank.all_reduce(), in_pair.all_reduce();
  EXPECT(ncclCommDestroy(rank.world) == 0);
}

SCENARIO(broadcasts_alone) {
  const Rank rank = fork_ranks(3);
  for (int step = 0; step < 20; ++step) rank.all_reduce(100'000);
  announce_hang();
  if (rank.index == 2) EXPECT(ncclBcast(rank.buffer, 500, kFloat32, 0, rank.world, nullptr) == 0);
  rank.all_reduce(100'000);
}

/// For each line on stdin, prints the seconds that a call takes the host. See bench/turns.ts.
SCENARIO(call_cost) {
  constexpr int kCalls = 32;
  int turns[2];
  EXPECT(pipe(turns) == 0);
  const Rank rank = fork_ranks(2);
  for (char line = '\n';;) {
    if (read(rank.index == 0 ? STDIN_FILENO : turns[0], &line, 1) != 1) line = 0;
    if (rank.index == 0) EXPECT(write(turns[1], &line, 1) == 1);
    if (!line) return;
    const auto began = std::chrono::steady_clock::now();
    for (int made = 0; made < kCalls; ++made)
      ncclAllReduce(rank.buffer, rank.buffer, 16, kFloat32, kSum, rank.world, nullptr);
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    EXPECT(cuCtxSynchronize() == 0);
    if (rank.index == 0) std::printf("%.12f\n", took.count() / kCalls);
    std::fflush(stdout);
  }
}

/// For a caller that loads this file as a library, with RTLD_LOCAL.
extern "C" __attribute__((visibility("default"))) void run_scenario(const char* name) {
  scenario::all.at(name)();
}
