#include "compiler/graph/inference.h"

#include <algorithm>

#include "compiler/graph/evaluate.h"
#include "compiler/graph/proven_sizes.h"
#include "compiler/graph/symbolic_entries.h"
#include "runtime/ops/control/control_flow.h"
#include "runtime/ops/generators/patterns.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/tensor/size_limit.h"

namespace onnxplan::compiler {
namespace {

// Enough for any shape arithmetic. Larger constants wait for the folding mutator, which weighs their cost.
constexpr int64_t kEagerElements = 1024;

std::vector<Operand> operands_of(const Node& node) {
  std::vector<Operand> operands;
  for (const Value* input : node.inputs) {
    operands.push_back(input != nullptr ? Operand(input->type, input->elements.get(), input->entries)
                                        : Operand());
  }
  return operands;
}

void run_shape_rule(const Node& node, Results results) {
  std::vector<Operand> operands = operands_of(node);
  // Shape rules know nothing of where a symbol comes from.
  std::vector<Dim> target;
  if (node.op.as<ops::Reshape>() && node.input(0) && node.input(1) && !results.empty()) {
    target = resolved_target(node);
    if (!target.empty()) operands[1] = Operand(node.input(1)->type, nullptr, target);
  }
  node.op.infer(Operands(operands), results);
  if (node.op.as<ops::Range>()) {
    if (const Dim length = forward_length(node); !length.is_unknown()) results[0].shape = Shape{length};
  }
}

// Wrong sizes may be those of a path that is never taken. A missing operand is wrong on any.
bool lacks_operands(const Node& node) {
  const Signature& form = node.op.signature();
  const bool needs_all = form.max_inputs == kAnyNumber && node.op.traits().role != Role::kControlFlow;
  return node.inputs.size() < form.required_inputs || node.outputs.size() < form.min_outputs ||
         std::count(node.inputs.begin(),
                    needs_all ? node.inputs.end() : node.inputs.begin() + form.required_inputs, nullptr) != 0;
}

// What holds for a value that is one or the other.
TensorType either(const TensorType& a, const TensorType& b) {
  require(a.element == b.element, "one output is {} or {}, depending on the path taken", a.element,
          b.element);
  if (!a.shape || !b.has_rank(a.rank())) return {a.element};
  TensorType type = a;
  if (a.quantization != b.quantization) type.quantization = {};
  for (size_t axis = 0; axis < a.rank(); ++axis) {
    if (a.dims()[axis] != b.dims()[axis]) (*type.shape)[axis] = Dim::unknown();
  }
  return type;
}

// With no trips, the sizes that only a trip could tell are 0, so no symbol survives.
TensorType stacked(TensorType type) {
  if (!type.shape) return type;
  for (Dim& dim : *type.shape) dim = dim.is_number() ? dim : Dim::unknown();
  type.shape->insert(0, Dim::unknown());
  return type;
}

void take_types_from_bodies(const Node& node, Results results) {
  const auto body_output = [&](size_t body, size_t index) {
    return node.bodies[body]->outputs()[index]->type;
  };
  const auto* loop = node.op.as<ops::Loop>();
  for (size_t index = 0; index < results.size(); ++index) {
    if (loop == nullptr) {
      results[index] = either(body_output(0, index), body_output(1, index));
    } else if (index < static_cast<size_t>(loop->carried)) {
      results[index] = either(node.inputs[ops::Loop::kFirstCarried + index]->type, body_output(0, 1 + index));
    } else {
      results[index] = stacked(body_output(0, 1 + index));
    }
  }
}

bool is_small(const TensorType& type) {
  return type.is_static() && element_count(type.extents()) <= kEagerElements;
}

void find_elements(const Node& node, std::span<const TensorType> types, std::span<Knowledge> results) {
  if (!std::all_of(types.begin(), types.end(), is_small)) return;
  if (can_evaluate(node)) {
    const std::vector<OwnedTensor> tensors = evaluate(node, types);
    for (size_t index = 0; index < results.size(); ++index) results[index].elements = tensors[index].elements;
    return;
  }
  std::vector<std::vector<Dim>> entries = symbolic_entries(node, types);
  for (size_t index = 0; index < entries.size(); ++index) {
    if (!std::all_of(entries[index].begin(), entries[index].end(), [](Dim dim) { return dim.is_number(); })) {
      results[index].entries = std::move(entries[index]);
      continue;
    }
    const OwnedTensor tensor(types[index].element, types[index].extents());
    for (size_t at = 0; at < tensor.size(); ++at) tensor.set(at, entries[index][at].number());
    results[index].elements = tensor.elements;
  }
}

}  // namespace

std::vector<Knowledge> infer(const Node& node, const Limits& limits, bool speculative) {
  std::vector<TensorType> types(node.outputs.size());
  std::vector<Knowledge> results(types.size());
  try {
    run_shape_rule(node, types);
    if (!node.bodies.empty()) take_types_from_bodies(node, types);
    for (const TensorType& type : types) check_size(type, limits);
    find_elements(node, types, results);
  } catch (const Error& error) {
    if (!speculative || error.fault() == Fault::kUnsupported || lacks_operands(node)) throw;
    for (TensorType& type : types) type.shape.reset();
  }
  for (size_t index = 0; index < types.size(); ++index)
    results[index].type = with_symbols(types[index], *node.outputs[index]);
  return results;
}

bool is_faulty(const Node& node) {
  if (node.output()->type.shape) return false;
  std::vector<TensorType> types(node.outputs.size());
  try {
    run_shape_rule(node, types);
  } catch (const Error&) {
    return true;
  }
  return false;
}

TensorType with_symbols(TensorType type, const Value& value) {
  for (size_t axis = 0; type.shape && axis < type.rank(); ++axis) {
    Dim& dim = (*type.shape)[axis];
    if (dim.is_unknown()) dim = Dim::symbol(value.serial * kMaxRank + axis);
  }
  return type;
}

AxisMap map_axes(const Node& node) { return node.op.map_axes(Operands(operands_of(node))); }

}  // namespace onnxplan::compiler
