// The Mandelbrot set, row by row: very uneven work, since a point inside the set costs a thousand
// iterations and most outside cost a few. A longer run takes more samples of each pixel.
#include "support/buffer.hpp"
#include "support/items.hpp"

namespace kernels {
namespace {

constexpr int kWidth = 600;
constexpr int kHeight = 480;
constexpr U64 kPixels = kWidth * kHeight;
constexpr float kLeft = -2.2f, kTop = -1.2f, kPixelSize = 0.005f;
constexpr int kMaxIterations = 1000;

// The set's area is about 1.5066. Stopping at 1,000 iterations adds a little.
constexpr double kArea = 1.5066;
constexpr double kAreaTolerance = 0.01;

struct Pixel {
  U64 samples, inside, iterations_outside;
};

PORTABLE_CALL int escape_time(float re, float im) {
  float x = 0, y = 0;
  int iterations = 0;
  // Left alone, nvcc writes out all 1,000 turns. That is 160 KB, too much for the code cache.
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
  for (; iterations < kMaxIterations && x * x + y * y <= 4; ++iterations) {
    const float next_x = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next_x;
  }
  return iterations;
}

// A thread's samples mostly fall in one pixel, so it sums them before touching memory.
struct Sampler {
  static constexpr U64 kItemsInAShortBlock = 128;

  Pixel* pixels;
  U64 samples_per_pixel;
  U64 current = 0;
  Pixel sums = {};

  PORTABLE void item(U64 sample) {
    const U64 pixel = sample / samples_per_pixel;
    if (pixel != current) finish();
    current = pixel;
    Random random(sample);
    const float x = static_cast<float>(pixel % kWidth) + random.uniform();
    const float y = static_cast<float>(pixel / kWidth) + random.uniform();
    const int iterations = escape_time(kLeft + x * kPixelSize, kTop + y * kPixelSize);
    ++sums.samples;
    if (iterations == kMaxIterations) {
      ++sums.inside;
    } else {
      sums.iterations_outside += static_cast<U64>(iterations);
    }
  }

  PORTABLE void finish() {
    if (sums.samples == 0) return;
    atomic_add(&pixels[current].samples, sums.samples);
    atomic_add(&pixels[current].inside, sums.inside);
    atomic_add(&pixels[current].iterations_outside, sums.iterations_outside);
    sums = {};
  }
};

// Pixels that a cancelled run never reached stay transparent.
Picture paint(const std::vector<Pixel>& pixels) {
  Picture picture{kWidth, kHeight, {}};
  for (const Pixel& pixel : pixels) {
    const double outside = static_cast<double>(pixel.samples - pixel.inside);
    const double mean = outside > 0 ? static_cast<double>(pixel.iterations_outside) / outside : 1;
    const double glow = std::min(1.0, std::log(mean) / std::log(120.0));
    const double cover = outside > 0 ? outside / static_cast<double>(pixel.samples) : 0;
    for (const double light : {glow * glow * glow, glow * glow, glow * (1.25 - glow / 4)}) {
      picture.rgba.push_back(static_cast<std::uint8_t>(255 * cover * light));
    }
    picture.rgba.push_back(pixel.samples ? 255 : 0);
  }
  return picture;
}

}  // namespace

void mandelbrot(Job& job) {
  Buffer<Pixel> trial(job, kPixels), pixels(job, kPixels);
  const U64 samples = job.size_for_time(1, [&](U64 count) {
    run_items(job, count * kPixels, Sampler{trial.data(), count});
  });

  job.begin(samples * kPixels, "samples");
  run_items(job, samples * kPixels, Sampler{pixels.data(), samples});

  const std::vector<Pixel>& result = pixels.read();
  job.show(paint(result));
  if (job.cancelled()) return;
  U64 inside = 0;
  bool all_sampled = true;
  for (const Pixel& pixel : result) {
    inside += pixel.inside;
    all_sampled &= pixel.samples == samples;
  }
  const double area =
      static_cast<double>(inside) / static_cast<double>(samples) * kPixelSize * kPixelSize;
  job.report("samples a pixel", static_cast<double>(samples));
  job.report("area", area);
  job.verify(all_sampled && std::abs(area - kArea) < kAreaTolerance,
             "every pixel was sampled, and the set's area is within 0.01 of 1.5066");
}

}  // namespace kernels
