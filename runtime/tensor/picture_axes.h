#pragma once

#include "runtime/tensor/tensor_type.h"

namespace onnxplan {

// Where a tensor has its picture.
struct PictureAxes {
  size_t channels = 0;
  size_t height = 0;  // The width follows.

  bool is_planar() const { return channels < height; }
};

// For NCHW or NHWC, or either without the N, with 1 or 3 channels. Where both fit, `channels_last` decides.
inline std::optional<PictureAxes> find_picture_axes(const TensorType& type, bool channels_last = false) {
  if (!type.has_rank(3) && !type.has_rank(4)) return std::nullopt;
  const size_t first = type.rank() - 3;
  const PictureAxes planar{first, first + 1};
  const PictureAxes interleaved{first + 2, first};
  for (const PictureAxes axes :
       {channels_last ? interleaved : planar, channels_last ? planar : interleaved}) {
    const Dim channels = type.dims()[axes.channels];
    if (channels == 1 || channels == 3) return axes;
  }
  return std::nullopt;
}

}  // namespace onnxplan
