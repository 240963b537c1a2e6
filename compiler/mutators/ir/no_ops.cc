// Removes nodes whose output is one of their inputs.

#include <algorithm>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/readers.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/windows/pool.h"

namespace onnxplan::compiler {
namespace {

constexpr size_t kSliceSteps = 4;

// Whether the output is the input, provided that both have the same shape.
bool only_changes_shape(const Node& node) {
  if (node.op.as<ops::Expand>() || node.op.as<ops::Split>()) return true;
  if (node.op.as<ops::Slice>()) return !node.input(kSliceSteps) || is_filled_with(node.input(kSliceSteps), 1);
  if (node.op.as<ops::Pad>()) return is_filled_with(node.input(1), 0);
  if (const auto* pool = node.op.as<ops::Pool>()) {
    const auto all_are = [](const std::vector<int64_t>& list, int64_t number) {
      return std::count(list.begin(), list.end(), number) == std::ssize(list);
    };
    return pool->kind != ops::Pool::Kind::kLp && all_are(pool->kernel, 1) && all_are(pool->window.pads, 0);
  }
  return node.op.traits().role == Role::kReshapes;
}

Replacement drop_plain_copy(const Node& node, Builder& /*build*/) {
  if (node.outputs.size() != 1 || !same_type(node.input(0), node.output())) return no_match();
  return only_changes_shape(node) ? node.input(0) : nullptr;
}

Replacement drop_identity(NodeView<ops::Unary> unary, Builder& /*build*/) {
  return unary->function.is_identity() ? unary.input() : nullptr;
}

// x + 0, x - 0, x * 1, x / 1 and x ^ 1, unless the constant broadcasts x.
Replacement drop_neutral_operand(NodeView<ops::Binary> binary, Builder& /*build*/) {
  using enum BinaryFunction;
  const BinaryFunction function = binary->function;
  const bool adds = function == kAdd || function == kSub;
  if (!binary->activation.is_identity() ||
      !(adds || function == kMul || function == kDiv || function == kPow)) {
    return no_match();
  }
  const auto leaves = [&](Value* x, Value* other) {
    // Adding zero turns -0 into +0.
    return same_type(x, binary.output()) && is_filled_with(other, adds ? 0 : 1) &&
           !(adds && shows_sign_of_zero(binary.output()));
  };
  if (leaves(binary.input(0), binary.input(1))) return binary.input(0);
  if ((function == kAdd || function == kMul) && leaves(binary.input(1), binary.input(0)))
    return binary.input(1);
  return no_match();
}

bool holds_every_value_of(ElementType wide, ElementType narrow) {
  if (wide == narrow || narrow == ElementType::kBool) return true;
  if (size_of(wide) <= size_of(narrow)) return false;
  if (is_float(narrow)) return is_float(wide);
  return is_float(wide) || is_unsigned(narrow) || !is_unsigned(wide);
}

// A cast to the same type, or back from a type that lost nothing.
Replacement drop_lossless_cast(NodeView<ops::Cast> cast, Builder& /*build*/) {
  if (cast.input()->element() == cast->to) return cast.input();
  Value* original = producer<ops::Cast>(cast.input()).input();
  if (!original || original->element() != cast->to) return no_match();
  return holds_every_value_of(cast.input()->element(), cast->to) ? original : nullptr;
}

Replacement drop_empty_parts(NodeView<ops::Concat> concat, Builder& build) {
  const size_t axis = normalize_axis(concat->axis, concat.output()->type.rank());
  std::vector<Value*> parts = concat.node().inputs;
  std::erase_if(parts, [&](const Value* part) { return part->type.dims()[axis] == 0; });
  if (parts.size() == 1) return parts[0];
  if (parts.empty() || parts.size() == concat.node().inputs.size()) return no_match();
  return build.concat(parts, concat->axis);
}

Replacement drop_decided_where(NodeView<ops::Where> where, Builder& /*build*/) {
  Value* chosen = is_filled_with(where.input(0), 1)   ? where.input(1)
                  : is_filled_with(where.input(0), 0) ? where.input(2)
                                                      : nullptr;
  return same_type(chosen, where.output()) ? chosen : nullptr;
}

// Binary and Where broadcast by themselves.
Replacement drop_expand_before_broadcast(const Node& node, Builder& build) {
  if (!node.op.as<ops::Binary>() && !node.op.as<ops::Where>()) return no_match();
  for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
    std::vector<Value*> inputs = node.inputs;
    inputs[operand] = producer<ops::Expand>(inputs[operand]).input();
    if (!inputs[operand]) continue;
    Shape shape;
    for (const Value* input : inputs) shape = broadcast(shape, input->type.dims());
    if (shape == node.output()->type.dims()) return build.add(node.op, inputs);
  }
  return no_match();
}

}  // namespace

void remove_no_ops(Graph& graph) {
  rewrite_graph(graph,
                {drop_plain_copy, rule<drop_identity>, rule<drop_neutral_operand>, rule<drop_lossless_cast>,
                 rule<drop_empty_parts>, rule<drop_decided_where>, drop_expand_before_broadcast});
}

}  // namespace onnxplan::compiler
