#include "runtime/ops/attention/attention.h"

#include <cmath>

#include "onnx_import/families.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/generators/patterns.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/pad.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/products/matmul.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;
using enum kernels::UnaryFunction;

enum AttentionInput : uint8_t { kQueries, kKeys, kValues, kMask, kPastKeys, kPastValues, kKeyCounts };

Value* size_of(Builder& build, Value* x, int64_t axis) {
  return build.add(ops::Gather{}, {build.shape_of(x), build.integer(axis)});
}

Value* count_up_to(Builder& build, Value* count) {
  return build.add(ops::Range{}, {build.integer(0), count, build.integer(1)});
}

// [batch, sequence, heads * size] becomes [batch, sequence, heads, size].
Value* with_head_axis(Builder& build, Value* x, int64_t heads) {
  require(heads >= 1, "an input has rank 3, so the number of heads must be given");
  Value* size = build.binary(kDiv, build.shape_of(x, 2), build.integers({heads}));
  return build.add(ops::Reshape{}, {x, build.concat({build.integers({0, 0, heads}), size}, 0)});
}

Value* split_heads(Builder& build, Value* x, int64_t heads) {
  return build.transpose(with_head_axis(build, x, heads), {0, 2, 1, 3});
}

// Joins all that hides keys from queries into one mask, which is added to the scores.
class Mask {
 public:
  Mask(Builder& build, ElementType element, Value* key_count)
      : build_(build), element_(element), key_count_(key_count) {}

  Value* value() const { return sum_; }

  void add(Value* mask) {
    mask = additive(mask);
    sum_ = sum_ ? build_.binary(kAdd, sum_, mask) : mask;
  }

  // The keys past the mask's last column are hidden.
  void add_padded(Value* mask) {
    Value* missing = build_.binary(kSub, key_count_, build_.shape_of(mask, -1));
    if (missing->is_known() && missing->tensor().size() == 1 && missing->tensor().get<int64_t>(0) == 0)
      return add(mask);
    Value* pads =
        build_.concat({build_.integers({0}), build_.binary(kMax, missing, build_.integers({0}))}, 0);
    add(build_.add(ops::Pad{}, {additive(mask), pads, hidden(), build_.integers({-1})}));
  }

  // `ends` has the axes of the scores, with the last of length 1.
  void hide_keys_from(Value* ends) { add(build_.binary(kLess, count_up_to(build_, key_count_), ends)); }

 private:
  Value* hidden() const { return build_.scalar(element_, -INFINITY); }

  Value* additive(Value* mask) const {
    if (mask->element() != ElementType::kBool) return build_.cast(mask, element_);
    return build_.add(ops::Where{}, {mask, build_.scalar(element_, 0), hidden()});
  }

  Builder& build_;
  ElementType element_;
  Value* key_count_;
  Value* sum_ = nullptr;
};

// Null if nothing is hidden. Both queries and keys have their sequence on the axis before the last.
Value* mask_for(OnnxNode& node, Value* queries, Value* keys, bool causal) {
  Builder& build = node.build;
  Mask mask(build, queries->element(), size_of(build, keys, -2));
  if (Value* given = node.optional_input(kMask))
    node.opset() >= 24 ? mask.add_padded(given) : mask.add(given);
  if (Value* counts = node.optional_input(kKeyCounts))
    mask.hide_keys_from(build.unsqueeze(counts, {1, 2, 3}));
  if (causal) {
    Value* ends = build.binary(kAdd, count_up_to(build, size_of(build, queries, -2)), build.integer(1));
    if (Value* past = node.optional_input(kPastKeys))
      ends = build.binary(kAdd, ends, size_of(build, past, 2));
    mask.hide_keys_from(build.unsqueeze(ends, {1}));
  }
  return mask.value();
}

