// The forms of attention that onnxruntime's optimizer and quantizer write.
#include "onnx_import/families.h"
#include "onnx_import/operators/attention_scores.h"
#include "onnx_import/operators/integer_sums.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/movement/concat.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/products/matmul.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;
using ops::Attention;

// Null stands for what a node leaves out.
struct FusedOperands {
  std::array<Value*, 3> parts;  // Queries, keys and values.
  Value* padding = nullptr;
  Value* bias = nullptr;
  Value* past_keys = nullptr;
  Value* past_values = nullptr;
};

int64_t read_heads(OnnxNode& node) {
  const int64_t heads = node.required("num_heads", &OnnxNode::integer);
  require(heads >= 1, "num_heads is {}, expected 1 or more", heads);
  return heads;
}

// Which keys count, as truths that broadcast to [batch, heads, queries, keys].
Value* unpadded_keys(Builder& build, Value* padding, Value* queries, Value* key_count) {
  if (padding->type.has_rank(2) || padding->type.has_rank(3)) {
    Value* kept = build.binary(kGreater, padding, build.scalar(padding->element(), 0));
    return padding->type.has_rank(2) ? build.unsqueeze(kept, {1, 2}) : build.unsqueeze(kept, {1});
  }
  if (!padding->type.has_rank(1))
    unsupported("the mask is {}, and only ranks 1 to 3 are supported", padding->type);
  // It lists where each sequence ends, and may then list where each starts.
  Value* shape =
      build.concat({build.integers({-1}), build.shape_of(queries, 0, 1), build.integers({1, 1, 1})}, 0);
  Value* bounds = build.add(ops::Reshape{}, {build.cast(padding, ElementType::kI64), shape});
  Value* with_starts = build.concat({bounds, build.binary(kSub, bounds, bounds)}, 0);
  const auto bound = [&](int64_t row) {
    return build.squeeze(build.slice(with_starts, 0, row, row + 1), {0});
  };
  Value* keys = count_up_to(build, key_count);
  return build.binary(kAnd, build.binary(kLess, keys, bound(0)),
                      build.binary(kGreaterOrEqual, keys, bound(1)));
}

bool are_equally_long(const Value* a, const Value* b) {
  return a->type.has_rank(3) && b->type.has_rank(3) && a->type.dims()[1] == b->type.dims()[1];
}

// The causal mask where the new keys may outnumber the queries. onnxruntime then lets the last query see all.
Value* earlier_keys(Builder& build, Value* queries, Value* key_count, Value* past_keys) {
  Value* count = size_of(build, queries, -2);
  Value* rows = build.unsqueeze(count_up_to(build, count), {1});
  Value* positions = past_keys ? build.binary(kAdd, rows, size_of(build, past_keys, 2)) : rows;
  Value* is_last = build.binary(kEqual, rows, build.binary(kSub, count, build.integer(1)));
  return build.binary(kOr, build.binary(kLessOrEqual, count_up_to(build, key_count), positions), is_last);
}

// Returns the output, and the keys and values with their past. Padding lowers a score by a finite amount, so
// a sequence that is all padding still gives numbers.
Lowered attend(OnnxNode& node, const FusedOperands& in) {
  Builder& build = node.build;
  const int64_t heads = read_heads(node);
  const float lowering = node.real("mask_filter_value").value_or(-10000);
  const bool is_causal = node.flag("unidirectional", false);
  auto [queries, keys, values] = in.parts;
  const Attention core{.scale = node.real("scale").value_or(0),
                       .heads = heads,
                       .merged_output = true,
                       .causal = is_causal && are_equally_long(queries, keys)};
  require(!in.past_keys == !in.past_values, "past_key and past_value must be given together");
  Value* all_keys = by_heads(build, keys, heads);
  Value* all_values = by_heads(build, values, heads);
  if (in.past_keys) {
    keys = all_keys = build.concat({in.past_keys, all_keys}, 2);
    values = all_values = build.concat({in.past_values, all_values}, 2);
  }

  const ElementType element = queries->element();
  Value* mask = in.bias;
  const auto add_to_mask = [&](Value* added) { mask = mask ? build.binary(kAdd, mask, added) : added; };
  if (in.padding) {
    Value* kept = unpadded_keys(build, in.padding, queries, size_of(build, keys, -2));
    add_to_mask(build.add(ops::Where{}, {kept, build.scalar(element, 0), build.scalar(element, lowering)}));
  }
  if (is_causal && !core.causal)
    add_to_mask(
        additive(build, earlier_keys(build, queries, size_of(build, keys, -2), in.past_keys), element));
  Value* ends = core.causal && in.past_keys ? build.shape_of(keys, 2, 3) : nullptr;
  std::vector<Value*> inputs{queries, keys, values, mask, nullptr, ends};
  while (inputs.back() == nullptr) inputs.pop_back();
  return {build.add(core, inputs), all_keys, all_values};
}

