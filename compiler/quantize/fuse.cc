// Makes integer steps of the float operators that stand between conversions. A product first becomes an
// integer one with a float output, which is right whatever follows. Each FromFloat then works its way up,
// until an operator takes it as its requantization.

#include <algorithm>
#include <cmath>

#include "compiler/mutators/layer.h"
#include "compiler/mutators/mutators.h"
#include "compiler/quantize/movement.h"
#include "compiler/quantize/tables.h"
#include "runtime/ops/integer/neighbourhoods.h"
#include "runtime/ops/normalization/softmax.h"

namespace onnxplan::compiler {
namespace {

using Conversion = NodeView<ops::FromFloat>;

constexpr ops::IntegerOutput kFloatOutput{ElementType::kF32};

template <class Integer, class Form>
Op integer_form(Form form) {
  form.activation = {};
  return Integer{form, kFloatOutput};
}

// The S32 behind a bias, if it counts in the units of the layer's sums. Otherwise the float bias itself.
Value* bias_for_sums(Value* bias, const Value* x, const Value* weights, int64_t channels) {
  Value* integers = producer<ops::ToFloat>(bias).input();
  if (!integers || integers->element() != ElementType::kI32) return bias;
  for (int64_t channel = 0; channel < channels; ++channel) {
    const Affine unit{x->type.quantization.scale() * weights->type.quantization.at(channel).scale};
    if (integers->type.quantization.at(channel) != unit) return bias;
  }
  return integers;
}

Replacement fuse_layer(const Node& node, Builder& build) {
  const std::optional<Layer> layer = Layer::of(&node);
  if (!layer) return no_match();
  Value* x = bytes_behind(layer->x);
  Value* weights = producer<ops::ToFloat>(layer->weights).input();
  if (!x || !weights || !is_byte(weights->element())) return no_match();

  Op op = integer_form<ops::IntegerLinear>(ops::Linear{});
  if (const auto* conv = node.op.as<ops::Conv>()) op = integer_form<ops::IntegerConv>(*conv);
  if (const auto* conv = node.op.as<ops::ConvTranspose>())
    op = integer_form<ops::IntegerConvTranspose>(*conv);
  Value* y = build.add(op, {x, weights, bias_for_sums(layer->bias, x, weights, layer->channels())});
  if (layer->residual) y = build.binary(BinaryFunction::kAdd, y, layer->residual);
  return layer->activation.is_identity() ? y : build.unary(layer->activation, y);
}

Replacement fuse_product(NodeView<ops::MatMul> product, Builder& build) {
  Value* lhs = bytes_behind(product.input(0));
  Value* rhs = bytes_behind(product.input(1));
  return lhs && rhs ? build.add(ops::IntegerMatMul{product.op(), kFloatOutput}, {lhs, rhs}) : nullptr;
}

Replacement cancel_conversions(Conversion conversion, Builder& build) {
  Value* x = bytes_behind(conversion.input());
  if (!x) return no_match();
  if (has_format(x, conversion->output) && !conversion->output.clamps()) return x;
  return build.add(ops::Requantize{conversion->output}, {x});
}

Replacement absorb_clamp(Conversion conversion, Builder& build) {
  const auto clamp = sole_producer<ops::Unary>(conversion.input());
  const auto output = clamp ? clamped_by(conversion->output, clamp->function) : std::nullopt;
  return output ? build.add(ops::FromFloat{*output}, {clamp.input()}) : nullptr;
}

Replacement requantize_product(Conversion conversion, Builder& build) {
  ops::IntegerOutput output = conversion->output;
  const Node* product = sole_producer(conversion.input());
  if (const NodeView<ops::Unary> leak(product);
      leak && leak->function.function == UnaryFunction::kLeakyRelu) {
    output.negative_slope = leak->function.alpha;
    product = sole_producer(leak.input());
  }
  if (!output_of(product) || !std::isnormal(output.negative_slope)) return no_match();
  const Value* bias = IntegerLayer::of(product) ? product->input(ops::kBias) : nullptr;
  if (bias && bias->element() != ElementType::kI32) return no_match();
  return with_output(build, *product, output, product->inputs);
}

Replacement fuse_binary(Conversion conversion, Builder& build) {
  const auto binary = sole_producer<ops::Binary>(conversion.input());
  Value* a = bytes_behind(binary.input(0));
  Value* b = bytes_behind(binary.input(1));
  if (!a || !b || binary->function > BinaryFunction::kMul) return no_match();
  const auto output = clamped_by(conversion->output, binary->activation);
  return output ? revise(build, binary.node(), ops::IntegerBinary{binary->function, *output}, {a, b}).output()
                : nullptr;
}

Replacement fuse_neighbourhood(Conversion conversion, Builder& build) {
  const Node* node = sole_producer(conversion.input());
  Value* x = node ? bytes_behind(node->input(0)) : nullptr;
  if (!x || !draws_on_neighbours(*node)) return no_match();
  std::vector<Value*> inputs = node->inputs;
  inputs[0] = x;
  const auto add = [&](const Op& op) { return revise(build, *node, op, inputs).output(); };
  const ops::IntegerOutput& output = conversion->output;
  if (const auto* pool = node->op.as<ops::Pool>()) return add(ops::IntegerAveragePool{*pool, output});
  if (const auto* reduce = node->op.as<ops::Reduce>()) return add(ops::IntegerMean{*reduce, output});
  if (const auto* resize = node->op.as<ops::Resize>()) return add(ops::IntegerResize{*resize, output});
  const auto* softmax = node->op.as<ops::Softmax>();
  inputs.push_back(softmax_table(build, x->type.quantization.scale()));
  return add(ops::IntegerSoftmax{softmax->axis, softmax->through_last_axis, output});
}

// A requantization that changes no scale only clamps, which the step before it can do.
Replacement clamp_in_producer(NodeView<ops::Requantize> clamp, Builder& build) {
  const Node* node = sole_producer(clamp.input());
  if (!output_of(node) || !has_format(clamp.input(), clamp->output)) return no_match();
  ops::IntegerOutput output = *output_of(node);
  const auto clamped = [&](int32_t byte) {
    return std::clamp(byte, clamp->output.lowest(), clamp->output.highest());
  };
  output.low = clamped(output_of(node)->lowest());
  output.high = clamped(output_of(node)->highest());
  return with_output(build, *node, output, node->inputs);
}

}  // namespace

void fuse_quantization(Graph& graph) {
  rewrite_graph(graph, {pick_before_to_float, fuse_layer, rule<fuse_product>, rule<cancel_conversions>,
                        rule<absorb_clamp>, rule<requantize_product>, rule<pick_after_from_float>,
                        rule<clamp_in_producer>, tabulate, rule<fuse_binary>, rule<fuse_neighbourhood>});
}

}  // namespace onnxplan::compiler
