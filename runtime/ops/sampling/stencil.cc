#include "runtime/ops/sampling/stencil.h"

#include <algorithm>
#include <cmath>

namespace onnxplan::ops {

double linear_weight(double distance) { return std::max(0.0, 1 - std::abs(distance)); }

double cubic_weight(double distance, double a) {
  const double d = std::abs(distance);
  if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
  return d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

void Stencil::add_axis(int64_t length, std::span<const Tap> taps) {
  std::array<Tap, kMaxTapsPerAxis> inside;
  size_t count = 0;
  for (const Tap& tap : taps) {
    if (tap.index >= 0 && tap.index < length) inside[count++] = tap;
  }
  // From the back, so that no entry is overwritten before it has been spread.
  for (size_t old = count_; old-- > 0;) {
    const Tap outer = taps_[old];
    for (size_t at = 0; at < count; ++at) {
      taps_[old * count + at] = {outer.index * length + inside[at].index, outer.weight * inside[at].weight};
    }
  }
  count_ *= count;
}

void Stencil::add_axis(int64_t length, double coordinate) {
  if (!(coordinate > -1 && coordinate < static_cast<double>(length)))
    return add_axis(length, std::span<Tap>());
  const double below = std::floor(coordinate);
  const auto index = static_cast<int64_t>(below);
  add_axis(length, std::array{Tap{index, 1 - (coordinate - below)}, Tap{index + 1, coordinate - below}});
}

void require_sampled_image(const Operand& image) {
  require_float(image, "the input");
  require_min_rank(image, 3, "the input");
  if (image.rank() > 2 + Stencil::kMaxAxes) {
    unsupported("the input is {}, but at most {} spatial axes are supported", image.type(),
                Stencil::kMaxAxes);
  }
}

}  // namespace onnxplan::ops
