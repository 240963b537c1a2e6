#include "onnx_import/families.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/normalization/batch_norm.h"
#include "runtime/ops/normalization/layer_norm.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::importer {
namespace {

using enum kernels::BinaryFunction;
using kernels::UnaryFunction;

float read_epsilon(OnnxNode& node) { return node.real("epsilon").value_or(1e-5F); }

template <ops::Softmax::Kind Kind>
Lowered softmax(OnnxNode& node) {
  const bool flattens = node.opset() < 13;
  ops::Softmax op{.kind = Kind, .axis = node.integer("axis").value_or(flattens ? 1 : -1)};
  const bool is_last = op.axis == -1 || node.input(0)->type.has_rank(static_cast<size_t>(op.axis) + 1);
  op.through_last_axis = flattens && !is_last;
  return {node.build.add(op, node.inputs())};
}

// Normalizes by the batch's own statistics, and also returns the running ones, updated.
Lowered batch_norm_in_training(OnnxNode& node, const ops::BatchNorm& op, float momentum) {
  Builder& build = node.build;
  Value* planes = build.reshape(node.input(0), {0, 0, -1});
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
  return {build.add(op, {node.input(0), node.input(1), node.input(2), mean, variance}),
          blend(node.input(3), mean), blend(node.input(4), variance)};
}

Lowered batch_norm(OnnxNode& node) {
  const ops::BatchNorm op{.epsilon = read_epsilon(node)};
  const float momentum = node.real("momentum").value_or(0.9F);
  if (node.flag("training_mode", false)) return batch_norm_in_training(node, op, momentum);
  if (node.output_count() > 1) unsupported("training mode is not supported before opset 14");
  Builder& build = node.build;
  // Some exporters wrote spatial = 0 beside statistics that are per channel all the same.
  if (node.flag("spatial", true) || node.input(1)->type.has_rank(1)) return {build.add(op, node.inputs())};

  // Each element of an image has statistics of its own, as if it were a channel.
  std::vector<Value*> flat{build.add(ops::Flatten{}, {node.input(0)})};
  for (size_t index = 1; index < 5; ++index) flat.push_back(build.reshape(node.input(index), {-1}));
  return {build.add(ops::Reshape{.allow_zero = true}, {build.add(op, flat), build.shape_of(node.input(0))})};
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

constexpr OnnxOperator kOperators[] = {
    {"BatchNormalization", 1, batch_norm, "Training mode is refused before opset 14."},
    {"Hardmax", 1, softmax<ops::Softmax::Kind::kHardmax>},
    {"LayerNormalization", 1, layer_norm},
    {"LogSoftmax", 1, softmax<ops::Softmax::Kind::kLogSoftmax>},
    {"RMSNormalization", 23, rms_norm},
    {"Softmax", 1, softmax<ops::Softmax::Kind::kSoftmax>},
};

}  // namespace

std::span<const OnnxOperator> normalization_operators() { return kOperators; }

}  // namespace onnxplan::importer
