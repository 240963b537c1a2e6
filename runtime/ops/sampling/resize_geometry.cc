// Resize's sizes and coordinates. They are worked out in float, as the exporters' frameworks do, since the
// rounding decides which element is the nearest.

#include <algorithm>
#include <cmath>

#include "runtime/ops/movement/lists.h"
#include "runtime/ops/sampling/resize.h"

namespace onnxplan::ops {
namespace {

using Axis = Resize::Axis;

// Where each entry of the scales or sizes applies in x.
PerAxis<size_t> target_axes(const Resize& op, size_t rank, size_t entries) {
  const size_t expected = op.axes.empty() ? rank : op.axes.size();
  require(entries == expected, "there are {} scales or sizes for {} axes", entries, expected);
  const Tensor list{ElementType::kI64, {std::ssize(op.axes)}, op.axes.data()};
  PerAxis<size_t> targets = listed_axes(op.axes.empty() ? nullptr : &list, entries, rank);
  for (size_t& axis : targets) {
    if (op.layout == Layout::kChannelsLast && axis != 0) axis = axis == 1 ? rank - 1 : axis - 1;
  }
  return targets;
}

int64_t whole_size(float size) {
  if (!(size < 0x1p62F)) fail_size_overflow();
  return static_cast<int64_t>(size);
}

Dim scaled_size(Dim input, float scale) {
  require(scale > 0, "a scale is {}, expected more than 0", scale);
  if (scale == std::floor(scale)) return input * whole_size(scale);
  if (input.is_number()) return whole_size(static_cast<float>(input.number()) * scale);
  return Dim::opaque("scaled", input, __builtin_bit_cast(int32_t, scale));
}

float ratio(int64_t output, int64_t input) {
  return input == output ? 1 : static_cast<float>(output) / static_cast<float>(input);
}

void take_sizes(const Resize& op, const Tensor& sizes, const PerAxis<size_t>& targets, PerAxis<Axis>& axes) {
  const bool fits_inside = op.aspect == Resize::Aspect::kNotLarger;
  float common = fits_inside ? INFINITY : 0;
  for (size_t at = 0; at < targets.size(); ++at) {
    Axis& axis = axes[targets[at]];
    axis.output = sizes.get<int64_t>(at);
    axis.scale = ratio(axis.output, axis.input);
    common = fits_inside ? std::min(common, axis.scale) : std::max(common, axis.scale);
  }
  if (op.aspect == Resize::Aspect::kStretch) return;
  for (const size_t target : targets) {
    axes[target].scale = common;
    axes[target].output = whole_size(std::round(common * static_cast<float>(axes[target].input)));
  }
}

PerAxis<Axis> unchanged(const Extents& x) {
  PerAxis<Axis> axes;
  for (const int64_t length : x) axes.push_back({.input = length, .output = length});
  return axes;
}

float source_coordinate(Resize::Transform transform, const Axis& axis, float at) {
  const auto input = static_cast<float>(axis.input);
  const auto output = static_cast<float>(axis.output);
  const float centred = (at + 0.5F) / axis.scale - 0.5F;
  using enum Resize::Transform;
  switch (transform) {
    case kHalfPixel: return centred;
    case kHalfPixelSymmetric: {
      const float offset = input / 2 * (1 - output / (axis.scale * input));
      return static_cast<float>(offset + (at + 0.5) / axis.scale - 0.5);
    }
    case kPytorchHalfPixel: return axis.output > 1 ? centred : 0;
    case kAlignCorners: return axis.output > 1 ? at * (input - 1) / (output - 1) : 0;
    case kAsymmetric: return at / axis.scale;
    case kHalfPixelForNearest: return (at + 0.5F) / axis.scale;
    case kCrop: break;
  }
  if (axis.output == 1) return (axis.region_start + axis.region_end) / 2 * (input - 1);
  return axis.region_start * (input - 1) +
         at * (axis.region_end - axis.region_start) * (input - 1) / (output - 1);
}

double nearest(Resize::Rounding rounding, double coordinate, float scale) {
  using enum Resize::Rounding;
  constexpr double kHalf = 0.5 + 1e-6;  // A tie stays a tie though its scale was rounded.
  if (rounding == kHalfDown) return std::ceil(coordinate - kHalf);
  if (rounding == kHalfUp) return std::floor(coordinate + kHalf);
  return rounding == kCeil || (rounding == kInward && scale < 1) ? std::ceil(coordinate)
                                                                 : std::floor(coordinate);
}

// Antialiasing widens the filter by as much as the image shrinks.
double filter_scale(const Resize& op, const Axis& axis) {
  return op.antialias ? std::min(axis.scale, 1.0F) : 1;
}

void weigh_neighbours(const Resize& op, const Axis& axis, double coordinate, std::span<Tap> taps) {
  int64_t index = static_cast<int64_t>(std::floor(coordinate)) - std::ssize(taps) / 2;
  double sum = 0;
  for (Tap& tap : taps) {
    const double distance = (static_cast<double>(++index) - coordinate) * filter_scale(op, axis);
    tap.index = std::clamp<int64_t>(index, 0, axis.input - 1);
    tap.weight =
        op.mode == Resize::Mode::kLinear ? linear_weight(distance) : cubic_weight(distance, op.cubic_slope);
    if (op.exclude_outside && tap.index != index) tap.weight = 0;
    sum += tap.weight;
  }
  for (Tap& tap : taps) tap.weight /= sum;
}

bool is_given(const Operand& list, std::string_view what) {
  return list.present() && list_length(list, what) != 0;
}

}  // namespace

void Resize::infer(Operands in, Results out) const {
  if (mode == Mode::kNearest) keep_quantization(in[kX], out[0]);
  require(mode == Mode::kNearest || in[kX].element() != ElementType::kBool, "bool cannot be interpolated");
  require_min_rank(in[kX], layout == Layout::kChannelsLast ? 2 : 1, "the input");
  Shape shape = in[kX].dims();
  out[0].shape = unknown_sizes(shape.size());
  const bool has_scales = in[kScales].present() && in[kScales].size() != 0;
  require(has_scales != is_given(in[kSizes], "sizes"), "expected either scales or sizes");
  const PerAxis<size_t> targets = target_axes(*this, shape.size(), in[has_scales ? kScales : kSizes].size());

  if (has_scales) {
    require_float(in[kScales], "scales");
    const std::optional<Tensor> scales = in[kScales].known();
    for (size_t at = 0; at < targets.size(); ++at) {
      shape[targets[at]] = scales ? scaled_size(shape[targets[at]], scales->get<float>(at)) : Dim::unknown();
    }
  } else {
    const Shape sizes = listed_shape(in[kSizes], "sizes");
    for (size_t at = 0; at < targets.size(); ++at) {
      require(shape[targets[at]] != 0 || !differ(sizes[at], 0), "an empty axis cannot grow to {}", sizes[at]);
      shape[targets[at]] = sizes[at];
    }
    if (aspect != Aspect::kStretch) {
      PerAxis<Axis> fitted = unchanged(in[kX].type().extents());
      take_sizes(*this, in[kSizes].tensor(), targets, fitted);
      for (const size_t target : targets) shape[target] = fitted[target].output;
    }
  }
  out[0].shape = shape;

  if (transform != Transform::kCrop || !in[kRegion].present() || in[kRegion].size() == 0) return;
  require_float(in[kRegion], "roi");
  require(in[kRegion].size() == 2 * targets.size(), "roi has {} entries, expected {}", in[kRegion].size(),
          2 * targets.size());
}

PerAxis<Axis> Resize::geometry(Inputs in) const {
  const auto given = [&](Input input) { return in.optional(input) != nullptr && in[input].size() != 0; };
  PerAxis<Axis> result = unchanged(in[kX].extents);
  const PerAxis<size_t> targets =
      target_axes(*this, result.size(), in[given(kScales) ? kScales : kSizes].size());
  if (given(kSizes)) take_sizes(*this, in[kSizes], targets, result);
  for (size_t at = 0; at < targets.size(); ++at) {
    Axis& axis = result[targets[at]];
    if (given(kScales)) {
      axis.scale = in[kScales].get<float>(at);
      axis.output = scaled_size(axis.input, axis.scale).number();
    }
    if (transform == Transform::kCrop && given(kRegion)) {
      axis.region_start = in[kRegion].get<float>(at);
      axis.region_end = in[kRegion].get<float>(targets.size() + at);
    }
  }
  return result;
}

size_t Resize::tap_count(const Axis& axis) const {
  if (mode == Mode::kNearest || !axis.changes()) return 1;
  return 2 * static_cast<size_t>(std::ceil((mode == Mode::kLinear ? 1 : 2) / filter_scale(*this, axis)));
}

void Resize::fill_taps(const Axis& axis, std::span<Tap> table) const {
  const size_t count = tap_count(axis);
  for (int64_t at = 0; at < axis.output; ++at) {
    const std::span<Tap> taps = table.subspan(at * count, count);
    const double coordinate = source_coordinate(transform, axis, static_cast<float>(at));
    if (!axis.changes()) {
      taps[0] = {at, 1};
    } else if (transform == Transform::kCrop &&
               !(coordinate >= 0 && coordinate <= static_cast<double>(axis.input - 1))) {
      std::fill(taps.begin(), taps.end(), Tap{kOutside, 0});
    } else if (mode == Mode::kNearest) {
      const auto index = static_cast<int64_t>(nearest(rounding, coordinate, axis.scale));
      taps[0] = {std::clamp<int64_t>(index, 0, axis.input - 1), 1};
    } else {
      weigh_neighbours(*this, axis, coordinate, taps);
    }
  }
}

}  // namespace onnxplan::ops
