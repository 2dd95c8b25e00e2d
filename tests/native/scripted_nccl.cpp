// Only one kernel at a time waits for other ranks, so a program must synchronize after each call
// unless it means to hang. SCRIPTED_NCCL=broken lets no transfer end, and =instant ends all at
// once.
#include "scripted_nccl.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <thread>
#include <utility>

#include "scripted_driver.hpp"

namespace scripted_nccl {
namespace {

constexpr int kMostRanks = 16, kInProgress = 7;
constexpr std::size_t kTypeBytes[] = {1, 1, 4, 4, 8, 8, 2, 4, 8, 2};

/// The calls that one rank has begun, of those that must match in order.
struct Calls {
  std::atomic<std::size_t> count, looks[256];

  std::size_t add(std::size_t look) { return looks[count % 256] = look, ++count; }
  bool has(std::size_t number, std::size_t look) const {
    return count >= number && looks[(number - 1) % 256] == look;
  }
};

struct Member {
  std::atomic<bool> has_joined;
  Calls collectives, splits, sends[kMostRanks], receives[kMostRanks];
};

using IsMet = std::function<bool()>;
/// Tells the other ranks that a call has begun.
using Begin = std::function<IsMet()>;

ScriptedModule module;
std::atomic<bool> is_waiting{false};
thread_local int depth = 0;
thread_local std::vector<Begin> group;

bool mode_is(const char* name) {
  static const std::string mode = std::getenv("SCRIPTED_NCCL") ? std::getenv("SCRIPTED_NCCL") : "";
  return mode == name;
}

void nap() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

/// Like NCCL's own thread, which spins while a kernel waits.
void release_when(const IsMet& is_met) {
  while (mode_is("broken") || !is_met()) std::this_thread::yield();
  is_waiting = false;
  scriptedRelease();
}

struct Kernel : ScriptedKernel {
  std::vector<Begin> calls;

  static void start(ScriptedKernel& base) {
    base.seconds = 0;
    if (mode_is("instant") || is_waiting) return;
    std::vector<IsMet> all;
    for (const Begin& begin : static_cast<Kernel&>(base).calls) all.push_back(begin());
    const IsMet is_met = [all] {
      return std::all_of(all.begin(), all.end(), [](const IsMet& one) { return one(); });
    };
    if (is_met() && !mode_is("broken")) return;
    base.seconds = kUntilReleased;
    is_waiting = true;
    base.after_launch = [is_met] { std::thread(release_when, is_met).detach(); };
  }
};

int launch(std::vector<Begin> calls, void* stream) {
  static Kernel& reused = *new Kernel;
  int is_capturing = 0;
  cuStreamIsCapturing(stream, &is_capturing);
  Kernel& kernel = is_capturing ? *new Kernel : reused;
  kernel.name = "ncclDevKernel_Scripted";
  kernel.module = &module;
  kernel.before_launch = Kernel::start;
  kernel.calls = std::move(calls);
  // As NCCL orders a launch behind the communicator's earlier ones.
  double long_past = 0;
  cuStreamWaitEvent(stream, &long_past, 0);
  return cuLaunchKernel(&kernel, 1, 1, 1, 32, 1, 1, 0, stream, nullptr, nullptr);
}

}  // namespace

struct Communicator {
  std::string path;
  int size, rank;
  bool blocks = true;
  std::atomic<bool> is_in_progress{false};
  Member* members = nullptr;

  bool holds_for_all(const std::function<bool(Member&)>& claim) const {
    return std::all_of(members, members + size, claim);
  }

