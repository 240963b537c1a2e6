#include "onnx_import/element_types.h"
#include "onnx_import/families.h"
#include "runtime/ops/reductions/cumulate.h"
#include "runtime/ops/reductions/ngram_counts.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::importer {
namespace {

using ops::Reduce;
using Kind = Reduce::Kind;

Value* reduce(OnnxNode& node, Reduce::Kind kind) {
  const Reduce op{
      .kind = kind,
      .keep_dims = node.flag("keepdims", true),
      .when_no_axes = node.flag("noop_with_empty_axes", false) ? Reduce::Axes::kNone : Reduce::Axes::kAll};
  return node.build.add(op, {node.input(0), node.input_or_integers(1, "axes")});
}

// Explicit axes can follow a change of layout.
Value* pool_globally(Builder& build, Reduce::Kind kind, Value* x) {
  if (!x->type.shape || x->type.rank() <= 2) {
    return build.add(Reduce{.kind = kind, .when_no_axes = Reduce::Axes::kSpatial}, {x});
  }
  std::vector<int64_t> axes;
  for (size_t axis = 2; axis < x->type.rank(); ++axis) axes.push_back(static_cast<int64_t>(axis));
  return build.add(Reduce{.kind = kind}, {x, build.integers(axes)});
}

template <Reduce::Kind kKind>
Lowered lower_reduce(OnnxNode& node) {
  return {reduce(node, kKind)};
}

template <Reduce::Kind kKind>
Lowered lower_global_pool(OnnxNode& node) {
  return {pool_globally(node.build, kKind, node.input(0))};
}

Lowered lower_global_lp_pool(OnnxNode& node) {
  Builder& build = node.build;
  Value* x = node.input(0);
  const int64_t p = node.integer("p").value_or(2);
  require(p >= 1, "p is {}, expected 1 or more", p);
  if (p <= 2) return {pool_globally(build, p == 1 ? Kind::kL1 : Kind::kL2, x)};

  // Powers soon leave a half's range.
  const ElementType wide = at_least_f32(x->element());
  const auto raise = [&](Value* base, double exponent) {
    return build.binary(kernels::BinaryFunction::kPow, base, build.scalar(wide, exponent));
  };
  Value* sum = pool_globally(build, Kind::kL1, raise(build.cast(x, wide), static_cast<double>(p)));
  return {build.cast(raise(sum, 1 / static_cast<double>(p)), x->element())};
}

template <bool kMultiplies>
Lowered lower_cumulate(OnnxNode& node) {
  return {node.build.add(node.read(ops::Cumulate{.multiplies = kMultiplies}), node.inputs())};
}

Lowered lower_log_cumulative_sum(OnnxNode& node) {
  Value* axis = node.build.integer(node.integer("axis").value_or(0));
  const TensorType& x = node.input(0)->type;
  if (x.shape) normalize_axis(axis->tensor().get<int64_t>(0), x.rank());
  return {node.build.add(ops::Cumulate{.in_logarithms = true}, {node.input(0), axis})};
}

Lowered lower_tf_idf(OnnxNode& node) {
  using enum kernels::BinaryFunction;
  Builder& build = node.build;
  if (node.words("pool_strings")) unsupported("strings are not supported");
  const std::string mode = node.required("mode", &OnnxNode::word);
  require(mode == "TF" || mode == "IDF" || mode == "TFIDF", "mode is '{}', expected TF, IDF or TFIDF", mode);
  const std::vector<float> weights = node.reals("weights").value_or(std::vector<float>{});

  Value* counts = build.add(node.read<ops::NgramCounts>(), {node.input(0)});
  if (mode == "IDF") counts = build.binary(kMin, counts, build.scalar(ElementType::kF32, 1));
  // Weights go by output column, as in onnxruntime.
  return {mode == "TF" || weights.empty() ? counts : build.binary(kMul, counts, build.reals(weights))};
}

constexpr OnnxOperator kReductionOperators[] = {
    {"CumProd", 26, lower_cumulate<true>},
    {"CumSum", 11, lower_cumulate<false>},
    {"GlobalAveragePool", 1, lower_global_pool<Kind::kMean>},
    {"GlobalLpPool", 1, lower_global_lp_pool},
    {"GlobalMaxPool", 1, lower_global_pool<Kind::kMax>},
    {"LogCumSumExp", 29, lower_log_cumulative_sum},
    {"ReduceL1", 1, lower_reduce<Kind::kL1>},
    {"ReduceL2", 1, lower_reduce<Kind::kL2>},
    {"ReduceLogSum", 1, lower_reduce<Kind::kLogSum>},
    {"ReduceLogSumExp", 1, lower_reduce<Kind::kLogSumExp>},
    {"ReduceMax", 1, lower_reduce<Kind::kMax>},
    {"ReduceMean", 1, lower_reduce<Kind::kMean>},
    {"ReduceMin", 1, lower_reduce<Kind::kMin>},
    {"ReduceProd", 1, lower_reduce<Kind::kProd>},
    {"ReduceSum", 1, lower_reduce<Kind::kSum>},
    {"ReduceSumSquare", 1, lower_reduce<Kind::kSumSquare>},
    {"TfIdfVectorizer", 9, lower_tf_idf, "integer tokens only"},
};

}  // namespace

std::span<const OnnxOperator> reduction_operators() { return kReductionOperators; }

}  // namespace onnxplan::importer
