// Deliberate trouble: block 17 never ends, and never looks at the cancel flag.
#include "support/paced.hpp"

namespace kernels {
namespace {

constexpr U64 kBlocks = 1024;
constexpr U64 kStuckBlock = 17;

struct WaitForEver {
  const volatile int* released;  // by nobody
  bool sliced;

  PORTABLE Step step(U64 block) const {
    if (block != kStuckBlock) return Step::taken;
    if (sliced) return Step::stuck;  // a slice must end, and the next tries again
    while (!*released) nap();
    return Step::taken;
  }
};

}  // namespace

void stall(Job& job) {
  Buffer<int> released(job, 1);
  job.begin(kBlocks, "blocks");
  run_paced(job, kBlocks, 1, WaitForEver{released.data(), job.sliced()});
  if (!job.cancelled()) throw Failure("WrongResult", "Block 17 ended, though it never should.");
}

}  // namespace kernels
