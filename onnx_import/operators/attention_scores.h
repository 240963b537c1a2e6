#pragma once

#include "onnx_import/onnx_node.h"
#include "runtime/ops/attention/attention.h"

// Attention in separate steps, for the nodes that show or change its scores.
namespace onnxplan::importer {

// Whether an input is [batch, sequence, heads * size], and not [batch, heads, sequence, size].
bool is_merged(const Value* x, int64_t heads);
// [batch, sequence, heads * size] becomes [batch, sequence, heads, size].
Value* with_head_axis(Builder& build, Value* x, int64_t heads);
// [batch, heads, sequence, size], whether or not x is merged.
Value* by_heads(Builder& build, Value* x, int64_t heads);
Value* size_of(Builder& build, Value* x, int64_t axis);  // As a scalar.
Value* count_up_to(Builder& build, Value* count);

// Each step takes and gives [batch, heads, queries, keys].
class ScoreSteps {
 public:
  // `inputs` are the operator's, each with a head axis.
  ScoreSteps(Builder& build, const ops::Attention& op, std::vector<Value*> inputs);

  Value* products() const;
  Value* capped(Value* products) const;
  // The mask, with minus infinity for the keys that a query's position hides. Null if it would be all zeros.
  Value* bias() const;
  // The softmax in that precision, with zeros for the rows that `bias` hides whole.
  Value* weights(Value* scores, Value* bias, ElementType precision) const;
  Value* mixture(Value* weights) const;  // The operator's output.

 private:
  Value* for_each_query_head(Value* x) const;
  Value* seen_keys() const;

  Builder& build_;
  ops::Attention op_;
  std::vector<Value*> inputs_;
  Value* queries_;
};

// 0 where a bool mask is true, and minus infinity elsewhere. Any other mask is only cast.
Value* additive(Builder& build, Value* mask, ElementType element);

}  // namespace onnxplan::importer
