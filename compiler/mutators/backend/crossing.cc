#include "compiler/mutators/backend/crossing.h"

#include <algorithm>

#include "compiler/mutators/rewrite.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/lists.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/normalization/group_norm.h"
#include "runtime/ops/normalization/lrn.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/quantization/quantize.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/sampling/resize.h"

namespace onnxplan::compiler {
namespace {

constexpr size_t kAxesInput = 3;  // Of Slice and Pad.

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
Permutation without(const Permutation& perm, const PerAxis<bool>& dropped) {
  Permutation result;
  for (size_t axis = 0; axis < perm.size(); ++axis) {
    if (dropped[axis]) continue;
    result.push_back(perm[axis]);
    for (size_t other = 0; other < perm.size(); ++other)
      result.back() -= dropped[other] && perm[other] < perm[axis];
  }
  return result;
}

bool is_absent_or_known(const Value* value) { return !value || value->is_known(); }

PerAxis<bool> reduced_axes(const Node& node, size_t rank) {
  const Tensor listed = node.input(1) ? node.input(1)->tensor() : Tensor{};
  return node.op.as<ops::Reduce>()->reduced_axes(rank, node.input(1) ? &listed : nullptr);
}

// Where the listed axes are in the source. With no list, the first `count` are meant.
Value* moved_axes(Builder& build, const Value* list, size_t count, const Permutation& perm) {
  const Tensor listed = list ? list->tensor() : Tensor{};
  std::vector<int64_t> axes;
  for (const size_t axis : ops::listed_axes(list ? &listed : nullptr, count, perm.size()))
    axes.push_back(perm[axis]);
  return build.integers(axes);
}

template <class T>
Op with_moved_axis(T op, const Permutation& perm) {
  op.axis = perm[normalize_axis(op.axis, perm.size())];
  return op;
}

template <class T, class... Others>
std::optional<Op> first_with_channels_last(const Op& op) {
  if (const T* found = op.as<T>(); found && found->layout == ops::Layout::kChannelsFirst) {
    T changed = *found;
    changed.layout = ops::Layout::kChannelsLast;
    return changed;
  }
  if constexpr (sizeof...(Others) > 0) return first_with_channels_last<Others...>(op);
  return std::nullopt;
}

// For the operators that know two layouts and are content with either.
std::optional<Op> with_channels_last(const Op& op) {
  return first_with_channels_last<ops::Resize, ops::BatchNorm, ops::GroupNorm, ops::Lrn>(op);
}

Op crossed_op(const Op& op, const Permutation& perm) {
  if (const std::optional<Op> changed = with_channels_last(op)) return *changed;
  if (const auto* concat = op.as<ops::Concat>()) return with_moved_axis(*concat, perm);
  if (const auto* split = op.as<ops::Split>()) return with_moved_axis(*split, perm);
  if (const auto* gather = op.as<ops::Gather>()) return with_moved_axis(*gather, perm);
  if (const auto* softmax = op.as<ops::Softmax>()) {
    ops::Softmax one_axis = *softmax;
    one_axis.through_last_axis = false;
    return with_moved_axis(one_axis, perm);
  }
  return op;
}

bool quantizes_whole_tensor(const Node& node) {
  return (node.op.as<ops::Quantize>() || node.op.as<ops::Dequantize>()) && node.input(1)->type.rank() <= 1 &&
         element_count(node.input(1)->type.dims()) == 1 && node.input(0)->type.rank() > 1;
}

// Old models normalize over all later axes too, which is the same if those have length 1.
bool normalizes_one_axis(const ops::Softmax& softmax, const Shape& shape) {
  const size_t axis = normalize_axis(softmax.axis, shape.size());
  return !softmax.through_last_axis || element_count(shape.slice(axis + 1, shape.size())) == 1;
}

}  // namespace

std::optional<Crossing> find_crossing(const Node& node, const Permutation& perm) {
  const Op& op = node.op;
  const size_t rank = perm.size();
  if (!node.output()->type.shape || !node.input(0) || !node.input(0)->type.shape) return std::nullopt;
  const auto crossing = [&](size_t data_inputs, const Permutation& after) {
    return Crossing{data_inputs, after, identity_permutation(rank)};
  };
  if (op.as<ops::Unary>() || op.as<ops::Binary>() || op.as<ops::Where>() || op.as<ops::Cast>() ||
      op.as<ops::Concat>()) {
    return node.output()->type.has_rank(rank) ? std::optional(crossing(node.inputs.size(), perm))
                                              : std::nullopt;
  }
  if (!node.input(0)->type.has_rank(rank)) return std::nullopt;
  if (op.signature().role == Role::kReshapes) return cross_reshape(node, perm);
  if (op.as<ops::Split>() || quantizes_whole_tensor(node)) return crossing(1, perm);
  if (rank >= 3 && inverse(perm) == channels_to_the_end(rank) && with_channels_last(op))
    return crossing(1, perm);
  if ((op.as<ops::Slice>() || op.as<ops::Pad>()) && is_absent_or_known(node.input(kAxesInput))) {
    return crossing(1, perm);
  }
  if (const auto* softmax = op.as<ops::Softmax>();
      softmax && normalizes_one_axis(*softmax, node.output()->type.dims())) {
    return crossing(1, perm);
  }
  if (const auto* reduce = op.as<ops::Reduce>(); reduce && is_absent_or_known(node.input(1))) {
    return crossing(1, reduce->keep_dims ? perm : without(perm, reduced_axes(node, rank)));
  }
  if (const auto* gather = op.as<ops::Gather>(); gather && node.input(1)->type.rank() <= 1) {
    PerAxis<bool> dropped(rank);
    dropped[normalize_axis(gather->axis, rank)] = node.input(1)->type.rank() == 0;
    return crossing(1, without(perm, dropped));
  }
  return std::nullopt;
}

std::vector<Value*> add_crossed(Builder& build, const Node& node, const Permutation& perm,
                                const Crossing& crossing, std::vector<Value*> inputs) {
  if (node.op.signature().role == Role::kReshapes) {
    const Shape shape = permuted(node.output()->type.dims(), inverse(crossing.after));
    return {reshaped(build, transposed(build, inputs[0], crossing.before), shape)};
  }
  if (node.op.as<ops::Slice>() || node.op.as<ops::Pad>()) {
    const auto listed = static_cast<size_t>(element_count(inputs[1]->type.extents()));
    inputs.resize(std::max(inputs.size(), kAxesInput + 1));
    inputs[kAxesInput] =
        moved_axes(build, inputs[kAxesInput], node.op.as<ops::Pad>() ? listed / 2 : listed, perm);
  } else if (node.op.as<ops::Reduce>()) {
    const PerAxis<bool> reduced = reduced_axes(node, perm.size());
    std::vector<int64_t> axes;
    for (size_t axis = 0; axis < perm.size(); ++axis) {
      if (reduced[axis]) axes.push_back(perm[axis]);
    }
    inputs = {inputs[0], axes.empty() ? nullptr : build.integers(axes)};
  }
  return revise(build, node, crossed_op(node.op, perm), inputs).outputs;
}

}  // namespace onnxplan::compiler
