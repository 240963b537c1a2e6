// The operators with weights or a window.
#include <algorithm>

#include "compiler_api/builder/operation.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/conv.h"
#include "runtime/ops/windows/pool.h"

using namespace onnxplan;
using namespace onnxplan::api;

namespace {

using Method = Hints::Method;

constexpr Method kMethods[] = {Method::kAny, Method::kDirect, Method::kGemm, Method::kWinograd};

template <size_t Count>
bool all_zero(const int64_t (&numbers)[Count]) {
  return std::ranges::count(numbers, 0) == Count;
}

std::vector<int64_t> ones_for_zeros(const int64_t (&pair)[2]) {
  return {pair[0] != 0 ? pair[0] : 1, pair[1] != 0 ? pair[1] : 1};
}

ops::Window window_of(const auto& given) {
  using enum ops::Window::AutoPad;
  constexpr ops::Window::AutoPad kPaddings[] = {kNotSet, kSameUpper};
  ops::Window window{.strides = ones_for_zeros(given.stride),
                     .dilations = ones_for_zeros(given.dilation),
                     .auto_pad = look_up(kPaddings, given.padding, "padding")};
  require(window.auto_pad == kNotSet || all_zero(given.pad), "it has both pads and ONNXPLAN_PADDING_SAME");
  if (window.auto_pad == kNotSet) window.pads.assign(std::begin(given.pad), std::end(given.pad));
  return window;
}

Value* read_bias(Operation& operation, const Built& x, const Built& weights, onnxplan_value bias) {
  if (bias == ONNXPLAN_NO_VALUE) return nullptr;
  const Built& given = operation.find(bias);
  if (given.quantization || given.value->element() != ElementType::kI32 || !x.quantization)
    return operation.read(bias);
  std::vector<Affine> units;
  for (const Affine& weight : weights.quantization->entries()) {
    units.push_back({x.quantization->at(0).scale * weight.scale});
    check_affine(ElementType::kI32, units.back());
  }
  return operation.dequantize(given.value, Quantization::per_channel(std::move(units)));
}

// `real_x` is x as the operator reads it.
std::vector<Value*> layer_inputs(Operation& operation, Value* real_x, onnxplan_value x,
                                 onnxplan_value weights, onnxplan_value bias) {
  const Built& given = operation.find(weights);
  require(!operation.find(x).quantization || given.quantization,
          "the input is quantized, so the weights must be too, but they are {} with no scale", given.type());
  Value* real_weights = operation.read(weights);
  return {real_x, real_weights, read_bias(operation, operation.find(x), given, bias)};
}

void check_method(Method method, const ops::Conv& conv, const Shape& weights, bool is_quantized) {
  const bool is_depthwise = conv.groups > 1 && weights[0] == conv.groups && weights[1] == 1;
  if (method == Method::kGemm && is_depthwise)
    unsupported("a depthwise convolution has only the direct method");
  if (method == Method::kDirect && is_quantized && !is_depthwise)
    unsupported("a quantized convolution has only the GEMM method, unless it is depthwise");
  if (method != Method::kWinograd) return;
  const std::vector<int64_t> ones = {1, 1};
  if (is_quantized) unsupported("the Winograd method is not exact, so a quantized convolution cannot use it");
  if (weights[2] != 3 || weights[3] != 3)
    unsupported("the Winograd method needs a 3x3 kernel, not {}x{}", weights[2], weights[3]);
  if (conv.window.strides != ones || conv.window.dilations != ones || conv.groups != 1) {
    unsupported("the Winograd method needs a stride, a dilation and groups of 1, not [{}], [{}] and {}",
                joined(conv.window.strides), joined(conv.window.dilations), conv.groups);
  }
}

Value* convolve(Operation& operation, onnxplan_value x, onnxplan_value weights, onnxplan_value bias,
                const onnxplan_convolution* convolution, bool is_depthwise) {
  const onnxplan_convolution given = read_options(convolution);
  require(all_zero(given.output_padding), "only a transposed convolution has output padding");
  const std::vector<Value*> inputs = layer_inputs(operation, operation.read_image(x), x, weights, bias);
  ops::Conv conv{.window = window_of(given), .groups = given.groups != 0 ? given.groups : 1};
  if (is_depthwise) {
    const Dim channels = inputs[0]->type.dims()[1];
    require(channels.is_number(), "the input's number of channels must be fixed");
    require(given.groups == 0 || channels == given.groups, "it has {} groups for {} channels", given.groups,
            channels);
    conv.groups = channels.number();
  }
  compiler::Node& node = operation.build.add_node(conv, inputs, 1);
  const Method method = look_up(kMethods, given.method, "method");
  if (method != Method::kAny)
    check_method(method, conv, inputs[1]->type.dims(), operation.find(x).quantization.has_value());
  node.hints.method = method;
  return operation.in_graph_layout(node.output());
}

Value* pool(Operation& operation, Value* image, const onnxplan_pooling& given) {
  using Reduce = ops::Reduce;
  using Pool = ops::Pool;
  if (all_zero(given.kernel)) {
    constexpr Reduce::Kind kKinds[] = {Reduce::Kind::kMax, Reduce::Kind::kMean, Reduce::Kind::kL2};
    require(all_zero(given.pad) && all_zero(given.stride) && all_zero(given.dilation),
            "it has no kernel, so it pools the whole image, and can have no pads, stride or dilation");
    const Reduce reduce{.kind = look_up(kKinds, given.kind, "pooling"),
                        .when_no_axes = Reduce::Axes::kSpatial};
    return operation.build.add(reduce, {image});
  }
  constexpr Pool::Kind kKinds[] = {Pool::Kind::kMax, Pool::Kind::kAverage, Pool::Kind::kLp};
  const Pool op{.kind = look_up(kKinds, given.kind, "pooling"),
                .kernel = {given.kernel[0], given.kernel[1]},
                .window = window_of(given),
                .ceil_mode = given.round_up != 0,
                .count_include_pad = given.count_padding != 0 && given.kind == ONNXPLAN_POOL_AVERAGE};
  return operation.build.add(op, {image});
}

}  // namespace

