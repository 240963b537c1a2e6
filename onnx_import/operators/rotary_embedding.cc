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

Lowered lower_rotary_embedding(OnnxNode& node) {
  Builder& build = node.build;
  const int64_t heads = node.integer("num_heads").value_or(0);
  const int64_t turned_size = node.integer("rotary_embedding_dim").value_or(0);
  const bool merged = is_merged(node.input(0), heads);
  const auto angles = [&](Value* table) {
    if (Value* positions = node.optional_input(3)) table = build.add(ops::Gather{}, {table, positions});
    return build.unsqueeze(table, {merged ? 2 : 1});
  };
  Value* cosines = angles(node.input(1));
  Value* sines = angles(node.input(2));

  Value* x = merged ? with_head_axis(build, node.input(0), heads) : node.input(0);
  Value* y = rotate(build, turned_size != 0 ? build.slice(x, 3, 0, turned_size) : x, cosines, sines,
                    node.flag("interleaved", false));
  if (turned_size != 0) y = build.concat({y, build.slice(x, 3, turned_size, INT64_MAX)}, 3);
  return {merged ? build.add(ops::Reshape{}, {y, build.shape_of(node.input(0))}) : y};
}

constexpr OnnxOperator kRotaryEmbeddingOperators[] = {
    {"RotaryEmbedding", 23, lower_rotary_embedding},
};

}  // namespace

std::span<const OnnxOperator> rotary_embedding_operators() { return kRotaryEmbeddingOperators; }

}  // namespace onnxplan::importer
