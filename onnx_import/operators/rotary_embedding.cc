#include "onnx_import/families.h"
#include "onnx_import/operators/attention_scores.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/reshape.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;

// Turns pairs along the last axis of a rank 4 tensor: neighbours, or else one from each half.
Value* rotate(Builder& build, Value* x, Value* cosines, Value* sines, bool interleaved) {
  Value* pairs = interleaved ? build.reshape(x, {0, 0, 0, -1, 2}) : x;
  if (interleaved) {
    cosines = build.unsqueeze(cosines, {-1});
    sines = build.unsqueeze(sines, {-1});
  }
  const Lowered parts = build.add_node(ops::Split{.axis = -1}, {pairs}, 2).outputs;
  const auto combine = [&](kernels::BinaryFunction function, Value* with_cosine, Value* with_sine) {
    Value* along = build.binary(kMul, with_cosine, cosines);
    return build.binary(function, along, build.binary(kMul, with_sine, sines));
  };
  Value* turned = build.concat({combine(kSub, parts[0], parts[1]), combine(kAdd, parts[1], parts[0])}, -1);
  return interleaved ? build.reshape(turned, {0, 0, 0, -1}) : turned;
}

// The cosines and sines are [batch, sequence, pairs].
Value* turn_heads(OnnxNode& node, int64_t heads, Value* cosines, Value* sines) {
  Builder& build = node.build;
  const int64_t turned_size = node.integer("rotary_embedding_dim").value_or(0);
  const bool merged = is_merged(node.input(0), heads);
  cosines = build.unsqueeze(cosines, {merged ? 2 : 1});
  sines = build.unsqueeze(sines, {merged ? 2 : 1});

  Value* x = merged ? with_head_axis(build, node.input(0), heads) : node.input(0);
  Value* y = rotate(build, turned_size != 0 ? build.slice(x, 3, 0, turned_size) : x, cosines, sines,
                    node.flag("interleaved", false));
  if (turned_size != 0) y = build.concat({y, build.slice(x, 3, turned_size, INT64_MAX)}, 3);
  return merged ? build.add(ops::Reshape{}, {y, build.shape_of(node.input(0))}) : y;
}

Lowered lower_rotary_embedding(OnnxNode& node) {
  const auto angles = [&](Value* table) {
    return node.optional_input(3) ? node.build.add(ops::Gather{}, {table, node.input(3)}) : table;
  };
  return {
      turn_heads(node, node.integer("num_heads").value_or(0), angles(node.input(1)), angles(node.input(2)))};
}

// onnxruntime's form may give only the first position, and may leave the number of heads to the tables'
// width.
Lowered lower_fused_rotary_embedding(OnnxNode& node) {
  if (node.flag("is_packed_batching", false)) unsupported("is_packed_batching is not supported");
  if (node.real("scale").value_or(1) != 1) unsupported("a scale other than 1 is not supported");
  Builder& build = node.build;
  Value* x = node.input(0);
  Value* positions = node.input(1);
  if (!x->type.shape || !positions->type.shape) unsupported("the inputs' ranks must be known before the run");
  if (positions->type.rank() < 2)
    positions =
        build.unsqueeze(build.binary(kAdd, positions, count_up_to(build, size_of(build, x, -2))), {0});
  Value* cosines = build.add(ops::Gather{}, {node.input(2), positions});
  Value* sines = build.add(ops::Gather{}, {node.input(3), positions});
  const int64_t heads = node.integer("num_heads").value_or(0);
  if (heads != 0 || !x->type.has_rank(3)) return {turn_heads(node, heads, cosines, sines)};

  require(node.integer("rotary_embedding_dim").value_or(0) == 0, "rotary_embedding_dim needs num_heads");
  Value* size = build.binary(kMul, build.shape_of(node.input(2), -1), build.integers({2}));
  Value* split = build.add(ops::Reshape{}, {x, build.concat({build.integers({0, 0, -1}), size}, 0)});
  Value* y = rotate(build, split, build.unsqueeze(cosines, {2}), build.unsqueeze(sines, {2}),
                    node.flag("interleaved", false));
  return {build.add(ops::Reshape{}, {y, build.shape_of(x)})};
}

constexpr OnnxOperator kRotaryEmbeddingOperators[] = {
    {"RotaryEmbedding", 23, lower_rotary_embedding},
    {"RotaryEmbedding", 1, lower_fused_rotary_embedding, "Packed batches are refused.", "com.microsoft"},
};

}  // namespace

std::span<const OnnxOperator> rotary_embedding_operators() { return kRotaryEmbeddingOperators; }

}  // namespace onnxplan::importer
