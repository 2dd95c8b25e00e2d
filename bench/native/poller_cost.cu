// Measures the SDK's threads while a kernel ticks, then the time from a cancel file to the
// kernel's end. Prints one JSON line.
#include <cstdio>
#include <ctime>
#include <fstream>
#include <warpwatch.hpp>

#include "spread.hpp"

using namespace std::chrono;

__global__ void tick_until_cancelled(warpwatch::Progress progress) {
  for (warpwatch::Ticker ticker(progress); ticker.tick();) {
  }
}

double milliseconds_to_cancel(warpwatch::Run& run) {
  const auto asked = steady_clock::now();
  std::ofstream(std::getenv("WARPWATCH_DIR") + ('/' + std::string(run.id()) + ".cancel"));
  if (cudaDeviceSynchronize() != cudaSuccess) std::exit(1);
  return duration<double, std::milli>(steady_clock::now() - asked).count();
}

double share_of_a_core() {
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(seconds(2));
  return static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC / 2;
}

int main() {
  cudaFree(nullptr);
  const double without_a_run = share_of_a_core();
  std::vector<double> shares;
  double slowest = 0;
  for (int round = 0; round < 20; ++round) {
    warpwatch::Run run("poller");
    run.launch(tick_until_cancelled, {256, 256});
    std::this_thread::sleep_for(milliseconds(50 + round));  // each at another moment of the poll
    if (round < 3) shares.push_back(100 * (share_of_a_core() - without_a_run));
    slowest = std::max(slowest, milliseconds_to_cancel(run));
  }
  std::printf("{\"percents\":%s,\"cancelMs\":%f}\n", quartiles(shares).c_str(), slowest);
}
