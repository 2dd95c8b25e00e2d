#include "hooks.hpp"

#include <array>
#include <atomic>
#include <cstring>
#include <string_view>
#include <utility>

#include "launches/short_launch.hpp"

namespace inject {
namespace {

constexpr Hook kKnown[] = {
#define CALL(name, kind, first, second) {#name, Kind::kind, first, second},
#include "driver/hooked_calls.def"
};

// One hook for each distinct function: the driver's own, and other tools' wrappers of them.
constexpr std::size_t kMaxHooks = 512;
Hook hooks[kMaxHooks];
// No lock, so that neither a fork nor a signal can find one held. A race only wastes a slot.
std::atomic<bool> is_ready[kMaxHooks];

/// The first slots are for the two kinds of kernel launch, whose hooks have a short way.
constexpr Kind kLaunchKinds[] = {Kind::launch, Kind::configured_launch};
constexpr std::size_t kSlotsOfAKind = 8, kLaunchSlots = 2 * kSlotsOfAKind;
std::atomic<std::size_t> taken_by_launches[2], taken{kLaunchSlots};

template <std::size_t kIndex>
__attribute__((noinline)) int trampoline(ANY_PARAMETERS) {
  // Makes the hook's fields visible: its pointer may have reached this thread unsynchronized.
  static_cast<void>(is_ready[kIndex].load(std::memory_order_acquire));
  return dispatch({hooks[kIndex], {ANY_ARGUMENTS}});
}

template <std::size_t kIndex>
__attribute__((flatten)) int launch_trampoline(ANY_PARAMETERS) {
  static_cast<void>(is_ready[kIndex].load(std::memory_order_acquire));
  const Hook& hook = hooks[kIndex];
  const Work work = launch_of({hook, {ANY_ARGUMENTS}}, kLaunchKinds[kIndex / kSlotsOfAKind]);
  int status = 0;
  if (launch_if_short(hook, work, status, [&] { return hook.real(ANY_ARGUMENTS); })) return status;
  return trampoline<kIndex>(ANY_ARGUMENTS);
}

template <std::size_t... kIndices>
constexpr std::array<AnyCall*, kMaxHooks> trampolines(std::index_sequence<kIndices...>) {
  return {(kIndices < kLaunchSlots ? launch_trampoline<kIndices % kLaunchSlots>
                                   : trampoline<kIndices>)...};
}
constexpr auto kTrampolines = trampolines(std::make_index_sequence<kMaxHooks>());

std::size_t take_slot(Kind kind) {
  for (const std::size_t at : {0u, 1u}) {
    const std::size_t nth = kind == kLaunchKinds[at] ? taken_by_launches[at]++ : kSlotsOfAKind;
    if (nth < kSlotsOfAKind) return at * kSlotsOfAKind + nth;
  }
  return taken++;
}

void* install(Hook hook, void* real, bool is_per_thread) {
  hook.real = reinterpret_cast<AnyCall*>(real);
  hook.is_per_thread = is_per_thread;
  hook.is_async = std::strstr(hook.symbol, "Async");
  hook.reads_host = std::strstr(hook.symbol, "Hto");
  hook.writes_host = std::strstr(hook.symbol, "toH");
  for (std::size_t at = 0; at < kMaxHooks && at < taken; ++at) {
    if (!is_ready[at]) continue;
    const bool is_same = hooks[at].real == hook.real && hooks[at].is_per_thread == is_per_thread;
    if (is_same || kTrampolines[at] == hook.real) return reinterpret_cast<void*>(kTrampolines[at]);
  }
  const std::size_t at = take_slot(hook.kind);
  if (at >= kMaxHooks) return real;
  hooks[at] = hook;
  is_ready[at] = true;
  return reinterpret_cast<void*>(kTrampolines[at]);
}

const Hook* known(const std::string& symbol) {
  for (const Hook& hook : kKnown) {
    if (symbol == hook.symbol) return &hook;
  }
  return nullptr;
}

}  // namespace

void* hook_for(const char* symbol, void* real) {
  const Hook* hook = known(symbol);
  return hook ? install(*hook, real, std::string_view(symbol).find("_pt") != std::string_view::npos)
              : real;
}

void* hook_for(const char* name, int version, bool is_per_thread, void* real) {
  // Where we know two versions of a call, the arguments that we read are the same in both.
  const Hook* hook = known(name + std::string("_v2"));
  const Hook* first = known(name);
  if (!hook || (first && first->kind == Kind::sync_context && version < kContextArgumentVersion))
    hook = first;
  return hook && (first || version >= kWideSizesVersion) ? install(*hook, real, is_per_thread)
                                                         : real;
}

}  // namespace inject
