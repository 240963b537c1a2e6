#pragma once

#include <array>
#include <span>

#include "runtime/ops/windows/image.h"

namespace onnxplan::ops {

// One element's share in an interpolated value.
struct Tap {
  int64_t index = 0;
  double weight = 0;
};

// The weights of an element at some distance from the point. `a` is the cubic's slope at 1.
double linear_weight(double distance);
double cubic_weight(double distance, double a);

// The pixels that make up an image's value at one point, found one axis at a time.
class Stencil {
 public:
  static constexpr size_t kMaxAxes = 3;
  static constexpr size_t kMaxTapsPerAxis = 4;
  static constexpr size_t kMaxTaps = kMaxTapsPerAxis * kMaxTapsPerAxis * kMaxTapsPerAxis;

  // Takes the axes in order, from the outermost. Taps outside [0, length) count as zeros.
  void add_axis(int64_t length, std::span<const Tap> taps);
  // Interpolates linearly.
  void add_axis(int64_t length, double coordinate);

  std::span<const Tap> taps() const { return {taps_.data(), count_}; }

  double read(const WideImage& image, int64_t channel) const {
    double sum = 0;
    for (const Tap& tap : taps()) sum += tap.weight * image.at(channel, tap.index);
    return sum;
  }

  void reset() {
    count_ = 1;
    taps_[0] = {0, 1};
  }

 private:
  std::array<Tap, kMaxTaps> taps_{Tap{0, 1}};
  size_t count_ = 1;
};

// For shape rules: fails unless `image` is a float image whose spatial axes a Stencil can take.
void require_sampled_image(const Operand& image);

}  // namespace onnxplan::ops