  void join() {
    const int file = open(path.c_str(), O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, kMostRanks * sizeof(Member)) != 0) std::abort();
    members = static_cast<Member*>(
        mmap(nullptr, kMostRanks * sizeof(Member), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    close(file);
    // NCCL looks for optional kernels as it starts.
    cuModuleGetGlobal_v2(nullptr, nullptr, nullptr, "optional");
    members[rank].has_joined = true;
    while (!holds_for_all([](Member& one) { return one.has_joined.load(); })) continue;
  }

  /// One that does not block does its work on a thread of its own.
  int perform(const std::function<void()>& work) {
    if (blocks) return work(), 0;
    is_in_progress = true;
    std::thread([this, work] { nap(), work(), is_in_progress = false; }).detach();
    return kInProgress;
  }
};

namespace {

thread_local std::pair<Communicator*, void*> group_target;

int submit(Communicator* communicator, void* stream, Begin begin) {
  ncclGroupStart();
  group.push_back(std::move(begin));
  group_target = {communicator, stream};
  return ncclGroupEnd();
}

int collective(Communicator* of, void* stream, std::size_t look) {
  return submit(of, stream, [of, look]() -> IsMet {
    const std::size_t number = of->members[of->rank].collectives.add(look);
    return [=] {
      return of->holds_for_all([&](Member& one) { return one.collectives.has(number, look); });
    };
  });
}

int with_peer(Communicator* of, void* stream, Calls& own, const Calls& peers, std::size_t bytes) {
  return submit(of, stream, [&own, &peers, bytes]() -> IsMet {
    return [&peers, bytes, number = own.add(bytes)] { return peers.has(number, bytes); };
  });
}

}  // namespace

int ncclGetUniqueId(UniqueId* id) {
  const char* folder = std::getenv("TMPDIR");
  *id = {};
  std::snprintf(id->path, sizeof id->path, "%s/nccl-%d", folder ? folder : "/tmp", getpid());
  return 0;
}

int ncclCommInitRankConfig(Communicator** made, int size, UniqueId id, int rank, Config* config) {
  auto* communicator = *made = new Communicator{id.path, size, rank, !config || config->blocking};
  return communicator->perform([communicator] { communicator->join(); });
}

int ncclCommInitRank(Communicator** made, int size, UniqueId id, int rank) {
  return ncclCommInitRankConfig(made, size, id, rank, nullptr);
}

/// Ranks keep their order, whatever their keys.
int ncclCommSplit(Communicator* parent, int color, int, Communicator** made, Config*) {
  const auto look = static_cast<std::size_t>(color);
  const std::size_t number = parent->members[parent->rank].splits.add(look);
  while (!parent->holds_for_all([&](Member& one) { return one.splits.count >= number; })) continue;
  const auto alike_below = [&](int end) {
    return static_cast<int>(std::count_if(parent->members, parent->members + end, [&](Member& one) {
      return one.splits.has(number, look);
    }));
  };
  *made = color < 0 ? nullptr
                    : new Communicator{parent->path + '.' + std::to_string(100 * number + look),
                                       alike_below(parent->size), alike_below(parent->rank)};
  if (*made) (*made)->join();
  return 0;
}

int ncclCommDestroy(Communicator* communicator) { return delete communicator, 0; }
// As in NCCL, this calls another exported function, and so comes back through the hooks.
int ncclCommCount(Communicator* communicator, int* size) {
  int status = 0;
  ncclCommGetAsyncError(communicator, &status);
  return *size = communicator->size, status;
}
int ncclCommUserRank(Communicator* of, int* rank) { return *rank = of->rank, 0; }
int ncclCommGetAsyncError(Communicator* communicator, int* status) {
  return *status = communicator->is_in_progress ? kInProgress : 0, 0;
}

int ncclGroupStart() { return ++depth, 0; }
int ncclGroupEnd() {
  if (--depth > 0 || group.empty()) return 0;
  return group_target.first->perform(
      [calls = std::exchange(group, {}), stream = group_target.second] { launch(calls, stream); });
}

int ncclAllReduce(const void*, void*, std::size_t count, int type, int, Communicator* of,
                  void* stream) {
  return collective(of, stream, count * kTypeBytes[type] << 8);
}
int ncclAllGather(const void*, void*, std::size_t count, int type, Communicator* of, void* stream) {
  return collective(of, stream, count * kTypeBytes[type] << 8 | 1);
}
int ncclBroadcast(const void*, void*, std::size_t count, int type, int root, Communicator* of,
                  void* stream) {
  return collective(of, stream, count * kTypeBytes[type] << 8 | static_cast<std::size_t>(2 + root));
}
/// As in NCCL, this reaches ncclBroadcast through whatever stands in front of that.
int ncclBcast(void* buffer, std::size_t count, int type, int root, Communicator* of, void* stream) {
  return ncclBroadcast(buffer, buffer, count, type, root, of, stream);
}
int ncclSend(const void*, std::size_t count, int type, int peer, Communicator* of, void* stream) {
  return with_peer(of, stream, of->members[of->rank].sends[peer],
                   of->members[peer].receives[of->rank], count * kTypeBytes[type]);
}
int ncclRecv(void*, std::size_t count, int type, int peer, Communicator* of, void* stream) {
  return with_peer(of, stream, of->members[of->rank].receives[peer],
                   of->members[peer].sends[of->rank], count * kTypeBytes[type]);
}

}  // namespace scripted_nccl