onnxplan_value onnxplan_graph_conv2d(onnxplan_graph* graph, onnxplan_value x, onnxplan_value weights,
                                     onnxplan_value bias, const onnxplan_convolution* convolution,
                                     const onnxplan_result* result) {
  return add_operator(graph, "conv2d", result, [&](Operation& operation) {
    return convolve(operation, x, weights, bias, convolution, /*is_depthwise=*/false);
  });
}

onnxplan_value onnxplan_graph_depthwise_conv2d(onnxplan_graph* graph, onnxplan_value x,
                                               onnxplan_value weights, onnxplan_value bias,
                                               const onnxplan_convolution* convolution,
                                               const onnxplan_result* result) {
  return add_operator(graph, "depthwise_conv2d", result, [&](Operation& operation) {
    return convolve(operation, x, weights, bias, convolution, /*is_depthwise=*/true);
  });
}

onnxplan_value onnxplan_graph_transposed_conv2d(onnxplan_graph* graph, onnxplan_value x,
                                                onnxplan_value weights, onnxplan_value bias,
                                                const onnxplan_convolution* convolution,
                                                const onnxplan_result* result) {
  return add_operator(graph, "transposed_conv2d", result, [&](Operation& operation) {
    const onnxplan_convolution given = read_options(convolution);
    if (given.method != ONNXPLAN_METHOD_ANY) unsupported("a transposed convolution has no choice of method");
    const ops::ConvTranspose op{.window = window_of(given),
                                .output_padding = {given.output_padding[0], given.output_padding[1]},
                                .groups = given.groups != 0 ? given.groups : 1};
    return operation.in_graph_layout(
        operation.build.add(op, layer_inputs(operation, operation.read_image(x), x, weights, bias)));
  });
}

onnxplan_value onnxplan_graph_fully_connected(onnxplan_graph* graph, onnxplan_value x, onnxplan_value weights,
                                              onnxplan_value bias, const onnxplan_result* result) {
  return add_operator(graph, "fully_connected", result, [&](Operation& operation) {
    return operation.build.add(ops::Linear{}, layer_inputs(operation, operation.read(x), x, weights, bias));
  });
}

onnxplan_value onnxplan_graph_matmul(onnxplan_graph* graph, onnxplan_value a, onnxplan_value b,
                                     const onnxplan_result* result) {
  return add_operator(graph, "matmul", result, [&](Operation& operation) {
    return operation.build.add(ops::MatMul{}, {operation.read(a), operation.read(b)});
  });
}

onnxplan_value onnxplan_graph_pool2d(onnxplan_graph* graph, onnxplan_value x, const onnxplan_pooling* pooling,
                                     const onnxplan_result* result) {
  return add_operator(graph, "pool2d", result, [&](Operation& operation) {
    return operation.in_graph_layout(pool(operation, operation.read_image(x), read_options(pooling)));
  });
}
