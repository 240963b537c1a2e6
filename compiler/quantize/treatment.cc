#include "compiler/quantize/treatment.h"

#include <algorithm>
#include <cmath>

#include "compiler/mutators/layer.h"
#include "compiler/quantize/movement.h"
#include "runtime/ops/generators/patterns.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/sampling/resize.h"

namespace onnxplan::compiler {
namespace {

bool is_f32(const Value* value) { return value && value->element() == ElementType::kF32; }

// The table is then weights like any others. Smaller ones tend to hold anchors and other exact numbers.
bool is_embedding(const Node& node) {
  constexpr size_t kFewestElements = 1 << 15;
  return node.op.as<ops::Gather>() && is_known_f32(node.input(0)) && node.input(0)->type.rank() == 2 &&
         node.input(0)->tensor().size() >= kFewestElements;
}

bool suits_bytes(UnaryFunction function) { return definition_of(function).place >= kernels::Place::kBytes; }

bool needs_exact_input(const Node& node, size_t operand) {
  if (const auto* cast = node.op.as<ops::Cast>()) return is_integer(cast->to);
  return node.op.as<ops::Range>() || (node.op.as<ops::Resize>() && operand > 0);
}

// Masks hold numbers such as -1e38, beside which everything else would round to 0.
bool is_moderate(const Tensor& constant) {
  constexpr float kLargest = 1e4F;
  const std::span<const float> values = constant.view<float>();
  return std::all_of(values.begin(), values.end(), [](float value) { return std::abs(value) < kLargest; });
}

}  // namespace

bool is_product(const Node& node) { return Layer::of(&node) || node.op.as<ops::MatMul>(); }

Treatments::Treatments(const Graph& graph) {
  data_.insert(graph.inputs().begin(), graph.inputs().end());
  for (const Node& node : graph.nodes()) {
    const auto is_data = [&](const Value* input) { return is_f32(input) && data_.contains(input); };
    if (is_product(node) || is_embedding(node) ||
        std::any_of(node.inputs.begin(), node.inputs.end(), is_data)) {
      data_.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    const bool passes_it_on = exact_.contains(node->output()) && !is_product(*node);
    for (size_t operand = 0; operand < node->inputs.size(); ++operand) {
      if (is_f32(node->input(operand)) && (passes_it_on || needs_exact_input(*node, operand))) {
        exact_.insert(node->input(operand));
      }
    }
  }
}

bool Treatments::may_be_rounded(const Value* value) const {
  if (!is_f32(value)) return false;
  return value->is_known() ? is_moderate(value->tensor()) : data_.contains(value);
}

size_t Treatments::computed_inputs(const Node& node) const {
  if (const auto* unary = node.op.as<ops::Unary>()) return suits_bytes(unary->function.function) ? 1 : 0;
  if (const auto* binary = node.op.as<ops::Binary>()) {
    // With a scalar it is a function of one byte.
    if (scalar_of(node.input(1))) return binary->function <= BinaryFunction::kPRelu ? 1 : 0;
    return binary->function <= BinaryFunction::kMul ? 2 : 0;
  }
  if (node.op.as<ops::MatMul>()) return 2;
  // Scores that a mask was applied to are as wide as the mask.
  const Node* before = node.input(0) ? node.input(0)->producer : nullptr;
  if (node.op.as<ops::Softmax>() && before && (before->op.as<ops::Where>() || before->op.as<ops::Binary>()) &&
      of(*before).kind == Treatment::Kind::kStaysFloat) {
    return 0;
  }
  return draws_on_neighbours(node) ? 1 : 0;
}

Treatment Treatments::of(const Node& node) const {
  if (!is_f32(node.output()) || node.output()->is_known()) return {};
  if (Layer::of(&node)) return {Treatment::Kind::kComputes, 1};
  if (exact_.contains(node.output())) return {};
  const size_t picked = picked_inputs(node);
  const size_t count = picked > 0 ? picked : computed_inputs(node);
  const auto is_fit = [&](const Value* input) { return may_be_rounded(input); };
  if (count == 0 || !std::all_of(node.inputs.begin(), node.inputs.begin() + count, is_fit)) return {};
  if (node.op.as<ops::Binary>() && !may_be_rounded(node.input(1))) return {};
  if (is_embedding(node)) return {Treatment::Kind::kEmbeds, 1};
  return {picked > 0 ? Treatment::Kind::kPicks : Treatment::Kind::kComputes, count};
}

}  // namespace onnxplan::compiler
