// Pushes transposes towards the outputs, through every node that works in any layout, until they meet and
// cancel. A transpose moves only if that adds nothing to the number of elements that a run transposes.

#include <algorithm>

#include "compiler/mutators/backend/crossing.h"
#include "compiler/mutators/layer.h"
#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/normalization/softmax.h"

namespace onnxplan::compiler {
namespace {

// The readers that one decision looks at. A bound keeps the pass linear.
constexpr size_t kLookahead = 96;
constexpr int64_t kAssumedDynamicSize = 32;

double size_of(const Shape& shape) {
  double count = 1;
  for (const Dim size : shape) count *= static_cast<double>(size.number_or(kAssumedDynamicSize));
  return count;
}

// In elements moved, to make a tensor of this shape from its source by `perm`.
double cost_of(const Shape& shape, const Permutation& perm) {
  return keeps_order(shape, inverse(perm)) ? 0 : size_of(shape);
}

// With the leading axes that broadcasting implies.
Shape padded_to(size_t rank, Shape shape) {
  while (shape.size() < rank) shape.insert(0, 1);
  return shape;
}

// What lies ahead of a transpose that stands on some values.
struct Prospect {
  bool vanishes = false;  // It merges with another, or comes to move only axes of length 1.
  double saved = 0;       // The cost of those that it cancels, less its own if a first reader needs it.
};

Prospect look_ahead(const std::vector<Value*>& values, const Permutation& perm) {
  std::vector<std::pair<const Value*, Permutation>> reached;
  const auto reach = [&](const std::vector<Value*>& outputs, const Permutation& pending) {
    for (const Value* output : outputs) {
      const auto is_same = [&](const auto& entry) { return entry.first == output; };
      if (reached.size() < kLookahead && std::none_of(reached.begin(), reached.end(), is_same)) {
        reached.emplace_back(output, pending);
      }
    }
  };
  reach(values, perm);
  Prospect prospect;
  size_t budget = kLookahead;
  for (size_t index = 0; index < reached.size(); ++index) {
    const auto [value, pending] = reached[index];
    if (!value->type.has_rank(pending.size())) continue;
    bool is_needed = false;
    prospect.vanishes |= index > 0 && cost_of(value->type.dims(), pending) == 0;
    for (size_t at = 0; at < value->uses.size() && budget > 0; ++at, --budget) {
      const auto [reader, operand] = value->uses[at];
      if (!reader) {
        is_needed = true;
      } else if (const auto* transpose = reader->op.as<ops::Transpose>()) {
        const Permutation next = transpose->permutation(pending.size());
        const Shape& shape = reader->output()->type.dims();
        prospect.vanishes = true;
        prospect.saved += cost_of(shape, next) - cost_of(shape, compose(pending, next));
      } else if (const auto crossing = find_crossing(*reader, pending);
                 crossing && operand < crossing->data_inputs) {
        reach(reader->outputs, crossing->after);
      } else {
        is_needed |= !reader->op.as<ops::ShapeOf>();
      }
    }
    if (is_needed && index < values.size()) prospect.saved -= cost_of(value->type.dims(), pending);
  }
  return prospect;
}

// Readers of the shape alone do not keep a transpose alive: simplify_reshapes() sends them to its source.
bool is_read_only_by(const Value* value, const Node& node) {
  return value->uses.size() <= kLookahead &&
         std::all_of(value->uses.begin(), value->uses.end(), [&](const Use& use) {
           return use.node && (use.node == &node || use.node->op.as<ops::ShapeOf>());
         });
}

// Whether the readers only take parts, which cost no more to transpose than the whole.
bool is_only_divided(const Value* value) {
  double parts = 0;
  for (const Use& use : value->uses) {
    if (!use.node || value->uses.size() > kLookahead) return false;
    if (use.node->op.as<ops::ShapeOf>()) continue;
    if (!use.node->op.as<ops::Slice>() && !use.node->op.as<ops::Gather>()) return false;
    parts += size_of(use.node->output()->type.dims());
  }
  return parts <= size_of(value->type.dims());
}

// How many more elements are transposed once `input` is wanted without `perm`.
double added_cost(Value* input, const Node& node, const Permutation& perm) {
  if (input->is_known()) return 0;
  const Shape shape = padded_to(perm.size(), input->type.dims());
  const Transposed now(input);
  if (now.perm.size() != perm.size()) return cost_of(shape, perm);
  const double removed =
      is_read_only_by(input, node) || is_only_divided(input) ? cost_of(shape, now.perm) : 0;
  return cost_of(permuted(shape, inverse(perm)), compose(now.perm, inverse(perm))) - removed;
}

bool pays(const Node& node, const Permutation& perm, const Crossing& crossing) {
  double added = cost_of(
      permuted(permuted(padded_to(perm.size(), node.input(0)->type.dims()), inverse(perm)), crossing.before),
      crossing.before);
  for (size_t operand = 0; operand < crossing.data_inputs; ++operand) {
    added += added_cost(node.input(operand), node, perm);
  }
  double on_outputs = 0;
  for (const Value* output : node.outputs) on_outputs += cost_of(output->type.dims(), crossing.after);
  // A softmax is fastest along the last axis, so it gives that up only for a real saving.
  const auto* softmax = node.op.as<ops::Softmax>();
  if (softmax && normalize_axis(softmax->axis, perm.size()) + 1 == perm.size()) added += on_outputs;
  if (added + on_outputs <= 0) return true;
  const Prospect prospect = look_ahead(node.outputs, crossing.after);
  return prospect.vanishes && added <= prospect.saved;
}

Value* in_source_layout(Builder& build, Value* input, const Permutation& perm) {
  const Shape& shape = input->type.dims();
  if (element_count(shape) == 1 && shape.size() < perm.size()) return input;
  if (shape.size() < perm.size()) {
    const Permutation leading = identity_permutation(perm.size() - shape.size());
    input = build.unsqueeze(input, {leading.begin(), leading.end()});
  }
  return transposed(build, input, inverse(perm));
}

Replacement sink(const Node& node, Builder& build) {
  std::vector<Permutation> tried;
  for (size_t operand = 0; operand < node.inputs.size() && tried.size() < 3; ++operand) {
    if (!producer<ops::Transpose>(node.input(operand))) continue;
    const Permutation perm = Transposed(node.input(operand)).perm;
    if (std::find(tried.begin(), tried.end(), perm) != tried.end()) continue;
    tried.push_back(perm);
    const std::optional<Crossing> crossing = find_crossing(node, perm);
    if (!crossing || operand >= crossing->data_inputs || !pays(node, perm, *crossing)) continue;

    std::vector<Value*> inputs = node.inputs;
    for (size_t at = 0; at < crossing->data_inputs; ++at)
      inputs[at] = in_source_layout(build, inputs[at], perm);
    std::vector<Value*> outputs = add_crossed(build, node, perm, *crossing, inputs);
    for (Value*& output : outputs) output = transposed(build, output, crossing->after);
    return outputs;
  }
  return no_match();
}

Replacement merge(NodeView<ops::Transpose> second, Builder& build) {
  if (!producer<ops::Transpose>(second.input())) return no_match();
  return transposed(build, second.input(), second->permutation(second.input()->type.rank()));
}

// Linear(Flatten(Transpose(x)))  =>  Linear(Flatten(x)), with the weights' columns in x's order.
Replacement absorb_into_weights(NodeView<ops::Linear> linear, Builder& build) {
  Layer layer = *Layer::of(&linear.node());
  Value* unflattened = reshape_source(layer.x);
  if (!producer<ops::Transpose>(unflattened) || !layer.weights->is_known()) return no_match();
  const Transposed image(unflattened);
  const Shape& shape = unflattened->type.dims();
  size_t first = 0;
  while (first < shape.size() && image.perm[first] == static_cast<int64_t>(first) &&
         element_count(shape.slice(first, shape.size())) != layer.x->type.dims().back()) {
    ++first;
  }
  const Shape row = shape.slice(first, shape.size());
  if (element_count(row) != layer.x->type.dims().back() || element_count(row) == 0) return no_match();

  std::vector<int64_t> unfolded{layer.channels()};
  Permutation columns{0};
  for (size_t axis = first; axis < shape.size(); ++axis) {
    unfolded.push_back(shape[axis].number());
    columns.push_back(image.perm[axis] - static_cast<int64_t>(first) + 1);
  }
  layer.x = reshaped(build, image.source, layer.x->type.dims());
  Value* reordered = transposed(build, build.reshape(layer.weights, unfolded), inverse(columns));
  layer.weights = build.reshape(reordered, {0, -1});
  return layer.x ? layer.add_to(build) : nullptr;
}

}  // namespace

// New nodes are not revisited, since the transpose added to a node's other input would push back.
void sink_transposes(Graph& graph) {
  rewrite_graph(graph, {rule<merge>, rule<absorb_into_weights>, sink}, Revisit::kNo);
}

}  // namespace onnxplan::compiler
