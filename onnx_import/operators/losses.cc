#include "onnx_import/families.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;

// The node's other inputs are the labels and optionally a weight for each class.
Value* likelihood_loss(OnnxNode& node, Value* log_probabilities) {
  const std::string reduction = node.word("reduction").value_or("mean");
  require(reduction == "none" || reduction == "sum" || reduction == "mean",
          "reduction is '{}', expected none, sum or mean", reduction);
  Builder& build = node.build;
  Value* labels = build.cast(node.input(1), ElementType::kI64);
  const std::optional<int64_t> ignore_index = node.integer("ignore_index");
  Value* ignored = ignore_index ? build.binary(kEqual, labels, build.integer(*ignore_index))
                                : build.binary(kLess, labels, labels);
  const auto unless_ignored = [&](Value* x) {
    return build.add(ops::Where{}, {ignored, build.scalar(x->element(), 0), x});
  };

  labels = unless_ignored(labels);
  Value* picked =
      build.add(ops::GatherElements{.axis = 1}, {log_probabilities, build.unsqueeze(labels, {1})});
  Value* class_weights = node.optional_input(2);
  Value* weights = unless_ignored(class_weights != nullptr ? build.add(ops::Gather{}, {class_weights, labels})
                                                           : build.scalar(picked->element(), 1));
  Value* losses = build.unary({kernels::UnaryFunction::kNeg}, build.squeeze(picked, {1}));
  losses = build.binary(kMul, unless_ignored(losses), weights);
  if (reduction == "none") return losses;
  const auto total = [&](Value* x) { return build.add(ops::Reduce{.keep_dims = false}, {x}); };
  return reduction == "sum" ? total(losses) : build.binary(kDiv, total(losses), total(weights));
}

Lowered negative_log_likelihood(OnnxNode& node) { return {likelihood_loss(node, node.input(0))}; }

Lowered softmax_cross_entropy(OnnxNode& node) {
  Value* logs =
      node.build.add(ops::Softmax{.kind = ops::Softmax::Kind::kLogSoftmax, .axis = 1}, {node.input(0)});
  return {likelihood_loss(node, logs), logs};
}

constexpr OnnxOperator kLossOperators[] = {
    {"NegativeLogLikelihoodLoss", 12, negative_log_likelihood},
    {"SoftmaxCrossEntropyLoss", 12, softmax_cross_entropy},
};

}  // namespace

std::span<const OnnxOperator> loss_operators() { return kLossOperators; }

}  // namespace onnxplan::importer
