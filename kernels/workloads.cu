#include "workloads.hpp"

#include <map>

#include "support/job.hpp"

namespace kernels {

void counter(Job&);
void matmul(Job&);
void photons(Job&);
void nbody(Job&);
void mandelbrot(Job&);
void solver(Job&);
void early_exit(Job&);
void stall(Job&);
void fault(Job&);

void run_workload(const Request& request, const PictureSink& save_picture) {
  static const std::map<std::string, void (*)(Job&)> workloads = {
      {"counter", counter}, {"matmul", matmul},         {"photons", photons},
      {"nbody", nbody},     {"mandelbrot", mandelbrot}, {"early-exit", early_exit},
      {"stall", stall},     {"fault", fault},           {"solver", solver}};
  const auto found = workloads.find(request.workload);
  if (found == workloads.end()) throw Failure("UnknownWorkload", request.workload);

  Job job(request, save_picture);
  try {
    found->second(job);
  } catch (const Failure& failure) {
    if (!job.run()) throw;
    job.run()->fail(failure.error);
  }
  job.run()->wait();
}

}  // namespace kernels
