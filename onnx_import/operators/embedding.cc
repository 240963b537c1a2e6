// The first layer of BERT and its kin, as onnxruntime's optimizer fuses it.
#include "onnx_import/families.h"
#include "onnx_import/operators/attention_scores.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;

enum EmbeddingInput : uint8_t {
  kWordIds,
  kSegmentIds,
  kWordTable,
  kPositionTable,
  kSegmentTable,
  kNormScale,
  kNormShift,
  kTokenMask,
  kPositionIds,
};

// How many tokens of each sequence count. With no mask it is 0.
Value* token_counts(OnnxNode& node) {
  Builder& build = node.build;
  Value* mask = node.optional_input(kTokenMask);
  Value* counted = mask ? build.binary(kEqual, mask, build.scalar(mask->element(), 1))
                        : build.binary(kLess, node.input(kWordIds), node.input(kWordIds));
  return build.add(ops::Reduce{.kind = ops::Reduce::Kind::kSum, .keep_dims = false},
                   {build.cast(counted, ElementType::kI32), build.integers({1})});
}

// `real(input, numbers)` gives the floats for numbers that come from that input.
Lowered embed(OnnxNode& node, Value* positions, const auto& real) {
  Builder& build = node.build;
  const auto rows = [&](EmbeddingInput table, Value* ids) {
    return real(table, build.add(ops::Gather{}, {node.input(table), ids}));
  };
  if (!positions) positions = count_up_to(build, size_of(build, node.input(kWordIds), 1));
  Value* sum = build.binary(kAdd, rows(kWordTable, node.input(kWordIds)), rows(kPositionTable, positions));
  require(!node.optional_input(kSegmentIds) == !node.optional_input(kSegmentTable),
          "segment_ids and segment_embedding must be given together");
  if (Value* segments = node.optional_input(kSegmentIds))
    sum = build.binary(kAdd, sum, rows(kSegmentTable, segments));
  const ops::LayerNorm norm{.epsilon = node.real("epsilon").value_or(1e-12F)};
  Value* scale = real(kNormScale, node.input(kNormScale));
  return {build.add(norm, {sum, scale, real(kNormShift, node.input(kNormShift))}), token_counts(node), sum};
}

Lowered embed_layer_norm(OnnxNode& node) {
  node.ignore("mask_index_type");  // It serves only onnxruntime's shape inference.
  return embed(node, node.optional_input(kPositionIds), [](EmbeddingInput, Value* x) { return x; });
}

// The tables stay bytes, since only the rows that are looked up become floats.
Lowered quantized_embed_layer_norm(OnnxNode& node) {
  constexpr size_t kFirstScale = 8;
  constexpr size_t kFirstZeroPoint = 13;
  Builder& build = node.build;
  return embed(node, nullptr, [&](EmbeddingInput input, Value* bytes) {
    Value* scale = node.input(kFirstScale + input - kWordTable);
    Value* zero_point = node.input(kFirstZeroPoint + input - kWordTable);
    Value* steps =
        build.binary(kSub, build.cast(bytes, scale->element()), build.cast(zero_point, scale->element()));
    return build.binary(kMul, steps, scale);
  });
}

constexpr OnnxOperator kEmbeddingOperators[] = {
    {"EmbedLayerNormalization", 1, embed_layer_norm, "", "com.microsoft"},
    {"QEmbedLayerNormalization", 1, quantized_embed_layer_norm, "", "com.microsoft"},
};

}  // namespace

std::span<const OnnxOperator> embedding_operators() { return kEmbeddingOperators; }

}  // namespace onnxplan::importer
