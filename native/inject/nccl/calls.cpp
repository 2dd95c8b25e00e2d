#include "calls.hpp"

#include <cstring>
#include <warpwatch/detail/process/guard.hpp>

#include "record.hpp"

namespace inject::nccl {
namespace {

using warpwatch::detail::never_throwing;

bool is_stopped = false;

/// A communicator whose handle NCCL writes to `output` by the end of the group.
struct Awaited {
  std::shared_ptr<Communicator> communicator;
  Handle* output;
  Queries queries = {};
};

/// What a thread has asked for since its outermost ncclGroupStart.
struct Group {
  std::vector<Request> requests;
  std::vector<Awaited> awaited;
};

// No destructor, because a program may still call NCCL while it exits.
struct ThisThread {
  int depth = 0;
  Group* group = nullptr;
};
thread_local ThisThread this_thread;

Group& open_group() {
  if (!this_thread.group) this_thread.group = new Group;
  return *this_thread.group;
}

template <class Type = void>
Type* pointer(Word argument) {
  return reinterpret_cast<Type*>(argument);
}

/// The upper half of its register may hold anything.
int int_at(const Arguments& arguments, int index) {
  return index == kNone ? kNone : static_cast<int>(arguments[static_cast<std::size_t>(index)]);
}

bool is_accepted(int status) { return status == 0 || status == kInProgress; }

std::shared_ptr<Communicator> communicator_of(const Hook& hook, Word handle) {
  if (!handle) return nullptr;
  // NCCL takes a call only once it is done with the one before.
  record().settle_all_of(pointer(handle));
  auto found = record().find(pointer(handle), hook.queries);
  return found && found->size > 1 ? found : nullptr;
}

/// Makes the call with which NCCL begins on the group's requests.
template <class Make>
int submit(Group group, Make make) {
  Record::Submitted submission;
  never_throwing([&] { submission = record().submit(std::move(group.requests)); });
  const int status = inside_nccl(make);
  never_throwing([&] {
    record().settle(submission, status == kInProgress);
    for (const auto& [communicator, output, queries] : group.awaited) {
      if (!is_accepted(status)) continue;
      const Handle handle = __atomic_load_n(output, __ATOMIC_ACQUIRE);
      record().name(communicator, handle);
      // Its size is learnt now, since this rank may be the one that never makes a call on it.
      if (status == 0 && handle) record().find(handle, queries);
    }
  });
  return status;
}

/// `describe` adds the call's requests. In a group, they wait for its end.
template <class Describe, class Make>
int request(Describe describe, Make make) {
  if (this_thread.depth > 0) {
    const int status = inside_nccl(make);
    if (is_accepted(status)) never_throwing([&] { describe(open_group()); });
    return status;
  }
  Group alone;
  never_throwing([&] { describe(alone); });
  return submit(std::move(alone), make);
}

void add_transfer(Group& group, const Hook& hook, const Arguments& arguments) {
  const auto at = static_cast<std::size_t>(hook.communicator);
  const Operation operation{hook.kind, arguments[static_cast<std::size_t>(hook.count)],
                            int_at(arguments, hook.count + 1), int_at(arguments, hook.reduction),
                            int_at(arguments, hook.rank)};
  // NCCL drops an empty call, so no other rank need make it.
  auto communicator = operation.count > 0 ? communicator_of(hook, arguments[at]) : nullptr;
  if (!communicator || (hook.rank != kNone && operation.rank < 0) ||
      operation.rank >= communicator->size)
    return;
  group.requests.push_back({std::move(communicator), operation, pointer(arguments[at + 1])});
}

template <class Make>
int join_as(Handle* output, int size, const UniqueId* id, int rank, Make make) {
  if (!output || !id || rank < 0 || rank >= size) return inside_nccl(make);
  const bool is_grouped = this_thread.depth > 0;
  return request(
      [&](Group& group) {
        // The id holds an address and a secret, so only a hash of it is kept.
        Count hash = 0;
        for (const unsigned char byte : id->bytes) hash = mixed(hash, byte);
        const auto communicator = record().add_communicator(hash, rank, size);
        if (!communicator) return;
        group.requests.push_back({communicator, {Kind::join}});
        // In a group the handle is written at once, and its variable may not last until the end.
        if (is_grouped)
          record().name(communicator, *output);
        else
          group.awaited.push_back({communicator, output});
      },
      make);
}

void add_split(Group& group, const Hook& hook, const Arguments& arguments) {
  const auto parent = communicator_of(hook, arguments[0]);
  const int color = int_at(arguments, 1);
  if (!parent || !arguments[3]) return;
  Count earlier = parent->splits();
  for (const Request& other : group.requests) earlier += other.communicator == parent;
  const Count id = mixed(mixed(parent->id, earlier), static_cast<Count>(color));
  group.requests.push_back({parent, {Kind::split}});
  if (color == kNoColor) return;
  if (const auto child = record().add_communicator(id, kNone, kNone))
    group.awaited.push_back({child, pointer<Handle>(arguments[3]), hook.queries});
}

/// Only the ranks that stay make this call.
void add_shrunk(Group& group, const Hook& hook, const Arguments& arguments) {
  const auto parent = communicator_of(hook, arguments[0]);
  if (!parent || !arguments[1] || !arguments[3]) return;
  Count id = parent->id;
  for (int at = 0; at < int_at(arguments, 2); ++at)
    id += mixed(parent->id, static_cast<Count>(pointer<const int>(arguments[1])[at]));
  if (const auto child = record().add_communicator(id, kNone, kNone))
    group.awaited.push_back({child, pointer<Handle>(arguments[3]), hook.queries});
}

template <class Make>
int end_group(bool is_dropped, Make make) {
  if (this_thread.depth == 0 || --this_thread.depth > 0 || !this_thread.group)
    return inside_nccl(make);
  const std::unique_ptr<Group> group(std::exchange(this_thread.group, nullptr));
  return is_dropped ? inside_nccl(make) : submit(std::move(*group), make);
}

}  // namespace

void stop_recording() { is_stopped = true; }

int join(const Hook& hook, void** communicator, int size, const UniqueId& id, int rank,
         void* config) {
  const auto make = [&] {
    return reinterpret_cast<JoinCall*>(hook.real)(communicator, size, id, rank, config);
  };
  if (collective_hint.is_in_call || is_stopped) return make();
  return join_as(communicator, size, &id, rank, make);
}

int dispatch(const Hook& hook, const Arguments& a) {
  const auto make = [&] {
    return reinterpret_cast<AnyCall*>(hook.real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7],
                                                 a[8], a[9], a[10]);
  };
  if (collective_hint.is_in_call || is_stopped) return make();
  switch (hook.action) {
    case Action::transfer:
      return request([&](Group& group) { add_transfer(group, hook, a); }, make);
    case Action::join_scalably:
      return join_as(pointer<Handle>(a[0]), int_at(a, 1), pointer<UniqueId>(a[4]), int_at(a, 2),
                     make);
    case Action::split:
      return request([&](Group& group) { add_split(group, hook, a); }, make);
    case Action::shrink:
      return request([&](Group& group) { add_shrunk(group, hook, a); }, make);
    case Action::leave:
      never_throwing([&] { record().close(pointer(a[0])); });
      return inside_nccl(make);
    case Action::query: {
      const int status = make();
      const int state = status == 0 ? *pointer<int>(a[1]) : kInProgress;
      never_throwing([&] {
        if (state != kInProgress) record().settle_all_of(pointer(a[0]));
        if (state == 0) record().find(pointer(a[0]), hook.queries);
      });
      return status;
    }
    case Action::begin_group:
      ++this_thread.depth;
      return inside_nccl(make);
    default:
      return end_group(hook.action == Action::drop_group, make);
  }
}

}  // namespace inject::nccl
