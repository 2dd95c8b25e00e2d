#include "hooks.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstring>
#include <utility>

#include "calls.hpp"

namespace inject::nccl {
namespace {

constexpr Hook kKnown[] = {
#define TRANSFER(name, kind, ...) {#name, Action::transfer, Kind::kind, __VA_ARGS__},
#define CONTROL(name, action) {#name, Action::action},
#define JOIN(name) {#name, Action::join},
#include "hooked_calls.def"
};

// One for each distinct function, since a process may hold several copies of NCCL. As with the
// driver's hooks there is no lock, and a race only wastes a slot.
constexpr std::size_t kMaxHooks = 128;
Hook hooks[kMaxHooks];
std::atomic<bool> is_ready[kMaxHooks];
std::atomic<std::size_t> taken{0};

const Hook& hook_at(std::size_t index) {
  static_cast<void>(is_ready[index].load(std::memory_order_acquire));
  return hooks[index];
}

template <std::size_t kIndex>
int trampoline(ANY_PARAMETERS) {
  return dispatch(hook_at(kIndex), {ANY_ARGUMENTS});
}

template <std::size_t kIndex>
int join_trampoline(void** communicator, int size, UniqueId id, int rank, void* config) {
  return join(hook_at(kIndex), communicator, size, id, rank, config);
}

template <std::size_t... kIndices>
void* trampoline_at(std::size_t index, std::index_sequence<kIndices...>) {
  static constexpr AnyCall* kPlain[] = {trampoline<kIndices>...};
  static constexpr JoinCall* kJoins[] = {join_trampoline<kIndices>...};
  return hooks[index].action == Action::join ? reinterpret_cast<void*>(kJoins[index])
                                             : reinterpret_cast<void*>(kPlain[index]);
}

void* trampoline_at(std::size_t index) {
  return trampoline_at(index, std::make_index_sequence<kMaxHooks>());
}

/// From the same copy of NCCL as the hooked function.
void find_queries(Hook& hook) {
  Dl_info found{};
  void* library =
      dladdr(hook.real, &found) ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  for (void* scope : {library, static_cast<void*>(RTLD_DEFAULT)}) {
    if (hook.queries.size_of) break;
    hook.queries.rank_of = reinterpret_cast<Query*>(dlsym(scope, "ncclCommUserRank"));
    hook.queries.size_of = reinterpret_cast<Query*>(dlsym(scope, "ncclCommCount"));
  }
  dlerror();
}

}  // namespace

void* hook_for(const char* symbol, void* real) {
  for (std::size_t at = 0; at < kMaxHooks && at < taken; ++at) {
    if (is_ready[at] && (hooks[at].real == real || trampoline_at(at) == real))
      return trampoline_at(at);
  }
  for (Hook hook : kKnown) {
    if (std::strcmp(hook.symbol, symbol) != 0) continue;
    const std::size_t at = taken++;
    if (at >= kMaxHooks) break;
    hook.real = real;
    find_queries(hook);
    hooks[at] = hook;
    is_ready[at] = true;
    return trampoline_at(at);
  }
  return real;
}

}  // namespace inject::nccl
