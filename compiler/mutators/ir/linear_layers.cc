// Turns products with a constant matrix into Linear layers, whose weights can be packed and whose bias,
// residual and activation come for free.

#include "compiler/mutators/layer.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rearrange.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/products/matmul.h"

namespace onnxplan::compiler {
namespace {

// What this adds on the weights' side is left for constant folding, and the scale for
// fold_channel_arithmetic().
Replacement product_to_linear(NodeView<ops::MatMul> product, Builder& build) {
  Value* x = product.input(0);
  Value* weights = product.input(1);
  if (!is_known_f32(weights)) return no_match();
  const Extents extents = weights->type.extents();
  const size_t rank = extents.size();
  if (rank < 2 || element_count(extents) == 0) return no_match();
  if (rank > 2) {
    if (element_count(extents.slice(0, rank - 2)) != 1 || x->type.rank() < rank) return no_match();
    weights = build.reshape(weights, {extents[rank - 2], extents[rank - 1]});
  }
  if (product->lhs_transposed && x->type.rank() >= 2) x = transposed(build, x, swap_last_two(x->type.rank()));
  if (!product->rhs_transposed) weights = build.transpose(weights, {1, 0});
  Value* sums = build.add(ops::Linear{}, {x, weights});
  if (product->scale == 1) return sums;
  return build.binary(BinaryFunction::kMul, sums, build.scalar(ElementType::kF32, product->scale));
}

// Exporters flatten the rows for Gemm and restore them afterwards, which hides the layer from what follows.
Replacement keep_rows_unflattened(const Node& node, Builder& build) {
  const auto linear = sole_producer<ops::Linear>(reshape_source(node.output()));
  if (!linear || linear.input(ops::kResidual)) return no_match();
  Shape rows = node.output()->type.dims();
  if (rows.empty() || rows.back() != linear.output()->type.dims().back()) return no_match();
  rows.back() = linear.input()->type.dims().back();

  Layer layer = *Layer::of(&linear.node());
  Value* source = reshape_source(layer.x);
  layer.x = reshaped(build, source ? source : layer.x, rows);
  return layer.x ? layer.add_to(build) : nullptr;
}

}  // namespace

void make_linear_layers(Graph& graph) {
  rewrite_graph(graph, {rule<product_to_linear>, keep_rows_unflattened});
}

}  // namespace onnxplan::compiler
