#pragma once

#include "runtime/ops/windows/window.h"

namespace onnxplan::ops {

// The axes of an image, whatever their order. Size is Dim or int64_t, and the rank is at least 2.
template <class Size>
struct ImageAxes {
  Size batch;
  Size channels;
  PerAxis<Size> spatial;

  ImageAxes(const PerAxis<Size>& dims, Layout layout)
      : batch(dims[0]),
        channels(dims[channel_axis(layout, dims.size())]),
        spatial(dims.slice(first_spatial_axis(layout), first_spatial_axis(layout) + dims.size() - 2)) {}

  PerAxis<Size> in_order(Layout layout) const {
    PerAxis<Size> dims{batch};
    dims.append(spatial);
    dims.insert(channel_axis(layout, spatial.size() + 2), channels);
    return dims;
  }
};

// One image of a batch at a time, as doubles, for reference kernels.
class WideImage {
 public:
  WideImage(const Extents& extents, Layout layout, Scratch& scratch);

  int64_t channels() const { return channels_; }
  int64_t pixels() const { return pixels_; }
  std::span<double> values() const { return values_; }

  int64_t offset(int64_t channel, int64_t pixel) const {
    return channel * channel_stride_ + pixel * pixel_stride_;
  }
  double& at(int64_t channel, int64_t pixel) const { return values_[offset(channel, pixel)]; }

  void load(const Tensor& batch, int64_t image) const;
  void store(const MutableTensor& batch, int64_t image) const;

 private:
  int64_t channels_;
  int64_t pixels_;
  int64_t channel_stride_;
  int64_t pixel_stride_;
  std::span<double> values_;
};

}  // namespace onnxplan::ops
