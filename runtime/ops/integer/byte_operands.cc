#include "runtime/ops/integer/byte_operands.h"

namespace onnxplan::ops {

void require_bytes(const Operand& operand, std::string_view what) {
  const Quantization& quantization = operand.type().quantization;
  require(is_byte(operand.element()) && !quantization.is_per_channel() &&
              is_valid(operand.element(), quantization.at(0)),
          "{} is {}, expected u8 or i8 with one scale", what, operand.type());
}

void require_fitting_channels(const Operand& operand, std::string_view what) {
  const Quantization& quantization = operand.type().quantization;
  if (!quantization.is_per_channel()) return;
  require(operand.rank() >= 1 && !differ(operand.dims()[0], std::ssize(quantization.entries())),
          "{} is {}, but has {} scales", what, operand.type(), quantization.entries().size());
}

TensorType byte_type(const IntegerOutput& output) {
  require(is_byte(output.element), "the output type is {}, expected u8 or i8", output.element);
  return output.type();
}

MutableTensor take_doubles(const Extents& extents, Scratch& scratch) {
  return {ElementType::kF64, extents, scratch.take<double>(element_count(extents)).data()};
}

MutableTensor centered(const Tensor& x, int32_t zero_point, Scratch& scratch) {
  const MutableTensor result = take_doubles(x.extents, scratch);
  const std::span<double> values = result.mutable_view<double>();
  if (!values.empty()) x.read(0, values);
  for (double& value : values) value -= zero_point;
  return result;
}

MutableTensor centered(const Tensor& x, Scratch& scratch) {
  const MutableTensor result = centered(x, 0, scratch);
  const std::span<const Affine> channels = x.quantization->entries();
  const size_t length = x.size() / channels.size();
  const std::span<double> values = result.mutable_view<double>();
  for (size_t channel = 0; channel < channels.size(); ++channel) {
    for (double& value : values.subspan(channel * length, length)) value -= channels[channel].zero_point;
  }
  return result;
}

}  // namespace onnxplan::ops
