#pragma once

// Images as the kernels see them: channels-last, with up to three spatial axes.

#include <optional>

#include "runtime/cpu/float/float_call.h"
#include "runtime/ops/windows/window.h"

namespace onnxplan::cpu {

// Nothing if there are more than three axes. A negative pad wraps round, which the kernels' sums undo.
std::optional<kernels::Window> window_for(const ops::WindowGeometry& geometry);

inline size_t input_pixels(const kernels::Window& window) {
  return window.depth.input * window.height.input * window.width.input;
}
inline size_t output_pixels(const kernels::Window& window) {
  return window.depth.output * window.height.output * window.width.output;
}
inline bool is_flat(const kernels::Window& window) {
  return window.depth.input == 1 && window.depth.output == 1 && window.depth.taps == 1 &&
         window.depth.pad == 0;
}

// Whether it is 3x3, flat and dense.
inline bool fits_winograd(const kernels::Window& window) {
  const auto fits = [](const kernels::WindowAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return is_flat(window) && fits(window.height) && fits(window.width);
}

// Whether a step is the Transpose from channels-first to channels-last.
bool moves_channels_last(const PreparedStep& step);

// How many pixels a row table should hold at a time.
size_t table_pixels(const kernels::Window& window);

// Reads and writes values of either layout. Channels-first ones go through a transposed copy.
class ImageAccess {
 public:
  ImageAccess(const FloatMachine& machine, ops::Layout layout, Scratch& scratch)
      : machine_(machine), is_direct_(layout == ops::Layout::kChannelsLast), scratch_(scratch) {}

  Source read(const PreparedValue* value) const;
  // The value holds what was written only after finish().
  Destination write(const PreparedValue* value) const;
  void finish(Destination written, const PreparedValue* value) const;

 private:
  void transpose(size_t images, Extent extent, const float* in, float* out) const;

  const FloatMachine& machine_;
  bool is_direct_;
  Scratch& scratch_;
};

}  // namespace onnxplan::cpu
