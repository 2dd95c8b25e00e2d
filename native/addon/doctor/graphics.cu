#include "../probes.hpp"
#include "gl_context.hpp"

#ifdef __CUDACC__
#include "support.hpp"

// From cuda_gl_interop.h, which cannot be included without OpenGL's own headers.
extern "C" cudaError_t cudaGLGetDevices(unsigned* count, int* devices, unsigned most, int list);
extern "C" cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource** resource,
                                                    unsigned buffer, unsigned flags);
#endif

namespace native {
namespace {

#ifdef __CUDACC__
constexpr unsigned kWords = 1024, kSeed = 11;

__global__ void fill(unsigned* words) { words[threadIdx.x] = pattern(threadIdx.x, kSeed); }

/// Has CUDA write a buffer of the context's, and OpenGL read it back.
bool buffer_round_trip(const GlContext& gl, int device) {
  constexpr unsigned kArrayBuffer = 0x8892, kDynamicDraw = 0x88E8;
  const auto make = gl.find<void(int, unsigned*)>("glGenBuffers");
  if (!make) throw kernels::Failure("OldOpenGL", "This context has no buffer objects.");
  unsigned buffer = 0, words[kWords] = {};
  make(1, &buffer);
  gl.find<void(unsigned, unsigned)>("glBindBuffer")(kArrayBuffer, buffer);
  gl.find<void(unsigned, std::ptrdiff_t, const void*, unsigned)>("glBufferData")(
      kArrayBuffer, sizeof words, words, kDynamicDraw);

  cudaGraphicsResource* resource = nullptr;
  void* mapped = nullptr;
  std::size_t size = 0;
  check(cudaSetDevice(device));
  check(cudaGraphicsGLRegisterBuffer(&resource, buffer, cudaGraphicsRegisterFlagsNone));
  check(cudaGraphicsMapResources(1, &resource));
  check(cudaGraphicsResourceGetMappedPointer(&mapped, &size, resource));
  fill<<<1, kWords>>>(static_cast<unsigned*>(mapped));
  check(cudaGetLastError());
  check(cudaGraphicsUnmapResources(1, &resource));

  gl.find<void(unsigned, std::ptrdiff_t, std::ptrdiff_t, void*)>("glGetBufferSubData")(
      kArrayBuffer, 0, sizeof words, words);
  bool same = true;
  for (unsigned i = 0; i < kWords; ++i) same &= words[i] == pattern(i, kSeed);
  return same;
}
#endif

}  // namespace

Facts probe_graphics(const std::string& route, int device) {
  constexpr unsigned kVendor = 0x1F00, kRenderer = 0x1F01;
  const GlContext gl = open_gl_context(route, device);
  const auto ask = [&](unsigned what) -> std::optional<std::string> {
    const char* text =
        gl.failure.empty() ? gl.find<const char*(unsigned)>("glGetString")(what) : nullptr;
    return text ? std::optional<std::string>(text) : std::nullopt;
  };

  std::optional<int> cuda_device;
  std::optional<bool> verified;
  std::optional<warpwatch::Error> error;
#ifdef __CUDACC__
  if (gl.failure.empty() && device >= 0) {
    constexpr int kAllDevices = 1;
    unsigned count = 0;
    int found = 0;
    if (!cudaGLGetDevices(&count, &found, 1, kAllDevices) && count) cuda_device = found;
    cudaGetLastError();
    try {
      verified = buffer_round_trip(gl, cuda_device.value_or(device));
    } catch (const kernels::Failure& failure) {
      error = failure.error;
    }
  }
#endif
  return Facts()
      .text("failure", gl.failure.empty() ? std::nullopt : std::optional(gl.failure))
      .text("vendor", ask(kVendor))
      .text("renderer", ask(kRenderer))
      .flag("direct", gl.direct)
      .number("cudaDevice", cuda_device)
      .flag("verified", verified)
      .error("error", error);
}

}  // namespace native
