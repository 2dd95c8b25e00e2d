// What we need from nccl.h, so that the library builds without it. A test compares the two.
#pragma once

namespace inject::nccl {

struct UniqueId {
  unsigned char bytes[128];
};

/// ncclCommInitRankConfig. ncclCommInitRank ignores the last argument.
using JoinCall = int(void** communicator, int size, UniqueId id, int rank, void* config);

/// ncclCommUserRank and ncclCommCount.
using Query = int(void* communicator, int* answer);
struct Queries {
  Query *rank_of = nullptr, *size_of = nullptr;
};

/// What a communicator that does not block returns, while its own thread finishes the call.
inline constexpr int kInProgress = 7;
inline constexpr int kNoColor = -1;

/// In the order of ncclDataType_t.
inline constexpr const char* kTypes[] = {"int8",    "uint8",    "int32",       "uint32",
                                         "int64",   "uint64",   "float16",     "float32",
                                         "float64", "bfloat16", "float8_e4m3", "float8_e5m2"};
/// In the order of ncclRedOp_t. A reduction of the program's own has another number on each rank.
inline constexpr const char* kReductions[] = {"sum", "product", "max", "min", "average"};

}  // namespace inject::nccl
