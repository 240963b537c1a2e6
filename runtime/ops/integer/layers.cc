#include "runtime/ops/integer/layers.h"

#include <numeric>

#include "runtime/ops/integer/byte_operands.h"
#include "runtime/tensor/strides.h"

namespace onnxplan::ops {
namespace {

using enum ElementType;

void require_one(const Operand& operand, ElementType element, std::string_view what) {
  if (!operand.present()) return;
  require_element(operand, element, what);
  const bool is_one = !operand.type().is_static() || operand.size() == 1;
  require(is_one, "{} is {}, expected one element", what, operand.type());
}

void infer_layer(const auto& op, Operands in, Results out) {
  out[0] = op.output.type();
  require(op.form.activation.function == kernels::UnaryFunction::kIdentity,
          "an integer layer has no activation but its clamp");
  require_bytes(in[kActivations], "the input");
  require(is_byte(in[kWeights].element()), "the weights are {}, expected u8 or i8", in[kWeights].element());
  require_one(in[kRunTimeZeroPoint], in[kActivations].element(), "the zero point");
  require_one(in[kRunTimeScale], kF32, "the scale");
  const bool has_bias = in[kBias].present();
  if (has_bias && (op.output.element != kF32 || in[kBias].element() != kF32)) {
    require_element(in[kBias], kI32, "the bias");
  }

  const TensorType types[] = {as_doubles(in[kActivations]), as_doubles(in[kWeights]),
                              has_bias ? as_doubles(in[kBias]) : TensorType()};
  const Operand operands[] = {Operand(types[0]), Operand(types[1]), has_bias ? Operand(types[2]) : Operand()};
  op.form.infer(Operands(operands), out);
  require_fitting_channels(in[kWeights], "the weights");
}

int32_t zero_point_of(const Tensor& x, const Tensor* replacement) {
  return replacement ? replacement->get<int32_t>(0) : x.quantization->zero_point();
}

void store_sum(const IntegerOutput& output, int64_t sum, float unit, const MutableTensor& y, size_t index) {
  if (is_byte(output.element)) return store_byte(y, index, output.requantize(sum, output.multiplier(unit)));
  if (output.element == kI32) return y.set(index, static_cast<int32_t>(sum));
  y.set(index, static_cast<float>(sum) * unit);
}

// The float form pads with zeros, so x goes in less `origin`, the byte that padding holds. What that differs
// from `zero_point` is made up for with each channel's sum of weights.
void run_layer(const auto& op, int32_t origin, int32_t zero_point, size_t channel_axis, Inputs in,
               const MutableTensor& y, Scratch& scratch) {
  const Tensor weights = centered(in[kWeights], scratch);
  const std::optional<Tensor> factors[] = {centered(in[kActivations], origin, scratch), weights};
  const MutableTensor sums = take_doubles(y.extents, scratch);
  op.form.run(Inputs(factors), {&sums, 1}, scratch);

  const Tensor* bias = in.optional(kBias);
  const float x_scale =
      in.optional(kRunTimeScale) ? in[kRunTimeScale].get<float>(0) : in[kActivations].quantization->scale();
  const auto [outer, channels, inner] = split_at(y.extents, channel_axis);
  const size_t depth = weights.size() / channels;
  const std::span<const double> products = sums.view<double>();
  for (int64_t channel = 0; channel < channels; ++channel) {
    const std::span<const double> filter = weights.view<double>().subspan(channel * depth, depth);
    double start = (origin - zero_point) * std::accumulate(filter.begin(), filter.end(), 0.0);
    if (bias && bias->element == kI32) start += bias->get<double>(channel);
    const float unit = x_scale * in[kWeights].quantization->at(channel).scale;
    for (int64_t at = 0; at < outer * inner; ++at) {
      const size_t index = (at / inner * channels + channel) * inner + at % inner;
      store_sum(op.output, whole(start + products[index]), unit, y, index);
      if (bias && bias->element == kF32) y.set(index, y.get<float>(index) + bias->get<float>(channel));
    }
  }
}

}  // namespace

void IntegerConv::attributes(Fields& field) {
  form.attributes(field);
  output.attributes(field);
}

void IntegerConv::infer(Operands in, Results out) const { infer_layer(*this, in, out); }

void IntegerConv::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Tensor& x = in[kActivations];
  const int32_t zero_point = zero_point_of(x, in.optional(kRunTimeZeroPoint));
  run_layer(*this, padding_byte(x.element, zero_point), zero_point, channel_axis(form.layout, x.rank()), in,
            out[0], scratch);
}

void IntegerConvTranspose::attributes(Fields& field) {
  form.attributes(field);
  output.attributes(field);
}

void IntegerConvTranspose::infer(Operands in, Results out) const { infer_layer(*this, in, out); }

void IntegerConvTranspose::run(Inputs in, Outputs out, Scratch& scratch) const {
  const Tensor& x = in[kActivations];
  const int32_t origin = padding_byte(x.element, zero_point_of(x, in.optional(kRunTimeZeroPoint)));
  run_layer(*this, origin, origin, channel_axis(form.layout, x.rank()), in, out[0], scratch);
}

void IntegerLinear::attributes(Fields& field) {
  form.attributes(field);
  output.attributes(field);
}

void IntegerLinear::infer(Operands in, Results out) const { infer_layer(*this, in, out); }

void IntegerLinear::run(Inputs in, Outputs out, Scratch& scratch) const {
  const int32_t zero_point = zero_point_of(in[kActivations], in.optional(kRunTimeZeroPoint));
  run_layer(*this, zero_point, zero_point, out[0].rank() - 1, in, out[0], scratch);
}

void IntegerMatMul::attributes(Fields& field) {
  form.attributes(field);
  output.attributes(field);
}

void IntegerMatMul::infer(Operands in, Results out) const {
  out[0] = output.type();
  require_bytes(in[kLhs], "the left side");
  require_bytes(in[kRhs], "the right side");
  require_one(in[kLhsZeroPoint], in[kLhs].element(), "the left zero point");
  require_one(in[kRhsZeroPoint], in[kRhs].element(), "the right zero point");
  const TensorType types[] = {as_doubles(in[kLhs]), as_doubles(in[kRhs])};
  const Operand operands[] = {Operand(types[0]), Operand(types[1])};
  form.infer(Operands(operands), out);
}

void IntegerMatMul::run(Inputs in, Outputs out, Scratch& scratch) const {
  const std::optional<Tensor> factors[] = {
      centered(in[kLhs], zero_point_of(in[kLhs], in.optional(kLhsZeroPoint)), scratch),
      centered(in[kRhs], zero_point_of(in[kRhs], in.optional(kRhsZeroPoint)), scratch)};
  const MutableTensor sums = take_doubles(out[0].extents, scratch);
  MatMul{form.lhs_transposed, form.rhs_transposed}.run(Inputs(factors), {&sums, 1}, scratch);
  const float unit = in[kLhs].quantization->scale() * in[kRhs].quantization->scale() * form.scale;
  size_t index = 0;
  for (const double sum : sums.view<double>()) store_sum(output, whole(sum), unit, out[0], index++);
}

}  // namespace onnxplan::ops
