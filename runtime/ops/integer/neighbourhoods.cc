#include "runtime/ops/integer/neighbourhoods.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/integer/byte_operands.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

int32_t average(const IntegerOutput& output, double sum, float x_scale, double count) {
  const auto divisor = static_cast<float>(std::max(count, 1.0));
  return output.requantize(whole(sum), output.multiplier(x_scale / divisor));
}

// Returns the values with one axis resized. Weights are whole multiples of 1 / kWhole, which keeps it exact.
MutableTensor blend_axis(const Resize& form, const Resize::Axis& axis, size_t along, const Tensor& x,
                         Scratch& scratch) {
  const std::span<Tap> taps = scratch.take<Tap>(checked_multiply(axis.output, 2));
  form.fill_taps(axis, taps);
  Extents extents = x.extents;
  extents[along] = axis.output;
  const MutableTensor y = take_doubles(extents, scratch);
  const auto [outer, length, inner] = split_at(x.extents, along);
  const std::span<const double> values = x.view<double>();
  double* result = y.mutable_view<double>().data();
  for (int64_t line = 0; line < outer * axis.output; ++line) {
    const Tap* pair = &taps[line % axis.output * 2];
    const double share = IntegerResize::second_weight(pair[1]) / double{IntegerResize::kWhole};
    const double* first = &values[(line / axis.output * length + pair[0].index) * inner];
    const double* second = &values[(line / axis.output * length + pair[1].index) * inner];
    for (int64_t at = 0; at < inner; ++at) *result++ = first[at] * (1 - share) + second[at] * share;
  }
  return y;
}

}  // namespace

void IntegerAveragePool::attributes(Fields& field) {
  form.attributes(field);
  output.attributes(field);
}

void IntegerAveragePool::infer(Operands in, Results out) const {
  out[0] = byte_type(output);
  require(form.kind == Pool::Kind::kAverage, "the kind is {}, expected an average", form.label());
  require_bytes(in[0], "the input");
  const TensorType type = as_doubles(in[0]);
  const Operand x(type);
  form.infer(Operands({&x, 1}), out);
}

int64_t IntegerAveragePool::divisor(const WindowAxis& axis, int64_t position) const {
  const int64_t start = position * axis.stride - axis.pad_before;
  const auto taps_before = [&](int64_t limit) {
    return start >= limit ? 0 : std::min(axis.kernel, (limit - start - 1) / axis.dilation + 1);
  };
  return form.count_include_pad ? taps_before(axis.input + axis.pad_after)
                                : taps_before(axis.input) - taps_before(0);
}

void IntegerAveragePool::run(Inputs in, Outputs out, Scratch& scratch) const {
  const std::optional<Tensor> steps = centered(in[0], scratch);
  const MutableTensor means = take_doubles(out[0].extents, scratch);
  form.run(Inputs({&steps, 1}), {&means, 1}, scratch);

  const WindowGeometry axes = form.geometry(in[0].extents);
  const std::span<const double> values = means.view<double>();
  size_t position = 0;
  for_each_index(out[0].extents, [&](const Index& index) {
    double count = 1;
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      count *= static_cast<double>(divisor(axes[axis], index[first_spatial_axis(form.layout) + axis]));
    }
    const double sum = std::rint(values[position] * count);
    store_byte(out[0], position++, average(output, sum, in[0].quantization->scale(), count));
  });
}

void IntegerMean::attributes(Fields& field) {
  form.attributes(field);
  output.attributes(field);
}

void IntegerMean::infer(Operands in, Results out) const {
  out[0] = byte_type(output);
  require(form.kind == Reduce::Kind::kMean, "the kind is {}, expected a mean", form.label());
  require_bytes(in[0], "the input");
  form.infer(in, out);
}

