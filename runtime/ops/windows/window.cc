#include "runtime/ops/windows/window.h"

#include <algorithm>
#include <utility>

namespace onnxplan::ops {

void layout_attribute(Fields& field, Layout& layout) {
  field.choice("layout", layout, {"channels_first", "channels_last"});
}

void check_window_list(std::string_view name, const std::vector<int64_t>& values, size_t count,
                       int64_t lowest) {
  require(values.empty() || values.size() == count, "{} has {} entries, expected {}", name, values.size(),
          count);
  for (const int64_t value : values) {
    require(value >= lowest && value <= INT32_MAX, "{} holds {}, expected {} to {}", name, value, lowest,
            INT32_MAX);
  }
}

void Window::attributes(Fields& field) {
  field.integers("strides", strides);
  field.integers("dilations", dilations);
  field.integers("pads", pads);
  field.choice("auto_pad", auto_pad, {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
}

void Window::check(size_t axes) const {
  check_window_list("strides", strides, axes, 1);
  check_window_list("dilations", dilations, axes, 1);
  check_window_list("pads", pads, 2 * axes, 0);
}

int64_t Window::pad_before(size_t axis) const {
  return pads.empty() || auto_pad != AutoPad::kNotSet ? 0 : pads[axis];
}

int64_t Window::pad_after(size_t axis) const { return pad_before(pads.size() / 2 + axis); }

Dim Window::reach(size_t axis, Dim kernel) const {
  require(!below(kernel, 1), "the kernel's size is {}, expected 1 or more", kernel);
  return (kernel - 1) * dilation(axis) + 1;
}

// Every case has the form (input + constant) / stride, so that branches which shrink an image alike, with
// different kernels, get the same symbol.
Dim Window::positions(size_t axis, Dim input, Dim kernel, bool ceil_mode) const {
  const int64_t step = stride(axis);
  const Dim span = reach(axis, kernel);
  if (pads_to_same()) return ceil_divide(input, step);

  const Dim padded = input + pad_before(axis) + pad_after(axis);
  Dim count = ceil_divide(padded - span + (ceil_mode ? step : 1), step);
  // A last window that would start in the padding does not count.
  if (ceil_mode && below(span, step + pad_after(axis))) {
    count = min(count, ceil_divide(input + pad_before(axis), step));
  }
  require(!below(count, 0), "a window of {} does not fit a padded input of {}", span, padded);
  return count;
}

WindowGeometry Window::geometry(const Extents& input, const Extents& kernel, bool ceil_mode) const {
  WindowGeometry axes;
  for (size_t at = 0; at < input.size(); ++at) {
    WindowAxis axis{.input = input[at],
                    .output = positions(at, input[at], kernel[at], ceil_mode).number(),
                    .kernel = kernel[at],
                    .stride = stride(at),
                    .dilation = dilation(at),
                    .pad_before = pad_before(at),
                    .pad_after = pad_after(at)};
    if (pads_to_same()) {
      const Dim needed = Dim(axis.output - 1) * axis.stride + reach(at, axis.kernel);
      const int64_t total = std::max<int64_t>(needed.number() - axis.input, 0);
      axis.pad_before = auto_pad == AutoPad::kSameUpper ? total / 2 : total - total / 2;
      axis.pad_after = total - axis.pad_before;
    }
    axes.push_back(axis);
  }
  return axes;
}

bool move_channels_last(Layout& layout, const Permutation& perm) {
  Permutation to_first{0, std::ssize(perm) - 1};
  for (int64_t axis = 1; axis + 1 < std::ssize(perm); ++axis) to_first.push_back(axis);
  return perm.size() >= 3 && perm == to_first &&
         std::exchange(layout, Layout::kChannelsLast) != Layout::kChannelsLast;
}

AxisMap image_axes(size_t rank, Layout layout, const WindowGeometry& windows) {
  AxisMap map{PerAxis<AxisMap::Axis>(rank, {AxisMap::Use::kWhole})};
  map.axes[0] = {};
  size_t axis = first_spatial_axis(layout);
  for (const WindowAxis& window : windows) {
    map.axes[axis++] = {
        .stride = window.stride, .span = (window.kernel - 1) * window.dilation + 1, .pad = window.pad_before};
  }
  return map;
}

}  // namespace onnxplan::ops