// The columns of the queries, the keys and the values, from something that has them side by side.
std::array<Value*, 3> thirds(OnnxNode& node, Value* x) {
  std::vector<Value*> inputs{x};
  if (const auto sizes = node.integers("qkv_hidden_sizes")) inputs.push_back(node.build.integers(*sizes));
  const Lowered parts = node.build.add_node(ops::Split{.axis = -1}, inputs, 3).outputs;
  return {parts[0], parts[1], parts[2]};
}

// For the two operators that keep keys and values in one tensor.
Lowered attend_with_stacked_past(OnnxNode& node, FusedOperands in, Value* past) {
  if (node.flag("do_rotary", false)) unsupported("do_rotary is not supported");
  if (node.flag("past_present_share_buffer", false))
    unsupported("past_present_share_buffer is not supported");
  node.ignore("rotary_embedding_dim");
  Builder& build = node.build;
  if (past) {
    in.past_keys = build.squeeze(build.slice(past, 0, 0, 1), {0});
    in.past_values = build.squeeze(build.slice(past, 0, 1, 2), {0});
  }
  const Lowered results = attend(node, in);
  if (node.output_count() == 1) return {results[0]};
  return {results[0], build.concat({build.unsqueeze(results[1], {0}), build.unsqueeze(results[2], {0})}, 0)};
}

// Three products give dense results, where one would have to be cut up in every run.
Lowered projected_attention(OnnxNode& node) {
  Builder& build = node.build;
  FusedOperands in{thirds(node, node.input(1)), node.optional_input(3), node.optional_input(5)};
  for (Value*& part : in.parts) part = build.add(ops::MatMul{}, {node.input(0), part});
  if (Value* bias = node.optional_input(2)) {
    const auto biases = thirds(node, bias);
    for (size_t part = 0; part < 3; ++part) in.parts[part] = build.binary(kAdd, in.parts[part], biases[part]);
  }
  return attend_with_stacked_past(node, in, node.optional_input(4));
}

Lowered quantized_attention(OnnxNode& node) {
  Value* projected = scaled_product(node.build, {node.input(0), node.optional_input(6)}, node.input(3),
                                    {node.input(1), node.optional_input(7)}, node.input(4), node.input(2));
  return attend_with_stacked_past(node, {thirds(node, projected), node.optional_input(5)},
                                  node.optional_input(8));
}

Lowered multi_head_attention(OnnxNode& node) {
  if (!node.optional_input(2)) unsupported("packed queries, keys and values are not supported");
  if (node.inputs().size() > 8) unsupported("past_sequence_length and cache_indirection are not supported");
  if (node.output_count() > 3) unsupported("the output qk is not supported");
  Builder& build = node.build;
  FusedOperands in{{node.input(0), node.input(1), node.input(2)},
                   node.optional_input(4),
                   node.optional_input(5),
                   node.optional_input(6),
                   node.optional_input(7)};
  if (Value* bias = node.optional_input(3)) {
    Value* width = build.shape_of(in.parts[0], -1);
    Value* rest = build.binary(kSub, build.shape_of(bias), build.binary(kAdd, width, width));
    const Lowered biases =
        build.add_node(ops::Split{}, {bias, build.concat({width, width, rest}, 0)}, 3).outputs;
    // Keys and values with a head axis come from a cache, and already hold their bias.
    for (size_t part = 0; part < 3; ++part) {
      if (is_merged(in.parts[part], read_heads(node)))
        in.parts[part] = build.binary(kAdd, in.parts[part], biases[part]);
    }
  }
  return attend(node, in);
}

constexpr std::string_view kStackedLimits = "do_rotary, a shared buffer and masks of rank 4 are refused.";

constexpr OnnxOperator kFusedAttentionOperators[] = {
    {"Attention", 1, projected_attention, kStackedLimits, "com.microsoft"},
    {"MultiHeadAttention", 1, multi_head_attention,
     "Packed inputs, a shared buffer and the output qk are refused.", "com.microsoft"},
    {"QAttention", 1, quantized_attention, kStackedLimits, "com.microsoft"},
};

}  // namespace

std::span<const OnnxOperator> fused_attention_operators() { return kFusedAttentionOperators; }

}  // namespace onnxplan::importer
