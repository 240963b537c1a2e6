#include "onnx_import/operators/attention_scores.h"

#include <cmath>

#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/generators/patterns.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;
using enum kernels::UnaryFunction;
using ops::Attention;

}  // namespace

Value* count_up_to(Builder& build, Value* count) {
  return build.add(ops::Range{}, {build.integer(0), count, build.integer(1)});
}

bool is_merged(const Value* x, int64_t heads) {
  if (!x->type.shape) return heads != 0;
  require(x->type.rank() == 3 || x->type.rank() == 4, "an input is {}, expected rank 3 or 4", x->type);
  return x->type.rank() == 3;
}

Value* with_head_axis(Builder& build, Value* x, int64_t heads) {
  require(heads >= 1, "an input has rank 3, so the number of heads must be given");
  Value* size = build.binary(kDiv, build.shape_of(x, 2), build.integers({heads}));
  return build.add(ops::Reshape{}, {x, build.concat({build.integers({0, 0, heads}), size}, 0)});
}

Value* by_heads(Builder& build, Value* x, int64_t heads) {
  return is_merged(x, heads) ? build.transpose(with_head_axis(build, x, heads), {0, 2, 1, 3}) : x;
}

Value* size_of(Builder& build, Value* x, int64_t axis) {
  return build.add(ops::Gather{}, {build.shape_of(x), build.integer(axis)});
}

Value* additive(Builder& build, Value* mask, ElementType element) {
  if (mask->element() != ElementType::kBool) return build.cast(mask, element);
  return build.add(ops::Where{}, {mask, build.scalar(element, 0), build.scalar(element, -INFINITY)});
}

ScoreSteps::ScoreSteps(Builder& build, const ops::Attention& op, std::vector<Value*> inputs)
    : build_(build), op_(op), inputs_(std::move(inputs)), queries_(inputs_[Attention::kQueries]) {
  inputs_.resize(Attention::kEnds + 1);
}

Value* ScoreSteps::products() const {
  Value* queries = queries_;
  if (op_.scale == 0) {
    Value* root = build_.unary({kSqrt}, build_.cast(size_of(build_, queries, 3), queries->element()));
    queries = build_.binary(kDiv, queries, root);
  }
  return build_.add(ops::MatMul{.rhs_transposed = true, .scale = op_.scale != 0 ? op_.scale : 1},
                    {queries, for_each_query_head(inputs_[Attention::kKeys])});
}

Value* ScoreSteps::capped(Value* products) const {
  if (op_.cap <= 0) return products;
  return build_.unary({kAffine, op_.cap},
                      build_.unary({kTanh}, build_.unary({kAffine, 1 / op_.cap}, products)));
}

Value* ScoreSteps::bias() const {
  Value* seen = seen_keys();
  if (!seen) return inputs_[Attention::kMask];
  Value* hiding = additive(build_, seen, queries_->element());
  return inputs_[Attention::kMask] ? build_.binary(kAdd, inputs_[Attention::kMask], hiding) : hiding;
}

Value* ScoreSteps::weights(Value* scores, Value* bias, ElementType precision) const {
  Value* shares = build_.add(ops::Softmax{}, {build_.cast(scores, precision)});
  if (!bias) return shares;
  if (!bias->type.has_rank(0))
    bias = build_.add(ops::Reduce{.kind = ops::Reduce::Kind::kMax}, {bias, build_.integers({-1})});
  Value* is_hidden = build_.binary(kEqual, bias, build_.scalar(bias->element(), -INFINITY));
  return build_.add(ops::Where{}, {is_hidden, build_.scalar(precision, 0), shares});
}

Value* ScoreSteps::mixture(Value* weights) const {
  Value* y = build_.add(ops::MatMul{}, {build_.cast(weights, queries_->element()),
                                        for_each_query_head(inputs_[Attention::kValues])});
  return op_.merged_output ? build_.reshape(build_.transpose(y, {0, 2, 1, 3}), {0, 0, -1}) : y;
}

// Repeats each head of keys or values for the query heads that share it.
Value* ScoreSteps::for_each_query_head(Value* x) const {
  if (x->type.shape && queries_->type.shape && x->type.dims()[1] == queries_->type.dims()[1]) return x;
  Value* heads = size_of(build_, queries_, 1);
  Value* group = build_.binary(kDiv, heads, size_of(build_, x, 1));
  return build_.add(ops::Gather{.axis = 1}, {x, build_.binary(kDiv, count_up_to(build_, heads), group)});
}

// Follows Attention::seen_keys. Null if every query sees every key.
Value* ScoreSteps::seen_keys() const {
  if (!op_.has_window() && !op_.padded) return nullptr;
  Value* query_count = size_of(build_, queries_, 2);
  Value* ends =
      inputs_[Attention::kEnds] ? build_.unsqueeze(inputs_[Attention::kEnds], {1, 2, 3}) : query_count;
  Value* positions = build_.binary(kAdd, build_.unsqueeze(count_up_to(build_, query_count), {1}),
                                   build_.binary(kSub, ends, query_count));
  Value* keys = count_up_to(build_, size_of(build_, inputs_[Attention::kKeys], 2));
  Value* ahead = build_.binary(kSub, keys, positions);

  Value* seen = op_.padded ? build_.binary(kLess, keys, ends) : nullptr;
  const auto limit = [&](kernels::BinaryFunction comparison, int64_t bound) {
    Value* within = build_.binary(comparison, ahead, build_.integer(bound));
    seen = seen ? build_.binary(kAnd, seen, within) : within;
  };
  if (op_.causal || op_.right_window >= 0) limit(kLessOrEqual, op_.causal ? 0 : op_.right_window);
  if (op_.left_window >= 0) limit(kGreaterOrEqual, -op_.left_window);
  return seen;
}

}  // namespace onnxplan::importer
