#include "runtime/ops/windows/image.h"

namespace onnxplan::ops {

WideImage::WideImage(const Extents& extents, Layout layout, Scratch& scratch) {
  const ImageAxes axes(extents, layout);
  channels_ = axes.channels;
  pixels_ = element_count(axes.spatial);
  channel_stride_ = layout == Layout::kChannelsFirst ? pixels_ : 1;
  pixel_stride_ = layout == Layout::kChannelsFirst ? 1 : channels_;
  values_ = scratch.take<double>(checked_multiply(channels_, pixels_));
}

void WideImage::load(const Tensor& batch, int64_t image) const {
  if (!values_.empty()) batch.read(image * values_.size(), values_);
}

void WideImage::store(const MutableTensor& batch, int64_t image) const {
  batch.write(image * values_.size(), values_);
}

}  // namespace onnxplan::ops
