#include "runtime/ops/windows/pool.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/windows/image.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

constexpr std::string_view kNames[] = {"MaxPool", "AveragePool", "LpPool"};

// How many of a window's taps, from `start` on, lie before `limit`.
int64_t taps_before(const WindowAxis& axis, int64_t start, int64_t limit) {
  return start >= limit ? 0 : std::min(axis.kernel, (limit - start - 1) / axis.dilation + 1);
}

struct Footprint {
  std::span<const int64_t> pixels;  // The taps that fall on the image.
  double padded_taps = 1;           // Those that fall on the image or its pads.
};

Footprint footprint(const WindowGeometry& axes, const Index& output, std::span<int64_t> memory) {
  Footprint result;
  Extents box;
  Index corner;
  for (size_t at = 0; at < axes.size(); ++at) {
    const WindowAxis& axis = axes[at];
    const int64_t start = output[at] * axis.stride - axis.pad_before;
    const int64_t skipped = taps_before(axis, start, 0);
    corner.push_back(start + skipped * axis.dilation);
    box.push_back(taps_before(axis, start, axis.input) - skipped);
    result.padded_taps *= static_cast<double>(taps_before(axis, start, axis.input + axis.pad_after));
  }
  size_t count = 0;
  for_each_index(box, [&](const Index& tap) {
    int64_t pixel = 0;
    for (size_t at = 0; at < axes.size(); ++at) {
      pixel = pixel * axes[at].input + corner[at] + tap[at] * axes[at].dilation;
    }
    memory[count++] = pixel;
  });
  result.pixels = memory.first(count);
  return result;
}

// The first of equals, and NaN is the largest. The footprint must not be empty.
int64_t largest_pixel(const WideImage& x, int64_t channel, const Footprint& window) {
  return *std::max_element(window.pixels.begin(), window.pixels.end(), [&](int64_t a, int64_t b) {
    return !std::isnan(x.at(channel, a)) && !(x.at(channel, a) >= x.at(channel, b));
  });
}

double summarize(const Pool& op, const WideImage& x, int64_t channel, const Footprint& window) {
  if (window.pixels.empty()) return op.kind == Pool::Kind::kMax ? -HUGE_VAL : 0;
  if (op.kind == Pool::Kind::kMax) return x.at(channel, largest_pixel(x, channel, window));
  double sum = 0;
  if (op.kind == Pool::Kind::kLp) {
    const auto p = static_cast<double>(op.p);
    for (const int64_t pixel : window.pixels) sum += std::pow(std::abs(x.at(channel, pixel)), p);
    return std::pow(sum, 1 / p);
  }
  for (const int64_t pixel : window.pixels) sum += x.at(channel, pixel);
  return sum / (op.count_include_pad ? window.padded_taps : static_cast<double>(window.pixels.size()));
}

int64_t column_major(int64_t pixel, const Extents& extents) {
  const Index index = index_at(pixel, extents);
  int64_t position = 0;
  for (size_t axis = extents.size(); axis-- > 0;) position = position * extents[axis] + index[axis];
  return position;
}

}  // namespace

void Pool::attributes(Fields& field) {
  field.choice("kind", kind, std::span(kNames));
  field.integers("kernel_shape", kernel);
  window.attributes(field);
  field.flag("ceil_mode", ceil_mode);
  field.flag("count_include_pad", count_include_pad);
  field.flag("storage_order", column_major_indices);
  field.integer("p", p);
  layout_attribute(field, layout);
}

std::string_view Pool::label() const { return kNames[static_cast<size_t>(kind)]; }

void Pool::infer(Operands in, Results out) const {
  if (out.size() > 1) out[1].element = ElementType::kI64;
  require(out.size() == 1 || kind == Kind::kMax, "only max pooling gives indices");
  if (kind == Kind::kMax && is_byte(in[0].element())) {
    keep_quantization(in[0], out[0]);
  } else {
    require_float(in[0], "the input");
  }
  require(p >= 1, "p is {}, expected 1 or more", p);
  require(!kernel.empty(), "kernel_shape is missing");
  check_window_list("kernel_shape", kernel, kernel.size(), 1);
  window.check(kernel.size());
  require_rank(in[0], kernel.size() + 2, "the input");

  ImageAxes image(in[0].dims(), layout);
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const Dim input = image.spatial[axis];
    image.spatial[axis] = window.positions(axis, input, kernel[axis], ceil_mode);
    require(image.spatial[axis] != 0 || element_count(in[0].dims()) == 0,
            "a window of {} does not fit an input of {}", window.reach(axis, kernel[axis]), input);
  }
  for (TensorType& result : out) result.shape = image.in_order(layout);
}

WindowGeometry Pool::geometry(const Extents& x) const {
  return window.geometry(ImageAxes(x, layout).spatial, Extents::from(kernel), ceil_mode);
}

void Pool::run(Inputs in, Outputs out, Scratch& scratch) const {
  const WindowGeometry axes = geometry(in[0].extents);
  const Extents input = ImageAxes(in[0].extents, layout).spatial;
  const WideImage x(in[0].extents, layout, scratch);
  const WideImage y(out[0].extents, layout, scratch);
  const std::span<int64_t> memory = scratch.take<int64_t>(x.pixels());

  for (int64_t image = 0; image < out[0].extents[0]; ++image) {
    const auto index_of_largest = [&](int64_t channel, const Footprint& taps) -> int64_t {
      if (taps.pixels.empty()) return -1;
      const int64_t pixel = largest_pixel(x, channel, taps);
      const int64_t plane = image * x.channels() + channel;
      return plane * x.pixels() + (column_major_indices ? column_major(pixel, input) : pixel);
    };
    x.load(in[0], image);
    int64_t pixel = 0;
    for_each_index(ImageAxes(out[0].extents, layout).spatial, [&](const Index& output) {
      const Footprint taps = footprint(axes, output, memory);
      for (int64_t channel = 0; channel < y.channels(); ++channel) {
        y.at(channel, pixel) = summarize(*this, x, channel, taps);
        if (out.size() == 1) continue;
        out[1].set(image * y.values().size() + y.offset(channel, pixel), index_of_largest(channel, taps));
      }
      ++pixel;
    });
    y.store(out[0], image);
  }
}

AxisMap Pool::map_axes(Operands in) const {
  AxisMap map = image_axes(in[0].rank(), layout, geometry(in[0].type().extents()));
  map.axes[channel_axis(layout, in[0].rank())] = {};
  return map;
}

}  // namespace onnxplan::ops
