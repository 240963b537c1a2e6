#include "compiler/mutators/integer_nodes.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/integer/neighbourhoods.h"
#include "runtime/ops/normalization/softmax.h"

namespace onnxplan::compiler {
namespace {

template <class... Ops>
void visit_one_of(const Op& op, auto visit) {
  (..., (op.as<Ops>() ? visit(*op.as<Ops>()) : void()));
}

void visit_requantizing(const Op& op, auto visit) {
  using namespace ops;
  visit_one_of<IntegerConv, IntegerConvTranspose, IntegerLinear, IntegerMatMul, IntegerBinary,
               IntegerAveragePool, IntegerMean, IntegerResize, IntegerSoftmax, Requantize, FromFloat>(op,
                                                                                                      visit);
}

}  // namespace

Value* bytes_behind(const Value* value) {
  Value* bytes = producer<ops::ToFloat>(value).input();
  return bytes && is_byte(bytes->element()) && !bytes->type.quantization.is_per_channel() ? bytes : nullptr;
}

ops::IntegerOutput output_like(const Value* bytes) {
  return {bytes->element(), bytes->type.quantization.scale(), bytes->type.quantization.zero_point()};
}

bool has_format(const Value* bytes, const ops::IntegerOutput& output) {
  return bytes->element() == output.element && bytes->type.quantization == output.affine();
}

// Rounding keeps order, so clamping before it and after it give the same bytes.
std::optional<ops::IntegerOutput> clamped_by(ops::IntegerOutput output, const Activation& activation) {
  if (activation.is_identity()) return output;
  const bool is_relu = activation.function == UnaryFunction::kRelu;
  if (!is_relu && activation.function != UnaryFunction::kClip) return std::nullopt;
  const float low = is_relu ? 0 : activation.alpha;
  const float high = is_relu ? INFINITY : activation.beta;
  if (std::isnan(low) || std::isnan(high)) return std::nullopt;
  const int32_t highest = output.round(high / output.scale);
  output.low = std::min(output.round(low / output.scale), highest);
  output.high = highest;
  return output;
}

const ops::IntegerOutput* output_of(const Node* node) {
  const ops::IntegerOutput* output = nullptr;
  if (node) visit_requantizing(node->op, [&](const auto& op) { output = &op.output; });
  return output;
}

Value* with_output(Builder& build, const Node& node, const ops::IntegerOutput& output,
                   std::vector<Value*> inputs) {
  Op changed = node.op;
  visit_requantizing(node.op, [&](auto op) {
    op.output = output;
    changed = op;
  });
  return revise(build, node, changed, std::move(inputs)).output();
}

bool draws_on_neighbours(const Node& node) {
  if (const auto* pool = node.op.as<ops::Pool>()) return pool->kind == ops::Pool::Kind::kAverage;
  if (const auto* reduce = node.op.as<ops::Reduce>()) return reduce->kind == ops::Reduce::Kind::kMean;
  if (const auto* softmax = node.op.as<ops::Softmax>()) return softmax->kind == ops::Softmax::Kind::kSoftmax;
  const auto* resize = node.op.as<ops::Resize>();
  return resize && resize->mode == ops::Resize::Mode::kLinear && !resize->antialias &&
         resize->transform != ops::Resize::Transform::kCrop;
}

std::optional<IntegerLayer> IntegerLayer::of(const Node* node) {
  if (!node) return std::nullopt;
  if (const auto* op = node->op.as<ops::IntegerConv>()) return {{op->form.groups, op->form.layout}};
  if (const auto* op = node->op.as<ops::IntegerConvTranspose>()) return {{op->form.groups, op->form.layout}};
  return node->op.as<ops::IntegerLinear>() ? std::optional(IntegerLayer()) : std::nullopt;
}

}  // namespace onnxplan::compiler
