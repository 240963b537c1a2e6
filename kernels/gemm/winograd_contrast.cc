#include "kernels/gemm/winograd_contrast.h"

namespace onnxplan::kernels::ONNXPLAN_ISA {
namespace {

// Beside a pixel this many times larger, an output still has about four good digits.
constexpr float kMostContrast = 128;
// Past this, the transforms could overflow where the direct sum does not.
constexpr float kLargestInput = 1e30F;

Vector add(Vector a, Vector b) { return a + b; }

// The least of the four vectors' sums of lanes.
float least_sum(const Vector (&parts)[4]) {
  const auto fold = [](Vector a, Vector b) { return zip_low(a, b) + zip_high(a, b); };
  // Every fourth lane belongs to the same vector.
  Vector sums = fold(fold(parts[0], parts[1]), fold(parts[2], parts[3]));
  ONNXPLAN_UNROLL
  for (size_t width = kLanes; width > 4; width /= 2) sums = fold(sums, sums);
  sums = at_most(zip_low(sums, sums), zip_high(sums, sums));
  return at_most(zip_low(sums, sums), zip_high(sums, sums))[0];
}

// Every window holds one of the four pixels in the tile's middle. Returns the least sum of squares among
// them.
float faintest_middle(const Winograd& job, const float* const (*pixels)[kSide], Extent outputs) {
  const auto first = [](size_t windows) { return smaller(windows, 2); };
  const auto second = [&](size_t windows) { return windows == 4 ? 3 : first(windows); };
  const bool is_line = job.height.taps == 1;
  const float* const* upper = pixels[is_line ? 0 : first(outputs.rows)];
  const float* const* lower = pixels[is_line ? 0 : second(outputs.rows)];
  const float* const middle[] = {upper[first(outputs.columns)], upper[second(outputs.columns)],
                                 lower[first(outputs.columns)], lower[second(outputs.columns)]};
  Vector squares[4] = {};
  for_each_vector(job.inputs, [&](size_t channel, auto lanes) ONNXPLAN_INLINE {
    ONNXPLAN_UNROLL
    for (size_t index = 0; index < 4; ++index) {
      const Vector x = load(middle[index] + channel, lanes);
      squares[index] = mul_add(x, x, squares[index]);
    }
  });
  return least_sum(squares);
}

float largest_magnitude(const float* pixel, size_t channels) {
  Vector largest{};
  for_each_vector(channels, [&](size_t channel, auto lanes) ONNXPLAN_INLINE {
    largest = at_least(largest, abs(load(pixel + channel, lanes)));
  });
  return across_lanes(largest, [](Vector a, Vector b) { return at_least(a, b); })[0];
}

// The test itself, pixel by pixel, for inputs that are not NaN.
[[gnu::noinline]] bool every_window_is_bright(const Winograd& job, const float* const (*pixels)[kSide],
                                              Extent outputs) {
  float magnitudes[kSide][kSide];
  float peak = 0;
  for (size_t y = 0; y < Winograd::points(job.height.taps); ++y) {
    for (size_t x = 0; x < kSide; ++x) {
      magnitudes[y][x] = pixels[y][x] == job.zeros ? 0 : largest_magnitude(pixels[y][x], job.inputs);
      if (magnitudes[y][x] > peak) peak = magnitudes[y][x];
    }
  }
  const auto is_bright = [&](size_t top, size_t left) {
    for (size_t y = top; y < top + job.height.taps; ++y) {
      for (size_t x = left; x < left + job.width.taps; ++x) {
        if (magnitudes[y][x] * kMostContrast >= peak) return true;
      }
    }
    return false;
  };
  for (size_t top = 0; top < outputs.rows; ++top) {
    for (size_t left = 0; left < outputs.columns; ++left) {
      if (!is_bright(top, left)) return false;
    }
  }
  return peak <= kLargestInput;
}

}  // namespace

// Nearly every tile of a real network passes the first test, which reads only four pixels.
bool has_low_contrast(const Winograd& job, const float* const (*pixels)[kSide], Extent outputs,
                      Vector squares) {
  const float total = across_lanes(squares, add)[0];
  if (total < kMostContrast * kMostContrast * faintest_middle(job, pixels, outputs)) return true;
  return !__builtin_isnan(total) && every_window_is_bright(job, pixels, outputs);
}

}  // namespace onnxplan::kernels::ONNXPLAN_ISA
