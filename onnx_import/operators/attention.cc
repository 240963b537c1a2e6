#include <cmath>

#include "onnx_import/element_types.h"
#include "onnx_import/families.h"
#include "onnx_import/operators/attention_scores.h"
#include "onnx_import/subgraph.h"
#include "runtime/ops/movement/pad.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;
using ops::Attention;

enum AttentionInput : uint8_t { kQueries, kKeys, kValues, kMask, kPastKeys, kPastValues, kKeyCounts };

// The keys or values with a head axis, after those of the past.
Value* present(OnnxNode& node, AttentionInput current, AttentionInput past, int64_t heads) {
  Value* x = by_heads(node.build, node.input(current), heads);
  return node.optional_input(past) ? node.build.concat({node.input(past), x}, 2) : x;
}

// Sets the scale, and returns the queries that go with it: the runtime takes a scale of 0 for the default.
Value* read_scale(OnnxNode& node, Attention& core) {
  const std::optional<float> scale = node.real("scale");
  core.scale = scale.value_or(0);
  Value* queries = node.input(kQueries);
  return scale == 0 ? node.build.binary(kMul, queries, node.build.scalar(queries->element(), 0)) : queries;
}

std::optional<ElementType> read_precision(OnnxNode& node) {
  const std::optional<ElementType> precision = node.element("softmax_precision");
  require(!precision || is_float(*precision), "softmax_precision is {}, expected a float",
          precision.value_or(ElementType::kF32));
  return precision;
}

// Whether a softmax in that precision loses more than the runtime's, which is no worse than its inputs.
bool is_coarser(ElementType precision, ElementType element) {
  return precision != element && onnxplan::size_of(precision) <= onnxplan::size_of(element);
}

int64_t read_window(OnnxNode& node, std::string_view name) {
  const int64_t size = node.integer(name).value_or(-1);
  require(size >= -1, "{} is {}, expected -1 or more", name, size);
  return size;
}

// From opset 24 on, the keys past the mask's last column are hidden.
Value* read_mask(OnnxNode& node, Value* keys) {
  Builder& build = node.build;
  Value* given = node.optional_input(kMask);
  if (!given) return nullptr;
  Value* mask = additive(build, given, keys->element());
  if (node.opset() < 24 || mask->type.has_rank(0)) return mask;
  Value* missing = build.binary(kSub, size_of(build, keys, 2), build.shape_of(mask, -1));
  if (missing->is_known() && missing->tensor().size() == 1 && missing->tensor().get<int64_t>(0) == 0)
    return mask;
  Value* pads = build.concat({build.integers({0}), build.binary(kMax, missing, build.integers({0}))}, 0);
  return build.add(ops::Pad{}, {mask, pads, build.scalar(mask->element(), -INFINITY), build.integers({-1})});
}

// The queries follow the past, or are the last of the keys that a fixed cache holds. Null if it does not
// matter.
Value* read_ends(OnnxNode& node, const Attention& core) {
  Value* past = node.optional_input(kPastKeys);
  Value* counts = node.optional_input(kKeyCounts);
  require(!past == !node.optional_input(kPastValues), "past_key and past_value must be given together");
  require(!past || !counts, "nonpad_kv_seqlen cannot be given with past_key");
  if (!past || !core.has_window()) return counts;
  Builder& build = node.build;
  return build.binary(kAdd, build.shape_of(past, 2, 3), size_of(build, node.input(kQueries), -2));
}

// The runtime's Attention gives the result, unless the softmax is to be coarse. Scores that the node shows
// are worked out beside it, and swept away if nothing reads them.
Lowered lower_attention(OnnxNode& node) {
  Builder& build = node.build;
  Attention core{
      .heads = node.integer("q_num_heads").value_or(0),
      .key_heads = node.integer("kv_num_heads").value_or(0),
      .causal = node.flag("is_causal", false),
      .left_window = read_window(node, "left_window_size"),
      .right_window = read_window(node, "right_window_size"),
      .padded = node.optional_input(kKeyCounts) != nullptr,
      .cap = node.real("softcap").value_or(0),
      .guard = node.optional_input(kMask) ? Attention::Guard::kMaskedRows : Attention::Guard::kNone};
  const int64_t stage = node.integer("qk_matmul_output_mode").value_or(0);
  require(stage >= 0 && stage <= 3, "qk_matmul_output_mode is {}, expected 0 to 3", stage);

  Value* queries = read_scale(node, core);
  const ElementType element = queries->element();
  const ElementType precision = read_precision(node).value_or(element);
  core.merged_output = is_merged(queries, core.heads);
  Value* ends = read_ends(node, core);
  Value* keys = present(node, kKeys, kPastKeys, core.key_heads);
  Value* values = present(node, kValues, kPastValues, core.key_heads);
  Value* mask = read_mask(node, keys);

  const bool has_past = node.optional_input(kPastKeys) != nullptr;
  std::vector<Value*> inputs{queries,
                             has_past ? keys : node.input(kKeys),
                             build.cast(has_past ? values : node.input(kValues), element),
                             mask,
                             nullptr,
                             ends};
  while (inputs.back() == nullptr) inputs.pop_back();
  Lowered outputs{build.add(core, inputs), keys, values};
  if (node.output_count() <= outputs.size() && !is_coarser(precision, element)) return outputs;

  const ScoreSteps steps(
      build, core,
      {by_heads(build, queries, core.heads), keys, build.cast(values, element), mask, nullptr, ends});
  Value* products = steps.products();
  Value* capped = steps.capped(products);
  Value* bias = steps.bias();
  Value* scores = bias ? build.binary(kAdd, capped, bias) : capped;
  Value* weights = build.cast(steps.weights(scores, bias, precision), element);
  if (is_coarser(precision, element)) outputs[0] = steps.mixture(weights);
  outputs.push_back(std::array{products, capped, scores, weights}[stage]);
  return outputs;
}

// Passes x through the node's graph of that name, if it has one.
Value* modified(OnnxNode& node, std::string_view name, Value* x) {
  if (!node.has_attribute(name)) return x;
  const Lowered results =
      node.subgraph(name)->lower_into(node.build.graph(), {&x, 1}, [](Value* outer) { return outer; });
  require(results.size() == 1, "{} has {} outputs, expected 1", name, results.size());
  return results[0];
}

Lowered lower_flex_attention(OnnxNode& node) {
  Builder& build = node.build;
  Attention core;
  const std::vector<Value*> inputs{read_scale(node, core), node.input(kKeys), node.input(kValues)};
  for (const Value* input : inputs)
    require(!input->type.shape || input->type.has_rank(4), "an input is {}, expected rank 4", input->type);
  const ElementType element = inputs[kQueries]->element();
  const ElementType precision = read_precision(node).value_or(at_least_f32(element));
  Value* plain = build.add(core, inputs);  // It checks the operands in either case.
  if (!node.has_attribute("score_mod") && !node.has_attribute("prob_mod") && !is_coarser(precision, element))
    return {plain};

  const ScoreSteps steps(build, core, inputs);
  Value* scores = modified(node, "score_mod", build.cast(steps.products(), precision));
  return {steps.mixture(modified(node, "prob_mod", steps.weights(scores, nullptr, precision)))};
}

constexpr OnnxOperator kAttentionOperators[] = {
    {"Attention", 23, lower_attention},
    {"FlexAttention", 1, lower_flex_attention, "", "ai.onnx.preview"},
};

}  // namespace

std::span<const OnnxOperator> attention_operators() { return kAttentionOperators; }

}  // namespace onnxplan::importer
