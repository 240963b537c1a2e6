// Lets a MatMul take over the transposes and scales around it. Packing visits every element anyway, so the
// separate passes buy nothing.

#include <cmath>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/readers.h"
#include "compiler/mutators/rearrange.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/integer/elements.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/quantization/quantize.h"

namespace onnxplan::compiler {
namespace {

// If other axes move too, what is left of the transpose copies whole rows.
Replacement absorb_transpose(NodeView<ops::MatMul> product, Builder& build) {
  for (const size_t side : {0, 1}) {
    const Transposed operand(product.input(side));
    const size_t rank = operand.perm.size();
    if (rank < 2 || operand.perm[rank - 2] != static_cast<int64_t>(rank) - 1) continue;
    const Permutation swap = swap_last_two(rank);
    if (operand.perm != swap && !sole_producer(product.input(side))) continue;

    ops::MatMul direct = product.op();
    bool& is_transposed = side == 0 ? direct.lhs_transposed : direct.rhs_transposed;
    is_transposed = !is_transposed;
    std::vector<Value*> inputs = product.node().inputs;
    inputs[side] = transposed(build, inputs[side], swap);
    return build.add(direct, inputs);
  }
  return no_match();
}

// A scale is held as a float, which would cost an f64 product its precision.
Value* with_scale(Builder& build, NodeView<ops::MatMul> product, double factor, std::vector<Value*> inputs) {
  ops::MatMul changed = product.op();
  changed.scale = static_cast<float>(changed.scale * factor);
  if (product.output()->element() != ElementType::kF32 || !std::isnormal(changed.scale)) return nullptr;
  return revise(build, product.node(), changed, std::move(inputs)).output();
}

bool is_dequantized(Value* value) {
  while (value->producer && (scaled(value).x || producer<ops::Transpose>(value) || reshape_source(value)))
    value = scaled(value).x ? scaled(value).x : value->producer->input(0);
  return producer<ops::Dequantize>(value) || producer<ops::ToFloat>(value);
}

// A scale on an operand may be what keeps the sums finite, and a MatMul applies its own after them. That is
// safe for bytes, whose sums are integers, and for the scores of attention, which scales its queries first.
bool may_scale_later(NodeView<ops::MatMul> product, double factor) {
  constexpr double kFarthestFromOne = 256;
  if (std::abs(factor) > kFarthestFromOne || std::abs(factor) < 1 / kFarthestFromOne) return false;
  return (product.output()->type.rank() >= 3 && gives_attention_scores(product.output())) ||
         (is_dequantized(product.input(0)) && is_dequantized(product.input(1)));
}

// The scale may stand before a transpose or after it.
Replacement absorb_input_scale(NodeView<ops::MatMul> product, Builder& build) {
  for (const size_t side : {0, 1}) {
    const Transposed operand(product.input(side));
    const auto [x, factor] = scaled(operand.source);
    if (!x || !sole_producer(product.input(side)) || !may_scale_later(product, factor)) continue;
    std::vector<Value*> inputs = product.node().inputs;
    inputs[side] = transposed(build, x, operand.perm);
    return with_scale(build, product, factor, inputs);
  }
  return no_match();
}

Replacement absorb_output_scale(NodeView<ops::Binary> binary, Builder& build) {
  const auto [result, factor] = scaled(binary.output());
  const auto product = sole_producer<ops::MatMul>(result);
  if (!product) return no_match();
  const bool rounds_otherwise = product->scale != 1 || divides_inexactly(binary.output());
  if (rounds_otherwise && feeds_a_decision(binary.output())) return no_match();
  return with_scale(build, product, factor, product.node().inputs);
}

}  // namespace

void simplify_products(Graph& graph) {
  rewrite_graph(graph, {rule<absorb_input_scale>, rule<absorb_transpose>, rule<absorb_output_scale>});
}

}  // namespace onnxplan::compiler