// The scores after each stage, in the order of qk_matmul_output_mode. All operands have a head axis.
std::array<Value*, 4> score_stages(Builder& build, Value* queries, Value* keys, Value* mask, float scale,
                                   float cap) {
  if (scale == 0) {
    Value* root = build.unary({kSqrt}, build.cast(size_of(build, queries, 3), queries->element()));
    queries = build.binary(kDiv, queries, root);
  }
  Value* products =
      build.add(ops::MatMul{.rhs_transposed = true, .scale = scale != 0 ? scale : 1}, {queries, keys});
  Value* masked = mask ? build.binary(kAdd, products, mask) : products;
  Value* capped = masked;
  if (cap > 0)
    capped = build.unary({kAffine, cap}, build.unary({kTanh}, build.unary({kAffine, 1 / cap}, masked)));
  Value* scores = capped;
  if (cap > 0 && mask) {
    // ONNX 1.21 caps after masking, which would bring hidden keys back. onnxruntime keeps them hidden.
    constexpr double kHiding = -1e4;
    Value* is_hidden = build.binary(kLessOrEqual, mask, build.scalar(mask->element(), kHiding));
    scores = build.add(ops::Where{}, {is_hidden, masked, capped});
  }
  return {products, masked, capped, build.add(ops::Softmax{}, {scores})};
}

// Repeats each head of keys or values for the query heads that share it.
Value* for_each_query_head(Builder& build, Value* x, Value* queries) {
  if (x->type.shape && queries->type.shape && x->type.dims()[1] == queries->type.dims()[1]) return x;
  Value* heads = size_of(build, queries, 1);
  Value* group = build.binary(kDiv, heads, size_of(build, x, 1));
  return build.add(ops::Gather{.axis = 1}, {x, build.binary(kDiv, count_up_to(build, heads), group)});
}

// Whether an input is [batch, sequence, heads * size], and not [batch, heads, sequence, size].
bool is_merged(const Value* x, int64_t heads) {
  if (!x->type.shape) return heads != 0;
  require(x->type.rank() == 3 || x->type.rank() == 4, "an input is {}, expected rank 3 or 4", x->type);
  return x->type.rank() == 3;
}

// The keys or values with a head axis, after those of the past.
Value* present(OnnxNode& node, AttentionInput current, AttentionInput past, int64_t heads) {
  Value* x = node.input(current);
  if (is_merged(x, heads)) x = split_heads(node.build, x, heads);
  return node.optional_input(past) ? node.build.concat({node.input(past), x}, 2) : x;
}

// The runtime's Attention serves unless the scores are capped or asked for. Then it is spelled out.
Lowered lower_attention(OnnxNode& node) {
  Builder& build = node.build;
  ops::Attention core{.scale = node.real("scale").value_or(0),
                      .heads = node.integer("q_num_heads").value_or(0),
                      .key_heads = node.integer("kv_num_heads").value_or(0)};
  const bool causal = node.flag("is_causal", false);
  const float cap = node.real("softcap").value_or(0);
  const int64_t stage = node.integer("qk_matmul_output_mode").value_or(0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode is {}, expected 0 to 3", stage);
  node.ignore("softmax_precision");  // No kernel computes a softmax in less than f32.

  Value* queries = node.input(kQueries);
  core.merged_output = is_merged(queries, core.heads);
  Value* keys = present(node, kKeys, kPastKeys, core.key_heads);
  Value* values = present(node, kValues, kPastValues, core.key_heads);
  Lowered outputs{nullptr, keys, values};
  if (cap <= 0 && node.output_count() <= outputs.size()) {
    core.causal = causal && !node.optional_input(kPastKeys);
    if (!node.optional_input(kPastKeys)) keys = node.input(kKeys);
    if (!node.optional_input(kPastValues)) values = node.input(kValues);
    std::vector<Value*> inputs{queries, keys, build.cast(values, queries->element())};
    if (Value* mask = mask_for(node, queries, keys, causal && !core.causal)) inputs.push_back(mask);
    outputs[0] = build.add(core, inputs);
    return outputs;
  }

  if (core.merged_output) queries = split_heads(build, queries, core.heads);
  const auto stages = score_stages(build, queries, for_each_query_head(build, keys, queries),
                                   mask_for(node, queries, keys, causal), core.scale, cap);
  values = for_each_query_head(build, build.cast(values, queries->element()), queries);
  outputs[0] = build.add(ops::MatMul{}, {stages.back(), values});
  if (core.merged_output) outputs[0] = build.reshape(build.transpose(outputs[0], {0, 2, 1, 3}), {0, 0, -1});
  outputs.push_back(stages[stage]);
  return outputs;
}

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

constexpr OnnxOperator kOperators[] = {
    {"Attention", 23, lower_attention},
    {"RotaryEmbedding", 23, lower_rotary_embedding},
};

}  // namespace

std::span<const OnnxOperator> attention_operators() { return kOperators; }

}  // namespace onnxplan::importer
