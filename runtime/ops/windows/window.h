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
// For permute(): true only for the change that lets a channels-first operator read a channels-last image.
bool move_channels_last(Layout& layout, const Permutation& perm);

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

// Images are treated apart, and each other axis as a whole, but for those along which `windows` slide.
AxisMap image_axes(size_t rank, Layout layout = {}, const WindowGeometry& windows = {});

// How a kernel slides over the spatial axes. An empty list means the default on every axis.
struct Window {
  enum class AutoPad : uint8_t { kNotSet, kSameUpper, kSameLower, kValid };

  std::vector<int64_t> strides;
  std::vector<int64_t> dilations;
  std::vector<int64_t> pads;  // All the beginnings, then all the ends.
  AutoPad auto_pad = AutoPad::kNotSet;

  void attributes(Fields& field);

  // Fails unless each list fits that many spatial axes and holds sensible numbers. The rest rely on it.
  void check(size_t axes) const;
  int64_t stride(size_t axis) const { return strides.empty() ? 1 : strides[axis]; }
  int64_t dilation(size_t axis) const { return dilations.empty() ? 1 : dilations[axis]; }
  // The listed pads, which auto_pad overrides.
  int64_t pad_before(size_t axis) const;
  int64_t pad_after(size_t axis) const;
  bool pads_to_same() const { return auto_pad == AutoPad::kSameUpper || auto_pad == AutoPad::kSameLower; }

  // How much of the input a kernel reaches over.
  Dim reach(size_t axis, Dim kernel) const;
  // How many places the kernel takes along one axis.
  Dim positions(size_t axis, Dim input, Dim kernel, bool ceil_mode = false) const;
  WindowGeometry geometry(const Extents& input, const Extents& kernel, bool ceil_mode = false) const;
};

// Fails unless `values` is empty, or has `count` entries from `lowest` up that are far from overflowing.
void check_window_list(std::string_view name, const std::vector<int64_t>& values, size_t count,
                       int64_t lowest);

}  // namespace onnxplan::ops
