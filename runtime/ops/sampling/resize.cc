#include "runtime/ops/sampling/resize.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

std::span<const Tap> taps_of(const Resize& op, const Resize::Axis& axis, Scratch& scratch) {
  const std::span<Tap> table = scratch.take<Tap>(checked_multiply(axis.output, op.tap_count(axis)));
  op.fill_taps(axis, table);
  return table;
}

// Copies bytes, which keeps every type exact.
void pick_nearest(const Resize& op, Inputs in, const MutableTensor& y, Scratch& scratch) {
  PerAxis<std::span<const Tap>> tables;
  for (const Resize::Axis& axis : op.geometry(in)) tables.push_back(taps_of(op, axis, scratch));
  const Tensor& x = in[Resize::kX];
  const size_t width = size_of(x.element);
  size_t position = 0;
  for_each_index(y.extents, [&](const Index& index) {
    int64_t source = 0;
    for (size_t axis = 0; axis < index.size(); ++axis) {
      const int64_t picked = tables[axis][index[axis]].index;
      if (picked == Resize::kOutside) return y.set(position++, op.extrapolation);
      source = source * x.extents[axis] + picked;
    }
    std::memcpy(y.mutable_address(position++), x.address(source), width);
  });
}

std::span<double> interpolate_axis(const Resize& op, const Resize::Axis& axis, const AxisSplit& split,
                                   std::span<const double> values, Scratch& scratch) {
  const std::span<const Tap> table = taps_of(op, axis, scratch);
  const size_t count = op.tap_count(axis);
  const std::span<double> results = scratch.take<double>(split.outer * axis.output * split.inner);
  for (int64_t line = 0; line < split.outer * axis.output; ++line) {
    const std::span<const Tap> taps = table.subspan(line % axis.output * count, count);
    const std::span<double> sums = results.subspan(line * split.inner, split.inner);
    std::fill(sums.begin(), sums.end(), taps[0].index == Resize::kOutside ? op.extrapolation : 0);
    for (const Tap& tap : taps) {
      if (tap.weight == 0) continue;
      const double* source = &values[(line / axis.output * axis.input + tap.index) * split.inner];
      for (size_t at = 0; at < sums.size(); ++at) sums[at] += tap.weight * source[at];
    }
  }
  return results;
}

}  // namespace

void Resize::attributes(Fields& field) {
  field.choice("mode", mode, {"nearest", "linear", "cubic"});
  field.choice("coordinate_transformation_mode", transform,
               {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  field.choice("nearest_mode", rounding,
               {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "inward"});
  field.choice("keep_aspect_ratio_policy", aspect, {"stretch", "not_larger", "not_smaller"});
  field.integers("axes", axes);
  field.flag("antialias", antialias);
  field.flag("exclude_outside", exclude_outside);
  field.real("cubic_coeff_a", cubic_slope);
  field.real("extrapolation_value", extrapolation);
  layout_attribute(field, layout);
}

void Resize::run(Inputs in, Outputs out, Scratch& scratch) const {
  if (mode == Mode::kNearest) return pick_nearest(*this, in, out[0], scratch);
  const PerAxis<Axis> changes = geometry(in);
  Extents extents = in[kX].extents;
  std::span<double> values = scratch.take<double>(in[kX].size());
  in[kX].read(0, values);
  // Axes that shrink go first, so that no stage is larger than both ends.
  for (const bool growing : {false, true}) {
    for (size_t at = 0; at < changes.size(); ++at) {
      const Axis& axis = changes[at];
      if (!axis.changes() || (axis.output > axis.input) != growing) continue;
      values = interpolate_axis(*this, axis, split_at(extents, at), values, scratch);
      extents[at] = axis.output;
    }
  }
  if (is_integer(out[0].element)) {
    for (double& value : values) value = std::nearbyint(value);
  }
  out[0].write(0, values);
}

}  // namespace onnxplan::ops
