#include "onnx_import/operators/integer_sums.h"

#include "compiler/mutators/quantized_constants.h"
#include "onnx_import/families.h"
#include "onnx_import/operators/windows.h"
#include "runtime/ops/integer/layers.h"
#include "runtime/ops/quantization/quantize.h"

namespace onnxplan::importer {
namespace {

using enum ElementType;
using enum kernels::BinaryFunction;

// Checks the types, and spells out a zero point of 0.
Factor completed(Builder& build, Factor factor) {
  const ElementType element = factor.bytes->element();
  require(is_byte(element), "a factor is {}, expected u8 or i8", element);
  if (!factor.zero_point) return {factor.bytes, build.scalar(element, 0)};
  require(factor.zero_point->element() == element, "a zero point is {}, expected {}",
          factor.zero_point->element(), element);
  return factor;
}

bool has_one_zero_point(Factor factor) {
  const TensorType& type = factor.zero_point->type;
  return type.shape && element_count(type.dims()) == 1;
}

// Constant weights, [outputs, ...], with constant zero points in their type. Otherwise null.
Value* typed_weights(Builder& build, Factor weights) {
  const Value* constant = compiler::evaluated(build, weights.bytes);
  if (!constant) return nullptr;
  std::vector<Affine> channels =
      compiler::constant_affines(build, constant->element(), nullptr, weights.zero_point);
  if (channels.size() != 1 && (channels.empty() || constant->type.dims()[0] != std::ssize(channels)))
    return nullptr;
  return compiler::with_quantization(build, constant, Quantization::per_channel(std::move(channels)));
}

// Sums of such products are exact, and zeros pad as the zero point should.
Value* centered(Builder& build, Factor factor, size_t trailing) {
  return build.binary(kSub, build.cast(factor.bytes, kF64),
                      build.cast(spread(build, factor.zero_point, trailing), kF64));
}

Lowered conv_integer(OnnxNode& node) {
  return {convolution_sums(node.build, read_convolution(node), {node.input(0), node.optional_input(2)},
                           {node.input(1), node.optional_input(3)})};
}

Lowered matmul_integer(OnnxNode& node) {
  return {product_sums(node.build, {node.input(0), node.optional_input(2)},
                       {node.input(1), node.optional_input(3)})};
}

Lowered matmul_integer_to_float(OnnxNode& node) {
  return {scaled_product(node.build, {node.input(0), node.optional_input(4)}, node.input(2),
                         {node.input(1), node.optional_input(5)}, node.input(3), node.optional_input(6))};
}

Lowered dynamic_quantize_matmul(OnnxNode& node) {
  const std::vector<Value*> a = node.build.add_node(ops::DynamicQuantize{}, {node.input(0)}, 3).outputs;
  return {scaled_product(node.build, {a[0], a[2]}, a[1], {node.input(1), node.optional_input(3)},
                         node.input(2), node.optional_input(4))};
}

constexpr OnnxOperator kIntegerSumOperators[] = {
    {"ConvInteger", 10, conv_integer, "Slow unless the weights and their zero points are constant."},
    {"MatMulInteger", 10, matmul_integer, "Slow with a zero point for each row."},
    {"DynamicQuantizeMatMul", 1, dynamic_quantize_matmul, "", "com.microsoft"},
    {"MatMulIntegerToFloat", 1, matmul_integer_to_float, "", "com.microsoft"},
};

}  // namespace

ops::Conv read_convolution(OnnxNode& node) {
  node.ignore("kernel_shape");  // It only repeats the weights' shape.
  return {.window = read_window(node), .groups = node.integer("group").value_or(1)};
}

size_t spatial_rank(const Value* weights) {
  if (!weights->type.shape) unsupported("the weights' rank must be known before the run");
  require(weights->type.rank() >= 3, "the weights are {}, expected a rank of 3 or more", weights->type);
  return weights->type.rank() - 2;
}

Value* convolution_sums(Builder& build, const ops::Conv& conv, Factor x, Factor weights, ElementType to,
                        Value* bias) {
  x = completed(build, x);
  x.zero_point = build.reshape(x.zero_point, {});
  weights = completed(build, weights);
  const size_t trailing = spatial_rank(weights.bytes) + 1;
  if (Value* typed = typed_weights(build, weights)) {
    return build.add(ops::IntegerConv{conv, {to}}, {x.bytes, typed, bias, x.zero_point});
  }
  if (bias) bias = build.cast(bias, kF64);
  return build.cast(build.add(conv, {centered(build, x, 0), centered(build, weights, trailing), bias}), to);
}

Value* product_sums(Builder& build, Factor a, Factor b, ElementType to) {
  a = completed(build, a);
  b = completed(build, b);
  if (has_one_zero_point(a) && b.bytes->type.has_rank(2) && compiler::evaluated(build, b.bytes)) {
    if (Value* typed = typed_weights(build, {build.transpose(b.bytes, {1, 0}), b.zero_point})) {
      return build.add(ops::IntegerLinear{.output = {to}}, {a.bytes, typed, nullptr, a.zero_point});
    }
  }
  if (has_one_zero_point(a) && has_one_zero_point(b)) {
    return build.add(ops::IntegerMatMul{.output = {to}}, {a.bytes, b.bytes, a.zero_point, b.zero_point});
  }
  return build.cast(build.add(ops::MatMul{}, {centered(build, a, 1), centered(build, b, 0)}), to);
}

// As onnxruntime's quantizer spells it out, so that one mutator fuses both.
Value* scaled_product(Builder& build, Factor a, Value* a_scale, Factor b, Value* b_scale, Value* bias) {
  Value* unit = build.binary(kMul, build.cast(spread(build, a_scale, 1), kF32), build.cast(b_scale, kF32));
  Value* product = build.binary(kMul, build.cast(product_sums(build, a, b), kF32), unit);
  if (bias) product = build.binary(kAdd, product, build.cast(bias, kF32));
  return build.cast(product, b_scale->element());
}

Value* spread(Builder& build, Value* parameter, size_t trailing) {
  if (!parameter->type.has_rank(1)) return parameter;
  if (parameter->type.dims()[0] == 1) return build.reshape(parameter, {});
  std::vector<int64_t> shape(trailing + 1, 1);
  shape[0] = -1;
  return build.reshape(parameter, shape);
}

std::span<const OnnxOperator> integer_sum_operators() { return kIntegerSumOperators; }

}  // namespace onnxplan::importer
