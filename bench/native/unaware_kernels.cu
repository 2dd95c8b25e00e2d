// A program that knows nothing of us. For each name on stdin it runs a kernel, and prints the
// seconds that it took, so that a plain copy and a watched one can take turns.
#include <chrono>
#include <iostream>
#include <string>

namespace {

constexpr unsigned kTile = 32, kSide = 16384, kElements = 1u << 28;

__global__ void tiled_matmul(const float* a, const float* b, float* c) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const unsigned x = threadIdx.x, y = threadIdx.y;
  const unsigned row = blockIdx.y * kTile + y, column = blockIdx.x * kTile + x;
  float sum = 0;
  for (unsigned k = 0; k < kSide; k += kTile) {
    left[y][x] = a[row * kSide + k + x];
    right[y][x] = b[(k + y) * kSide + column];
    __syncthreads();
    for (unsigned j = 0; j < kTile; ++j) sum += left[y][j] * right[j][x];
    __syncthreads();
  }
  c[row * kSide + column] = sum;
}

__global__ void saxpy(const float* x, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += 2 * x[i];
}

}  // namespace

int main() {
  float *a, *b, *c;
  for (float** matrix : {&a, &b, &c}) {
    cudaMalloc(matrix, kElements * sizeof(float));
    cudaMemset(*matrix, 0, kElements * sizeof(float));
  }
  for (std::string name; !cudaDeviceSynchronize() && std::getline(std::cin, name);) {
    const auto began = std::chrono::steady_clock::now();
    if (name == "matmul") {
      tiled_matmul<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kTile)>>>(a, b, c);
    } else {
      for (int i = 0; i < 100; ++i) saxpy<<<kElements / 256, 256>>>(a, c);
    }
    cudaDeviceSynchronize();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
    std::cout << took.count() << std::endl;
  }
}