void IntegerMean::run(Inputs in, Outputs out, Scratch& scratch) const {
  std::optional<Tensor> inputs[2] = {centered(in[0], scratch)};
  if (const Tensor* axes = in.optional(1)) inputs[1] = *axes;
  const MutableTensor sums = take_doubles(out[0].extents, scratch);
  Reduce{Reduce::Kind::kSum, form.keep_dims, form.when_no_axes}.run(Inputs(inputs), {&sums, 1}, scratch);
  const size_t count = in[0].size() / sums.size();
  size_t index = 0;
  for (const double sum : sums.view<double>()) {
    store_byte(out[0], index++,
               average(output, sum, in[0].quantization->scale(), static_cast<double>(count)));
  }
}

void IntegerResize::attributes(Fields& field) {
  form.attributes(field);
  output.attributes(field);
}

void IntegerResize::infer(Operands in, Results out) const {
  out[0] = byte_type(output);
  require(form.mode == Resize::Mode::kLinear && !form.antialias && form.transform != Resize::Transform::kCrop,
          "only linear resizing with no antialiasing or cropping has an integer form");
  require_bytes(in[Resize::kX], "the input");
  form.infer(in, out);
}

int32_t IntegerResize::second_weight(const Tap& second) {
  return second.weight > 0 ? static_cast<int32_t>(std::rint(std::min(second.weight, 1.0) * kWhole)) : 0;
}

void IntegerResize::run(Inputs in, Outputs out, Scratch& scratch) const {
  const PerAxis<Resize::Axis> axes = form.geometry(in);
  MutableTensor values = centered(in[Resize::kX], scratch);
  // Axes that shrink go first, so that no stage is larger than both ends.
  for (const bool growing : {false, true}) {
    for (size_t along = 0; along < axes.size(); ++along) {
      const Resize::Axis& axis = axes[along];
      if (axis.changes() && (axis.output > axis.input) == growing) {
        values = blend_axis(form, axis, along, values, scratch);
      }
    }
  }
  const float multiplier = output.multiplier(in[Resize::kX].quantization->scale());
  size_t index = 0;
  for (const double steps : values.view<double>()) {
    store_byte(out[0], index++, output.round(static_cast<float>(steps) * multiplier));
  }
}

void IntegerSoftmax::attributes(Fields& field) {
  field.integer("axis", axis);
  field.flag("through_last_axis", through_last_axis);
  output.attributes(field);
}

void IntegerSoftmax::infer(Operands in, Results out) const {
  out[0] = byte_type(output);
  require_bytes(in[0], "the input");
  require_element(in[1], ElementType::kI32, "the table");
  out[0].shape = in[0].type().shape;
  require(in[1].size() == 256, "the table has {} entries, expected 256", in[1].size());
  normalize_axis(axis, in[0].rank());
}

void IntegerSoftmax::run(Inputs in, Outputs out, Scratch& scratch) const {
  AxisSplit split = split_at(in[0].extents, normalize_axis(axis, in[0].rank()));
  if (through_last_axis) split = {split.outer, split.length * split.inner, 1};
  const std::span<const double> x = centered(in[0], scratch).view<double>();
  const std::span<const int32_t> table = in[1].view<int32_t>();
  for (int64_t line = 0; line < split.outer * split.inner; ++line) {
    const auto index_of = [&](int64_t at) {
      return (line / split.inner * split.length + at) * split.inner + line % split.inner;
    };
    double largest = x[index_of(0)];
    for (int64_t at = 1; at < split.length; ++at) largest = std::max(largest, x[index_of(at)]);
    const auto power = [&](int64_t at) { return table[whole(largest - x[index_of(at)])]; };
    int64_t total = 0;
    for (int64_t at = 0; at < split.length; ++at) total += power(at);
    const float multiplier = output.multiplier(1 / static_cast<float>(total));
    for (int64_t at = 0; at < split.length; ++at) {
      store_byte(out[0], index_of(at), output.requantize(power(at), multiplier));
    }
  }
}

}  // namespace onnxplan::ops
