#include "onnx_import/families.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/quantization/quantize.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::importer {
namespace {

using enum ElementType;
using enum kernels::BinaryFunction;

// 0 stands for "not given".
std::optional<ElementType> chosen_element(OnnxNode& node, std::string_view name) {
  return node.integer(name).value_or(0) == 0 ? std::nullopt : node.element(name);
}

Lowered lower_quantize(OnnxNode& node) {
  node.ignore("saturate");  // It concerns 8-bit floats.
  Value* zero_point = node.optional_input(2);
  const ops::Quantize op{
      .axis = node.integer("axis").value_or(1),
      .block_size = node.integer("block_size").value_or(0),
      .to = chosen_element(node, "output_dtype").value_or(zero_point ? zero_point->element() : kU8),
      .precision = chosen_element(node, "precision").value_or(kF32)};
  return {node.build.add(op, node.inputs())};
}

Lowered lower_dequantize(OnnxNode& node) {
  const ElementType to = chosen_element(node, "output_dtype").value_or(node.input(1)->element());
  return {node.build.add(node.read(ops::Dequantize{.to = to}), node.inputs())};
}

Lowered lower_dynamic_quantize(OnnxNode& node) {
  return node.build.add_node(ops::DynamicQuantize{}, node.inputs(), 3).outputs;
}

// Makes a list with an entry for each row or channel broadcast over the `trailing` axes that follow those.
Value* spread(Builder& build, Value* parameter, size_t trailing) {
  if (!parameter || !parameter->type.has_rank(1)) return parameter;
  if (parameter->type.dims()[0] == 1) return build.reshape(parameter, {});
  std::vector<int64_t> shape(trailing + 1, 1);
  shape[0] = -1;
  return build.reshape(parameter, shape);
}

// x less its zero point, in f64. Sums of such products are exact, and zeros pad as the zero point should.
Value* centered(Builder& build, Value* x, Value* zero_point) {
  require(is_integer(x->element()) && size_of(x->element()) == 1, "a factor is {}, expected u8 or i8",
          x->element());
  if (!zero_point) return build.cast(x, kF64);
  require(zero_point->element() == x->element(), "a zero point is {}, expected {}", zero_point->element(),
          x->element());
  return build.binary(kSub, build.cast(x, kF64), build.cast(zero_point, kF64));
}

size_t spatial_rank(const Value* weights) {
  if (!weights->type.shape) unsupported("the weights' rank must be known before the run");
  require(weights->type.rank() >= 3, "the weights are {}, expected a rank of 3 or more", weights->type);
  return weights->type.rank() - 2;
}

Value* convolve(OnnxNode& node, Value* x, Value* x_zero, Value* weights, Value* weights_zero, Value* bias) {
  Builder& build = node.build;
  node.ignore("kernel_shape");  // It only repeats the weights' shape.
  const ops::Conv op{.window = node.read<ops::Window>(), .groups = node.integer("group").value_or(1)};
  return build.add(op, {centered(build, x, x_zero ? build.reshape(x_zero, {}) : nullptr),
                        centered(build, weights, spread(build, weights_zero, spatial_rank(weights) + 1)),
                        bias ? build.cast(bias, kF64) : nullptr});
}

Value* multiply(Builder& build, Value* a, Value* a_zero, Value* b, Value* b_zero) {
  return build.add(ops::MatMul{}, {centered(build, a, spread(build, a_zero, 1)),
                                   centered(build, b, spread(build, b_zero, 0))});
}

// The one requantization: multiply in f32, round half to even, add the zero point, clamp.
Value* requantize(OnnxNode& node, Value* sums, Value* x_scale, Value* weights_scale) {
  Builder& build = node.build;
  Value* product = build.binary(kMul, build.cast(x_scale, kF32), build.cast(weights_scale, kF32));
  Value* factor = build.binary(kDiv, product, build.cast(build.reshape(node.input(6), {}), kF32));
  Value* steps = build.binary(kMul, build.cast(sums, kF32), factor);
  return build.add(ops::Quantize{.to = node.input(7)->element()},
                   {steps, build.scalar(kF32, 1), build.reshape(node.input(7), {})});
}

Lowered lower_conv_integer(OnnxNode& node) {
  Value* sums =
      convolve(node, node.input(0), node.optional_input(2), node.input(1), node.optional_input(3), nullptr);
  return {node.build.cast(sums, kI32)};
}

Lowered lower_matmul_integer(OnnxNode& node) {
  Value* sums =
      multiply(node.build, node.input(0), node.optional_input(2), node.input(1), node.optional_input(3));
  return {node.build.cast(sums, kI32)};
}

Lowered lower_qlinear_conv(OnnxNode& node) {
  Value* weights = node.input(3);
  Value* sums = convolve(node, node.input(0), node.input(2), weights, node.input(5), node.optional_input(8));
  return {requantize(node, sums, node.build.reshape(node.input(1), {}),
                     spread(node.build, node.input(4), spatial_rank(weights)))};
}

Lowered lower_qlinear_matmul(OnnxNode& node) {
  Builder& build = node.build;
  Value* sums = multiply(build, node.input(0), node.input(2), node.input(3), node.input(5));
  return {requantize(node, sums, spread(build, node.input(1), 1), spread(build, node.input(4), 0))};
}

constexpr std::string_view kWholeBytes = "integers of 8, 16 and 32 bits";
constexpr std::string_view kSlow = "exact, on reference kernels";

constexpr OnnxOperator kOperators[] = {
    {"ConvInteger", 10, lower_conv_integer, kSlow},
    {"DequantizeLinear", 10, lower_dequantize, kWholeBytes},
    {"DynamicQuantizeLinear", 11, lower_dynamic_quantize},
    {"MatMulInteger", 10, lower_matmul_integer, kSlow},
    {"QLinearConv", 10, lower_qlinear_conv, kSlow},
    {"QLinearMatMul", 10, lower_qlinear_matmul, kSlow},
    {"QuantizeLinear", 10, lower_quantize, kWholeBytes},
};

}  // namespace

std::span<const OnnxOperator> quantization_operators() { return kOperators; }

}  // namespace onnxplan::importer
