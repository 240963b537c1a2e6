#include "onnx_import/element_types.h"
#include "onnx_import/families.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/normalization/group_norm.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/normalization/lrn.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;
using kernels::UnaryFunction;

float read_epsilon(OnnxNode& node) { return node.real("epsilon").value_or(1e-5F); }

Value* shaped_like(Builder& build, Value* x, Value* model) {
  return build.add(ops::Reshape{.allow_zero = true}, {x, build.shape_of(model)});
}

template <ops::Softmax::Kind Kind>
Lowered softmax(OnnxNode& node) {
  const bool flattens = node.opset() < 13;
  ops::Softmax op{.kind = Kind, .axis = node.integer("axis").value_or(flattens ? 1 : -1)};
  const bool is_last = op.axis == -1 || node.input(0)->type.has_rank(static_cast<size_t>(op.axis) + 1);
  op.through_last_axis = flattens && !is_last;
  return {node.build.add(op, node.inputs())};
}

// Normalizes by the batch's own statistics, and also returns the running ones, updated.
Lowered batch_norm_in_training(OnnxNode& node, Value* x, const ops::BatchNorm& op, float momentum) {
  Builder& build = node.build;
  Value* planes = build.reshape(x, {0, 0, -1});
  const auto channel_means = [&](Value* values) {
    return build.add(ops::Reduce{.kind = ops::Reduce::Kind::kMean, .keep_dims = false},
                     {values, build.integers({0, 2})});
  };
  Value* mean = channel_means(planes);
  Value* centred = build.binary(kSub, planes, build.unsqueeze(mean, {1}));
  Value* variance = channel_means(build.binary(kMul, centred, centred));
  const auto blend = [&](Value* running, Value* current) {
    return build.binary(
        kAdd, build.unary({UnaryFunction::kAffine, momentum}, running),
        build.unary({UnaryFunction::kAffine, 1 - momentum}, build.cast(current, running->element())));
  };
  return {build.add(op, {x, node.input(1), node.input(2), mean, variance}), blend(node.input(3), mean),
          blend(node.input(4), variance)};
}

Lowered batch_norm_of(OnnxNode& node, Value* x) {
  const ops::BatchNorm op{.epsilon = read_epsilon(node)};
  const float momentum = node.real("momentum").value_or(0.9F);
  if (node.flag("training_mode", false)) return batch_norm_in_training(node, x, op, momentum);
  if (node.output_count() > 1) unsupported("training mode is not supported before opset 14");
  Builder& build = node.build;
  // Some exporters wrote spatial = 0 beside statistics that are per channel all the same.
  if (node.flag("spatial", true) || node.input(1)->type.has_rank(1))
    return {build.add(op, {x, node.input(1), node.input(2), node.input(3), node.input(4)})};

  // Each element of an image has statistics of its own, as if it were a channel.
  std::vector<Value*> flat{build.add(ops::Flatten{}, {x})};
  for (size_t index = 1; index < 5; ++index) flat.push_back(build.reshape(node.input(index), {-1}));
  return {shaped_like(build, build.add(op, flat), x)};
}

// A vector is a batch with one channel.
Lowered batch_norm(OnnxNode& node) {
  if (!node.input(0)->type.has_rank(1)) return batch_norm_of(node, node.input(0));
  Lowered results = batch_norm_of(node, node.build.unsqueeze(node.input(0), {1}));
  results[0] = node.build.squeeze(results[0], {1});
  return results;
}

// Statistics are never taken in less than f32, whatever stash_type asks for.
ops::LayerNorm read_layer_norm(OnnxNode& node) {
  return {.axis = node.integer("axis").value_or(-1), .epsilon = read_epsilon(node)};
}

Lowered layer_norm(OnnxNode& node) {
  Lowered results = node.build.add_node(read_layer_norm(node), node.inputs(), node.output_count()).outputs;
  const ElementType stash = node.element("stash_type").value_or(ElementType::kF32);
  for (Value*& statistic : std::span(results).subspan(1)) statistic = node.build.cast(statistic, stash);
  return results;
}

Lowered rms_norm(OnnxNode& node) {
  node.ignore("stash_type");
  ops::LayerNorm op = read_layer_norm(node);
  op.rms = true;
  Value* x = node.input(0);
  Value* scale = node.input(1);
  Builder& build = node.build;
  if (x->element() == scale->element()) return {build.add(op, {x, scale})};
  return {build.binary(kMul, build.cast(build.add(op, {x}), scale->element()), scale)};
}

// onnxruntime's name for it, which may also give the reciprocal of the root.
Lowered simplified_layer_norm(OnnxNode& node) {
  Lowered results = rms_norm(node);
  ops::LayerNorm op = read_layer_norm(node);
  op.rms = true;
  if (node.output_count() > 1) results.push_back(node.build.add_node(op, {node.input(0)}, 3).outputs[2]);
  return results;
}

