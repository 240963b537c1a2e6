// Layers that take the state that earlier tokens left, and give the next one.
#include "onnx_import/body.h"
#include "onnx_import/families.h"
#include "onnx_import/operators/attention_scores.h"
#include "runtime/ops/control/control_flow.h"
#include "runtime/ops/generators/patterns.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;
using enum kernels::UnaryFunction;
using enum ElementType;

Value* zeros(Builder& build, ElementType element, const std::vector<Value*>& sizes) {
  return build.add(ops::Expand{}, {build.scalar(element, 0), build.concat(sizes, 0)});
}

Value* reshaped(Builder& build, Value* x, const std::vector<Value*>& sizes) {
  return build.add(ops::Reshape{.allow_zero = true}, {x, build.concat(sizes, 0)});
}

Lowered lower_causal_conv(OnnxNode& node) {
  Builder& build = node.build;
  const std::string activation = node.word("activation").value_or("none");
  require(activation == "none" || activation == "silu" || activation == "swish",
          "activation is '{}', expected none, silu or swish", activation);
  Value* x = node.input(0);
  const Shape& filters = node.input(1)->type.dims();
  require(filters.size() == 3, "the weights are {}, expected rank 3", node.input(1)->type);
  // Conv refuses to give no output. One more, which is then dropped, lets a chunk be empty.
  const bool may_be_empty = !x->type.has_rank(3) || !below(0, x->type.dims()[2]);
  const ops::Conv conv{
      .window = {.dilations = {node.integer("dilation").value_or(1)}, .pads = {0, may_be_empty ? 1 : 0}},
      .groups = filters[0].number()};
  conv.window.check(1);
  const int64_t history = conv.window.reach(0, filters[2]).number() - 1;

  Value* past = node.optional_input(3);
  if (!past) past = zeros(build, x->element(), {build.shape_of(x, 0, 2), build.integers({history})});
  require(!past->type.shape || (past->type.has_rank(3) && !differ(past->type.dims()[2], history)),
          "past_state is {}, expected {} samples of each channel", past->type, history);
  Value* samples = build.concat({past, x}, 2);
  Value* y = build.add(conv, {samples, node.input(1), node.optional_input(2)});
  if (may_be_empty) y = build.slice(y, 2, 0, -1);
  return {activation == "none" ? y : build.unary({kSwish, 1}, y),
          build.add(ops::Slice{},
                    {samples, build.shape_of(x, 2), build.integers({INT64_MAX}), build.integers({2})})};
}

// LinearAttention's inputs in f32, each as [batch, tokens, state heads, rows, columns].
struct Tokens {
  enum Input : uint8_t { kQuery, kKey, kValue, kPast, kDecay, kRate };

  explicit Tokens(OnnxNode& node) {
    Builder& build = node.build;
    const int64_t query_heads = node.required("q_num_heads", &OnnxNode::integer);
    const int64_t key_heads = node.required("kv_num_heads", &OnnxNode::integer);
    const int64_t value_heads = node.integer("v_num_heads").value_or(0);
    heads = value_heads != 0 ? value_heads : key_heads;
    require(query_heads >= 1 && key_heads >= 1 && heads >= 1 && query_heads % key_heads == 0 &&
                heads % key_heads == 0 && (value_heads == 0 || query_heads == key_heads),
            "{} query heads, {} key heads and {} value heads do not fit together", query_heads, key_heads,
            heads);

    // The rows of a head's matrix are the query heads that read it.
    const auto by_heads = [&](Input input, int64_t count, int64_t rows) {
      Value* x = with_head_axis(build, build.cast(node.input(input), kF32), checked_multiply(count, rows));
      x = reshaped(build, x, {build.shape_of(x, 0, 2), build.integers({count, rows}), build.shape_of(x, 3)});
      if (count == heads) return x;
      Value* all = build.add(ops::Range{}, {build.integer(0), build.integer(heads), build.integer(1)});
      return build.add(ops::Gather{.axis = 2}, {x, build.binary(kDiv, all, build.integer(heads / count))});
    };
    queries = by_heads(kQuery, key_heads, query_heads / key_heads);
    keys = by_heads(kKey, key_heads, 1);
    values = by_heads(kValue, heads, 1);

    const std::string rule = node.word("update_rule").value_or("gated_delta");
    require(rule == "linear" || rule == "gated" || rule == "delta" || rule == "gated_delta",
            "update_rule is '{}', expected linear, gated, delta or gated_delta", rule);
    require(rule.starts_with("gated") == (node.optional_input(kDecay) != nullptr),
            "decay must be given for the gated rules, and only for them");
    require(rule.ends_with("delta") == (node.optional_input(kRate) != nullptr),
            "beta must be given for the delta rules, and only for them");
    if (node.optional_input(kDecay))
      decays = build.unary({kExp}, build.transpose(by_heads(kDecay, heads, 1), {0, 1, 2, 4, 3}));
    if (Value* beta = node.optional_input(kRate)) rates = build.unsqueeze(build.cast(beta, kF32), {3, 4});
  }

