// An OpenMP offload program, on a machine whose runtime finds no device to offload to.
#include <omp.h>

#include <cstdio>

int main() {
  int on_host = 0;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  std::printf("ran on the %s\n", on_host ? "host" : "device");
}