// Its last output is the sum that it normalizes. The form with a root mean square has no shift.
template <bool Rms>
Lowered skip_layer_norm(OnnxNode& node) {
  Builder& build = node.build;
  Value* sum = build.binary(kAdd, node.input(0), node.input(1));
  if (Value* bias = node.optional_input(Rms ? 3 : 4)) sum = build.binary(kAdd, sum, bias);
  const ops::LayerNorm op{.epsilon = node.real("epsilon").value_or(1e-12F), .rms = Rms};
  Value* y = build.add(op, {sum, node.input(2), Rms ? nullptr : node.optional_input(3)});
  if (node.output_count() == 1) return {y};
  // The statistics are seldom read, and a node of their own is then swept away.
  const Lowered statistics = build.add_node(op, {sum}, 3).outputs;
  return {y, statistics[1], statistics[2], sum};
}

Lowered instance_norm(OnnxNode& node) {
  return {node.build.add(ops::GroupNorm{.epsilon = read_epsilon(node)}, node.inputs())};
}

Lowered group_norm(OnnxNode& node) {
  node.ignore("stash_type");
  ops::GroupNorm op{.groups = node.required("num_groups", &OnnxNode::integer), .epsilon = read_epsilon(node)};
  require(op.groups >= 1, "num_groups is {}, expected 1 or more", op.groups);
  Builder& build = node.build;
  // Opset 18 has a scale and a bias for each group, though some exporters gave them for each channel even
  // then.
  const std::optional<Shape>& scale = node.input(1)->type.shape;
  if (node.opset() >= 21 || (scale && differ(element_count(*scale), op.groups)))
    return {build.add(op, node.inputs())};
  Value* grouped = build.reshape(node.input(0), {0, op.groups, -1});
  return {shaped_like(build, build.add(op, {grouped, node.input(1), node.input(2)}), node.input(0))};
}

Lowered lp_norm(OnnxNode& node) {
  const int64_t p = node.integer("p").value_or(2);
  require(p == 1 || p == 2, "p is {}, expected 1 or 2", p);
  Builder& build = node.build;
  Value* x = node.input(0);
  Value* norm = build.add(ops::Reduce{.kind = p == 1 ? ops::Reduce::Kind::kL1 : ops::Reduce::Kind::kL2},
                          {x, build.integers({node.integer("axis").value_or(-1)})});
  // A vector of zeros stays as it is.
  Value* is_zero = build.binary(kEqual, norm, build.scalar(x->element(), 0));
  return {build.binary(kDiv, x, build.add(ops::Where{}, {is_zero, build.scalar(x->element(), 1), norm}))};
}

Lowered mean_variance_norm(OnnxNode& node) {
  Builder& build = node.build;
  Value* axes = build.integers(node.integers("axes").value_or(std::vector<int64_t>{0, 2, 3}));
  const auto mean = [&](Value* values) {
    return build.add(ops::Reduce{.kind = ops::Reduce::Kind::kMean}, {values, axes});
  };
  const ElementType element = node.input(0)->element();
  require(is_float(element), "the input is {}, expected floats", element);
  Value* x = build.cast(node.input(0), at_least_f32(element));
  Value* centred = build.binary(kSub, x, mean(x));
  Value* deviation = build.unary({UnaryFunction::kSqrt}, mean(build.binary(kMul, centred, centred)));
  Value* epsilon = build.scalar(x->element(), node.real("epsilon").value_or(1e-9F));
  return {build.cast(build.binary(kDiv, centred, build.binary(kAdd, deviation, epsilon)), element)};
}

constexpr OnnxOperator kNormalizationOperators[] = {
    {"BatchNormalization", 1, batch_norm, "Training mode is refused before opset 14."},
    {"GroupNormalization", 18, group_norm},
    {"Hardmax", 1, softmax<ops::Softmax::Kind::kHardmax>},
    {"InstanceNormalization", 1, instance_norm},
    {"LRN", 1, lower_directly<ops::Lrn>},
    {"LayerNormalization", 1, layer_norm},
    {"LogSoftmax", 1, softmax<ops::Softmax::Kind::kLogSoftmax>},
    {"LpNormalization", 1, lp_norm},
    {"MeanVarianceNormalization", 9, mean_variance_norm},
    {"RMSNormalization", 23, rms_norm},
    {"SimplifiedLayerNormalization", 1, simplified_layer_norm,
     "It is onnxruntime's, and not in the standard."},
    {"Softmax", 1, softmax<ops::Softmax::Kind::kSoftmax>},
    {"SkipLayerNormalization", 1, skip_layer_norm<false>, "", "com.microsoft"},
    {"SkipSimplifiedLayerNormalization", 1, skip_layer_norm<true>, "", "com.microsoft"},
};

}  // namespace

std::span<const OnnxOperator> normalization_operators() { return kNormalizationOperators; }

}  // namespace onnxplan::importer
