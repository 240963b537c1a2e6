// The operators that take bytes with scales and zero points. Each is a float operator between a Dequantize
// and a Quantize, which the compiler fuses as it does those of any QDQ model.

#include <numeric>

#include "compiler/mutators/quantized_constants.h"
#include "onnx_import/families.h"
#include "onnx_import/operators/integer_sums.h"
#include "onnx_import/operators/windows.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/quantization/quantize.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::importer {
namespace {

using enum ElementType;
using enum kernels::BinaryFunction;

Value* scale_at(OnnxNode& node, size_t index) { return node.build.cast(node.input(index), kF32); }

// The input at `first`, whose scale and zero point follow it.
Value* dequantized(OnnxNode& node, size_t first, int64_t axis = 0) {
  return node.build.add(ops::Dequantize{.axis = axis},
                        {node.input(first), scale_at(node, first + 1), node.optional_input(first + 2)});
}

// With no zero point to give the type, it is that of the first input.
Lowered quantized(OnnxNode& node, Value* y, size_t scale) {
  Value* zero_point = node.optional_input(scale + 1);
  const ops::Quantize op{.to = (zero_point ? zero_point : node.input(0))->element()};
  return {node.build.add(op, {y, scale_at(node, scale), zero_point})};
}

// How many scales the input at `first` has, if they are constant and fit a type. Otherwise 0.
size_t constant_scales(OnnxNode& node, size_t first, size_t scale) {
  return compiler::constant_affines(node.build, node.input(first)->element(), node.input(scale),
                                    node.input(scale + 1))
      .size();
}

// Whether QLinearConv or QLinearMatMul is sure to be fused, which it must be to stay exact.
bool will_be_fused(OnnxNode& node, bool may_be_per_channel) {
  if (constant_scales(node, 0, 1) != 1 || constant_scales(node, 7, 6) != 1) return false;
  if (node.optional_input(8) && !node.input(8)->is_known()) return false;
  const size_t weight_scales = constant_scales(node, 3, 4);
  return weight_scales == 1 || (weight_scales > 1 && may_be_per_channel && node.input(3)->is_known());
}

// The one requantization, for scales that arrive during the run.
Lowered requantized(OnnxNode& node, Value* sums, Value* x_scale, Value* weights_scale) {
  Builder& build = node.build;
  Value* unit = build.binary(kMul, x_scale, weights_scale);
  Value* multiplier = build.binary(kDiv, unit, build.reshape(scale_at(node, 6), {}));
  Value* steps = build.binary(kMul, sums, multiplier);
  return {build.add(ops::Quantize{.to = node.input(7)->element()},
                    {steps, build.scalar(kF32, 1), build.reshape(node.input(7), {})})};
}

Lowered qlinear_conv(OnnxNode& node) {
  Builder& build = node.build;
  const ops::Conv conv = read_convolution(node);
  const size_t axes = spatial_rank(node.input(3));
  Value* x_scale = build.reshape(scale_at(node, 1), {});
  Value* bias = node.optional_input(8);
  require(!bias || bias->element() == kI32, "the bias is not i32");
  if (will_be_fused(node, true)) {
    if (bias)
      bias = build.add(ops::Dequantize{.axis = 0}, {bias, build.binary(kMul, x_scale, scale_at(node, 4))});
    return quantized(node, build.add(conv, {dequantized(node, 0), dequantized(node, 3), bias}), 6);
  }
  Value* sums = convolution_sums(build, conv, {node.input(0), node.input(2)}, {node.input(3), node.input(5)},
                                 kF32, bias);
  return requantized(node, sums, x_scale, spread(build, scale_at(node, 4), axes));
}

Lowered qlinear_matmul(OnnxNode& node) {
  Builder& build = node.build;
  if (will_be_fused(node, node.input(3)->type.has_rank(2) && node.input(4)->type.has_rank(1))) {
    return quantized(node, build.add(ops::MatMul{}, {dequantized(node, 0), dequantized(node, 3, -1)}), 6);
  }
  Value* sums = product_sums(build, {node.input(0), node.input(2)}, {node.input(3), node.input(5)}, kF32);
  return requantized(node, sums, spread(build, scale_at(node, 1), 1), spread(build, scale_at(node, 4), 0));
}

// With no scale for its output, it gives floats.
Lowered qgemm(OnnxNode& node) {
  Builder& build = node.build;
  const ops::MatMul product{.lhs_transposed = node.flag("transA", false),
                            .rhs_transposed = node.flag("transB", false),
                            .scale = node.real("alpha").value_or(1)};
  Value* y = build.add(product, {dequantized(node, 0), dequantized(node, 3, product.rhs_transposed ? 0 : 1)});
  if (Value* bias = node.optional_input(6)) {
    Value* x_scale = build.binary(kMul, scale_at(node, 1), build.scalar(kF32, product.scale));
    Value* unit = build.binary(kMul, x_scale, scale_at(node, 4));
    y = build.binary(kAdd, y, build.binary(kMul, build.cast(bias, kF32), unit));
  }
  return node.optional_input(7) ? quantized(node, y, 7) : Lowered{y};
}

template <kernels::BinaryFunction Function>
Lowered qlinear_binary(OnnxNode& node) {
  return quantized(node, node.build.binary(Function, dequantized(node, 0), dequantized(node, 3)), 6);
}

Lowered qlinear_sigmoid(OnnxNode& node) {
  return quantized(node, node.build.unary({kernels::UnaryFunction::kSigmoid}, dequantized(node, 0)), 3);
}

Lowered qlinear_leaky_relu(OnnxNode& node) {
  const kernels::Activation function{kernels::UnaryFunction::kLeakyRelu, node.real("alpha").value_or(0.01F)};
  return quantized(node, node.build.unary(function, dequantized(node, 0)), 3);
}

Lowered qlinear_softmax(OnnxNode& node) {
  const bool flattens = node.required("opset", &OnnxNode::integer) < 13;
  const ops::Softmax softmax{.axis = node.integer("axis").value_or(-1), .through_last_axis = flattens};
  return quantized(node, node.build.add(softmax, {dequantized(node, 0)}), 3);
}

Lowered qlinear_concat(OnnxNode& node) {
  std::vector<Value*> parts;
  for (size_t first = 2; first < node.inputs().size(); first += 3) parts.push_back(dequantized(node, first));
  return quantized(node, node.build.concat(parts, node.required("axis", &OnnxNode::integer)), 0);
}

Lowered qlinear_where(OnnxNode& node) {
  return quantized(
      node, node.build.add(ops::Where{}, {node.input(0), dequantized(node, 1), dequantized(node, 4)}), 7);
}

// Unlike AveragePool, this operator counts the overhang of ceil_mode with the pads. More padding at the end
// gives the same windows, as long as none starts in it.
ops::Pool with_overhang_as_padding(ops::Pool pool) {
  if (!pool.ceil_mode || !pool.count_include_pad || pool.window.pads_to_same()) return pool;
  const size_t axes = pool.kernel.size();
  ops::check_window_list("kernel_shape", pool.kernel, axes, 1);
  pool.window.check(axes);
  std::vector<int64_t> pads(2 * axes);
  for (size_t axis = 0; axis < axes; ++axis) {
    pads[axis] = pool.window.pad_before(axis);
    pads[axes + axis] = std::min(pool.window.pad_after(axis) + pool.window.stride(axis),
                                 pool.window.reach(axis, pool.kernel[axis]).number()) -
                        1;
  }
  pool.window.pads = std::move(pads);
  pool.window.auto_pad = ops::Window::AutoPad::kNotSet;
  pool.ceil_mode = false;
  return pool;
}

Lowered qlinear_average_pool(OnnxNode& node) {
  const bool channels_last = node.flag("channels_last", false);
  const ops::Pool pool{.kind = ops::Pool::Kind::kAverage,
                       .kernel = node.required("kernel_shape", &OnnxNode::integers),
                       .window = read_window(node),
                       .ceil_mode = node.flag("ceil_mode", false),
                       .count_include_pad = node.flag("count_include_pad", false),
                       .layout = channels_last ? ops::Layout::kChannelsLast : ops::Layout::kChannelsFirst};
  return quantized(node, node.build.add(with_overhang_as_padding(pool), {dequantized(node, 0)}), 3);
}

Lowered qlinear_global_average_pool(OnnxNode& node) {
  Value* axes = nullptr;
  if (node.flag("channels_last", false)) {
    const TensorType& x = node.input(0)->type;
    if (!x.shape) unsupported("channels_last needs an input of known rank");
    require(x.rank() >= 3, "the input is {}, expected a rank of 3 or more", x);
    std::vector<int64_t> spatial(x.rank() - 2);
    std::iota(spatial.begin(), spatial.end(), 1);
    axes = node.build.integers(spatial);
  }
  const ops::Reduce mean{.kind = ops::Reduce::Kind::kMean, .when_no_axes = ops::Reduce::Axes::kSpatial};
  return quantized(node, node.build.add(mean, {dequantized(node, 0), axes}), 3);
}

constexpr std::string_view kMicrosoft = "com.microsoft";
constexpr std::string_view kWantsConstants = "Slow unless the scales and zero points are constant.";

constexpr OnnxOperator kQlinearOperators[] = {
    {"QLinearConv", 10, qlinear_conv, kWantsConstants},
    {"QLinearMatMul", 10, qlinear_matmul, kWantsConstants},
    {"QGemm", 1, qgemm, "", kMicrosoft},
    {"QLinearAdd", 1, qlinear_binary<kAdd>, "", kMicrosoft},
    {"QLinearAveragePool", 1, qlinear_average_pool, "", kMicrosoft},
    {"QLinearConcat", 1, qlinear_concat, "", kMicrosoft},
    {"QLinearGlobalAveragePool", 1, qlinear_global_average_pool, "", kMicrosoft},
    {"QLinearLeakyRelu", 1, qlinear_leaky_relu, "", kMicrosoft},
    {"QLinearMul", 1, qlinear_binary<kMul>, "", kMicrosoft},
    {"QLinearSigmoid", 1, qlinear_sigmoid, "", kMicrosoft},
    {"QLinearSoftmax", 1, qlinear_softmax, "", kMicrosoft},
    {"QLinearWhere", 1, qlinear_where, "Runs in floats.", kMicrosoft},
};

}  // namespace

std::span<const OnnxOperator> qlinear_operators() { return kQlinearOperators; }

}  // namespace onnxplan::importer
