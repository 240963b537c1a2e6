#include "compiler/mutators/backend/crossing.h"

#include <algorithm>

#include "compiler/graph/inference.h"
#include "compiler/mutators/rewrite.h"

namespace onnxplan::compiler {
namespace {

// A run of a reshape's input axes that holds the same elements as a run of its output axes.
struct Block {
  size_t first_in = 0;
  size_t end_in = 0;
  size_t first_out = 0;
  size_t end_out = 0;
};

// The shortest block that starts at these axes.
std::optional<Block> block_at(const Shape& in, size_t first_in, const Shape& out, size_t first_out) {
  for (size_t end_in = first_in + 1; end_in <= in.size(); ++end_in) {
    const Dim count = element_count(in.slice(first_in, end_in));
    for (size_t end_out = first_out + 1; end_out <= out.size(); ++end_out) {
      if (count == element_count(out.slice(first_out, end_out)))
        return Block{first_in, end_in, first_out, end_out};
    }
  }
  return std::nullopt;
}

// The last block takes whatever is left, such as trailing axes of length 1.
std::vector<Block> blocks_of(const Shape& in, const Shape& out) {
  std::vector<Block> blocks;
  Block last;
  while (const std::optional<Block> next = block_at(in, last.end_in, out, last.end_out)) {
    blocks.push_back(last = *next);
  }
  if (blocks.empty()) return {};
  blocks.back().end_in = in.size();
  blocks.back().end_out = out.size();
  return blocks;
}

// The blocks change places as wholes, so that they stand in the order that they have in the source.
std::optional<Crossing> cross_reshape(const Node& node, const Permutation& perm) {
  const Shape& in = node.input(0)->type.dims();
  const Shape& out = node.output()->type.dims();
  std::vector<Block> blocks = blocks_of(in, out);
  if (blocks.size() < 2 || element_count(in) == 0) return std::nullopt;
  const auto place_in_source = [&](const Block& block) {
    size_t axis = block.first_in;
    while (axis + 1 < block.end_in && in[axis] == 1) ++axis;
    return perm[axis];
  };
  std::sort(blocks.begin(), blocks.end(),
            [&](const Block& a, const Block& b) { return place_in_source(a) < place_in_source(b); });

  Crossing crossing;
  Permutation order;
  for (const Block& block : blocks) {
    crossing.before.append(perm.slice(block.first_in, block.end_in));
    order.append(identity_permutation(out.size()).slice(block.first_out, block.end_out));
  }
  crossing.after = inverse(order);
  if (order == identity_permutation(order.size())) return std::nullopt;
  if (!reshape_target(permuted(permuted(in, inverse(perm)), crossing.before), permuted(out, order))) {
    return std::nullopt;
  }
  return crossing;
}

// The permutation of the axes that remain.
Permutation without_removed(const Permutation& perm, const AxisMap& map) {
  const auto is_removed = [&](size_t axis) { return map.axes[axis].use == AxisMap::Use::kRemoved; };
  Permutation result;
  for (size_t axis = 0; axis < perm.size(); ++axis) {
    if (is_removed(axis)) continue;
    result.push_back(perm[axis]);
    for (size_t other = 0; other < perm.size(); ++other)
      result.back() -= is_removed(other) && perm[other] < perm[axis];
  }
  return result;
}

}  // namespace

std::optional<Crossing> find_crossing(const Node& node, const Permutation& perm) {
  if (!node.output()->type.shape || !node.input(0) || !node.input(0)->type.shape) return std::nullopt;
  if (node.op.traits().role == Role::kReshapes)
    return node.input(0)->type.has_rank(perm.size()) ? cross_reshape(node, perm) : std::nullopt;
  const AxisMap map = map_axes(node);
  if (map.axes.size() != perm.size() || (!map.in_any_order && !node.op.permuted(perm))) return std::nullopt;
  return Crossing{map.data_inputs, without_removed(perm, map), identity_permutation(perm.size())};
}

std::vector<Value*> add_crossed(Builder& build, const Node& node, const Permutation& perm,
                                const Crossing& crossing, std::vector<Value*> inputs) {
  if (node.op.traits().role == Role::kReshapes) {
    const Shape shape = permuted(node.output()->type.dims(), inverse(crossing.after));
    return {reshaped(build, transposed(build, inputs[0], crossing.before), shape)};
  }
  if (const AxisMap map = map_axes(node); map.list_input != 0) {
    std::vector<int64_t> moved;
    for (const size_t axis : map.listed) moved.push_back(perm[axis]);
    inputs.resize(std::max(inputs.size(), map.list_input + 1));
    inputs[map.list_input] = moved.empty() ? nullptr : build.integers(moved);
  }
  return revise(build, node, node.op.permuted(perm).value_or(node.op), inputs).outputs;
}

}  // namespace onnxplan::compiler
