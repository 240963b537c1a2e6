// Shortens chains of reshapes and transposes, and frees reshapes from the arithmetic that computed their
// targets.

#include "compiler/graph/proven_sizes.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rearrange.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"

namespace onnxplan::compiler {
namespace {

Replacement merge_reshapes(const Node& node, Builder& build) {
  Value* x = reshape_source(node.output());
  Value* source = reshape_source(x);
  if (same_type(x, node.output())) return x;
  if (!source || has_unchecked_target(node) || has_unchecked_target(*x->producer)) return no_match();
  return reshaped(build, source, node.output()->type.dims());
}

Replacement make_target_constant(NodeView<ops::Reshape> reshape, Builder& build) {
  if (reshape.input(1)->is_constant() || has_unchecked_target(reshape.node())) return no_match();
  return reshaped(build, reshape.input(), reshape.output()->type.dims());
}

// A run of positions along one axis.
struct Part {
  Value* whole = nullptr;
  size_t axis = 0;
  int64_t start = 0;
};

Part as_part(const Value* value) {
  if (const auto split = producer<ops::Split>(value)) {
    Part part{split.input(), normalize_axis(split->axis, value->type.rank())};
    for (size_t index = 0; split.node().output(index) != value; ++index) {
      part.start += split.node().output(index)->type.dims()[part.axis].number();
    }
    return part;
  }
  const auto slice = producer<ops::Slice>(value);
  const std::optional<double> start = scalar_of(slice.input(1));
  const std::optional<double> axis = scalar_of(slice.input(3));
  if (!start || *start < 0 || *start > INT32_MAX || !axis ||
      (slice.input(4) && scalar_of(slice.input(4)) != 1))
    return {};
  return {slice.input(), normalize_axis(static_cast<int64_t>(*axis), value->type.rank()),
          static_cast<int64_t>(*start)};
}

// Reshape(Slice(Reshape(x)))  =>  a Slice of x's last axis, which can be a view. This is how queries, keys
// and values come out of one product.
Replacement slice_without_reshaping(const Node& node, Builder& build) {
  const Value* taken = reshape_source(node.output());
  const Part part = as_part(taken);
  Value* x = reshape_source(part.whole);
  if (!x || x->type.rank() == 0) return no_match();
  const Shape& whole = part.whole->type.dims();
  const int64_t inner = element_count(whole.slice(part.axis + 1, whole.size())).number();
  const int64_t length = taken->type.dims()[part.axis].number();
  Shape shape = x->type.dims();
  if (length == 0 || shape.back() != whole[part.axis] * inner) return no_match();
  shape.back() = length * inner;
  if (shape != node.output()->type.dims()) return no_match();
  return build.slice(x, -1, part.start * inner, (part.start + length) * inner);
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
  rewrite_graph(graph, {merge_reshapes, slice_without_reshaping, rule<make_target_constant>,
                        rule<merge_transposes>, rule<transpose_to_reshape>, rule<measure_before_transpose>});
}

}  // namespace onnxplan::compiler
