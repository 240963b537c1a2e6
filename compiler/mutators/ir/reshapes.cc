// Shortens chains of reshapes and transposes, and frees reshapes from the arithmetic that computed their
// targets.

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rearrange.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/transpose.h"

namespace onnxplan::compiler {
namespace {

Replacement merge_reshapes(const Node& node, Builder& build) {
  Value* x = reshape_source(node.output());
  Value* source = reshape_source(x);
  if (same_type(x, node.output())) return x;
  return source ? reshaped(build, source, node.output()->type.dims()) : nullptr;
}

Replacement make_target_constant(NodeView<ops::Reshape> reshape, Builder& build) {
  if (reshape.input(1)->is_constant()) return no_match();
  return reshaped(build, reshape.input(), reshape.output()->type.dims());
}

Replacement merge_transposes(NodeView<ops::Transpose> transpose, Builder& build) {
  const Permutation perm = transpose->permutation(transpose.input()->type.rank());
  if (Transposed(transpose.input()).source == transpose.input()) return no_match();
  return transposed(build, transpose.input(), perm);
}

// A transpose that moves only axes of length 1 copies nothing.
Replacement transpose_to_reshape(NodeView<ops::Transpose> transpose, Builder& build) {
  const Shape& shape = transpose.input()->type.dims();
  const Permutation perm = transpose->permutation(shape.size());
  if (!keeps_order(shape, perm)) return no_match();
  if (Value* direct = reshaped(build, transpose.input(), permuted(shape, perm))) return direct;

  std::vector<int64_t> removed;
  std::vector<int64_t> added;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) removed.push_back(static_cast<int64_t>(axis));
    if (shape[perm[axis]] == 1) added.push_back(static_cast<int64_t>(axis));
  }
  return build.unsqueeze(build.squeeze(transpose.input(), removed), added);
}

// Otherwise a tensor would be transposed only to be measured.
Replacement measure_before_transpose(NodeView<ops::ShapeOf> shape, Builder& build) {
  const Transposed measured(shape.input());
  if (measured.source == shape.input()) return no_match();
  std::vector<Value*> sizes;
  for (const Dim axis : shape->select(Shape::from(measured.perm))) {
    sizes.push_back(build.shape_of(measured.source, axis.number(), axis.number() + 1));
  }
  return sizes.empty() ? nullptr : build.concat(sizes, 0);
}

}  // namespace

void simplify_reshapes(Graph& graph) {
  rewrite_graph(graph, {merge_reshapes, rule<make_target_constant>, rule<merge_transposes>,
                        rule<transpose_to_reshape>, rule<measure_before_transpose>});
}

}  // namespace onnxplan::compiler