  int64_t heads = 0;
  Value* queries = nullptr;
  Value* keys = nullptr;
  Value* values = nullptr;
  Value* decays = nullptr;
  Value* rates = nullptr;
};

// A loop's body: takes the state through one token, and gives the next state and that token's output.
Lowered recur(const Tokens& tokens, Body& body, Value* position, Value* state) {
  Builder build(body.graph());
  const auto at_token = [&](Value* x) {
    return build.add(ops::Gather{.axis = 1}, {body.bring_in(x), position});
  };
  Value* key = at_token(tokens.keys);
  Value* update = at_token(tokens.values);
  if (tokens.decays) state = build.binary(kMul, state, at_token(tokens.decays));
  if (tokens.rates) {
    Value* error = build.binary(kSub, update, build.add(ops::MatMul{}, {key, state}));
    update = build.binary(kMul, error, at_token(tokens.rates));
  }
  state = build.binary(kAdd, state, build.add(ops::MatMul{.lhs_transposed = true}, {key, update}));
  return {build.scalar(ElementType::kBool, 1), state,
          build.add(ops::MatMul{}, {at_token(tokens.queries), state})};
}

Lowered lower_linear_attention(OnnxNode& node) {
  Builder& build = node.build;
  node.ignore("chunk_size");  // A hint.
  const Tokens tokens(node);
  Value* queries = tokens.queries;
  Value* past = node.optional_input(Tokens::kPast);
  const ElementType element = node.input(Tokens::kQuery)->element();
  const ElementType state_element = past ? past->element() : element;
  Value* state_sizes = build.concat({build.shape_of(queries, 0, 1), build.integers({tokens.heads}),
                                     build.shape_of(queries, 4), build.shape_of(tokens.values, 4)},
                                    0);
  Value* first = past ? build.cast(past, kF32) : zeros(build, kF32, {state_sizes});

  const bool shows_states = node.output_count() > 2;
  const Lowered results =
      add_loop(build, size_of(build, queries, 1), nullptr, {&first, 1}, [&](Body& body, auto inputs) {
        Lowered outputs = recur(tokens, body, inputs[0], inputs[ops::Loop::kFirstCarried]);
        if (shows_states) outputs.push_back(outputs[1]);
        return outputs;
      });

  // A loop of no trips cannot tell its results' sizes, so they are stated.
  Value* count = build.shape_of(queries, 1, 2);
  Value* width =
      build.binary(kMul, build.binary(kMul, build.shape_of(queries, 2, 3), build.shape_of(queries, 3, 4)),
                   build.shape_of(tokens.values, 4));
  Value* y =
      build.transpose(reshaped(build, results[1], {count, build.shape_of(queries, 0, 1), width}), {1, 0, 2});
  const float scale = node.real("scale").value_or(0);
  y = scale != 0 ? build.unary({kAffine, scale}, y)
                 : build.binary(kDiv, y, build.unary({kSqrt}, build.cast(size_of(build, queries, 4), kF32)));
  Lowered outputs{build.cast(y, element), build.cast(results[0], state_element)};
  if (shows_states) {
    Value* states = build.transpose(reshaped(build, results[2], {count, state_sizes}), {1, 0, 2, 3, 4});
    outputs.push_back(build.cast(states, state_element));
  }
  return outputs;
}

constexpr OnnxOperator kStatefulLayerOperators[] = {
    {"CausalConvWithState", 27, lower_causal_conv},
    {"LinearAttention", 27, lower_linear_attention, "Runs as a loop over the tokens."},
};

}  // namespace

std::span<const OnnxOperator> stateful_layer_operators() { return kStatefulLayerOperators; }

}  // namespace onnxplan::importer
