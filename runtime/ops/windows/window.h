#pragma once

#include <vector>

#include "runtime/ops/op.h"

namespace onnxplan::ops {

// An image is [batch, channels, spatial...] or [batch, spatial..., channels].
enum class Layout : uint8_t { kChannelsFirst, kChannelsLast };

inline size_t channel_axis(Layout layout, size_t rank) {
  return layout == Layout::kChannelsFirst ? 1 : rank - 1;
}
inline size_t first_spatial_axis(Layout layout) { return layout == Layout::kChannelsFirst ? 2 : 1; }
void layout_attribute(Fields& field, Layout& layout);

// How a kernel slides over the spatial axes. An empty list means the default on every axis.
struct Window {
  enum class AutoPad : uint8_t { kNotSet, kSameUpper, kSameLower, kValid };

  std::vector<int64_t> strides;
  std::vector<int64_t> dilations;
  std::vector<int64_t> pads;  // All the beginnings, then all the ends.
  AutoPad auto_pad = AutoPad::kNotSet;

  void attributes(Fields& field);
};

// One spatial axis with everything resolved. Output o and tap k meet input o * stride + k * dilation -
// pad_before. In a transposed convolution input and output swap roles in that sum, and pads may be negative.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_before = 0;
  int64_t pad_after = 0;
};

using WindowGeometry = PerAxis<WindowAxis>;

}  // namespace onnxplan::ops
