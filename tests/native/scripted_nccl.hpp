// A stand-in for NCCL on the scripted driver, so that ranks are tested where there is no GPU. Ranks
// meet in a shared file, and a call's kernel runs until the other ranks have made the same call.
// A test holds these declarations against nccl.h.
#pragma once

#include <cstddef>

namespace scripted_nccl {

struct Communicator;

/// The path of the shared file.
struct UniqueId {
  char path[128];
};

/// The first fields of ncclConfig_t.
struct Config {
  std::size_t size;
  unsigned magic, version;
  int blocking;
};

inline constexpr int kFloat32 = 7, kSum = 0;

#ifdef NCCL_H_
#define SCRIPTED_API
#else
#define SCRIPTED_API extern "C"
#endif

// clang-format off
SCRIPTED_API int ncclGetUniqueId(UniqueId* id);
SCRIPTED_API int ncclCommInitRank(Communicator** made, int size, UniqueId id, int rank);
SCRIPTED_API int ncclCommInitRankConfig(Communicator** made, int size, UniqueId id, int rank, Config* config);
SCRIPTED_API int ncclCommSplit(Communicator* parent, int color, int key, Communicator** made, Config* config);
SCRIPTED_API int ncclCommDestroy(Communicator* communicator);
SCRIPTED_API int ncclCommCount(Communicator* communicator, int* size);
SCRIPTED_API int ncclCommUserRank(Communicator* communicator, int* rank);
SCRIPTED_API int ncclCommGetAsyncError(Communicator* communicator, int* status);
SCRIPTED_API int ncclGroupStart();
SCRIPTED_API int ncclGroupEnd();
SCRIPTED_API int ncclAllReduce(const void*, void*, std::size_t count, int type, int reduction, Communicator*, void* stream);
SCRIPTED_API int ncclAllGather(const void*, void*, std::size_t count, int type, Communicator*, void* stream);
SCRIPTED_API int ncclBroadcast(const void*, void*, std::size_t count, int type, int root, Communicator*, void* stream);
SCRIPTED_API int ncclBcast(void*, std::size_t count, int type, int root, Communicator*, void* stream);
SCRIPTED_API int ncclSend(const void*, std::size_t count, int type, int peer, Communicator*, void* stream);
SCRIPTED_API int ncclRecv(void*, std::size_t count, int type, int peer, Communicator*, void* stream);
// clang-format on

}  // namespace scripted_nccl
