// Chooses what an f16 plan may run in f16. The marks spread forward from the layers, so that arithmetic on
// sizes, which needs every digit, never gets one.
#include "compiler/mutators/backend/half_precision.h"

#include <algorithm>
#include <cmath>

#include "compiler/mutators/mutators.h"
#include "compiler/mutators/rewrite.h"
#include "runtime/exec/precision.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::compiler {
namespace {

constexpr float kSmallestNormalHalf = 1.0F / 16384;

constexpr std::string_view kLayers[] = {"Attention", "Conv", "ConvTranspose", "Linear", "MatMul"};
// Their results are small whatever comes in.
constexpr std::string_view kNormalizers[] = {"GroupNormalization", "LayerNormalization", "Softmax"};
constexpr std::string_view kFollowers[] = {"BatchNormalization",
                                           "Binary",
                                           "Concat",
                                           "GroupNormalization",
                                           "LayerNormalization",
                                           "Pad",
                                           "Pool",
                                           "Reduce",
                                           "Resize",
                                           "Softmax",
                                           "Unary",
                                           "Where"};

bool is_among(const Node& node, std::span<const std::string_view> names) {
  return std::ranges::find(names, node.op.signature().name) != names.end();
}

bool is_f32(const Value* value) { return value && value->element() == ElementType::kF32; }

// A mask's -1e38 would become infinite, and an epsilon of 1e-12 zero.
bool is_out_of_range(const Value* value) {
  if (!is_f32(value) || !value->is_constant()) return false;
  float largest = 0;
  for (const float number : value->tensor().view<float>())
    largest = std::isfinite(number) ? std::max(largest, std::abs(number)) : largest;
  return largest > kLargestHalf || (largest > 0 && largest < kSmallestNormalHalf);
}

// These take ordinary numbers past f16's range.
bool stretches_range(const Node& node) {
  if (const auto* unary = node.op.as<ops::Unary>()) {
    using enum ops::UnaryFunction;
    const ops::UnaryFunction function = unary->function.function;
    return function == kExp || function == kReciprocal || function == kSinh || function == kCosh;
  }
  if (const auto* binary = node.op.as<ops::Binary>()) {
    return binary->function == ops::BinaryFunction::kPow ||
           (binary->function == ops::BinaryFunction::kMul && node.input(0) == node.input(1));
  }
  using enum ops::Reduce::Kind;
  const auto* reduce = node.op.as<ops::Reduce>();
  return reduce && reduce->kind != kMean && reduce->kind != kMax && reduce->kind != kMin;
}

bool reads_any(const Node& node, auto matches) {
  for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
    if (is_f32(node.inputs[operand]) && narrows_operand(node.op, operand) && matches(node.inputs[operand]))
      return true;
  }
  return false;
}

bool may_follow(const Node& node) {
  const Role role = node.op.signature().role;
  return role == Role::kReshapes || role == Role::kMoves || is_among(node, kFollowers);
}

// Not a list of sizes or positions, which has one axis.
bool looks_up_rows(const Node& node) {
  return node.op.as<ops::Gather>() && node.input(0)->is_constant() && node.input(0)->type.rank() > 1;
}

bool is_read_as_half(const Use& use) {
  return use.node && use.node->hints.half && narrows_operand(use.node->op, use.operand);
}

}  // namespace

void mark_half_precision(Graph& graph, const Nodes& kept_in_f32) {
  std::unordered_set<const Value*> learned;  // What follows from a layer.
  std::unordered_set<const Value*> wide;     // What may lie outside f16's range.
  for (Node& node : graph.nodes()) {
    for (const std::unique_ptr<Graph>& body : node.bodies) mark_half_precision(*body, kept_in_f32);
    if (!is_f32(node.output())) continue;

    const bool is_layer = is_among(node, kLayers) || looks_up_rows(node);
    const bool is_learned =
        is_layer || reads_any(node, [&](const Value* in) { return learned.contains(in); });
    const bool is_wide = stretches_range(node) || reads_any(node, is_out_of_range) ||
                         (!is_layer && reads_any(node, [&](const Value* in) { return wide.contains(in); }));
    node.hints.half =
        is_learned && !is_wide && (is_layer || may_follow(node)) && !kept_in_f32.contains(&node);

    if (is_learned) learned.insert(node.outputs.begin(), node.outputs.end());
    if (is_wide && !is_layer && !is_among(node, kNormalizers))
      wide.insert(node.outputs.begin(), node.outputs.end());
  }
}

void store_half_weights(Graph& graph) {
  for_each_node(graph, [](Graph& /*owner*/, Node& node) {
    for (Value* input : node.inputs) {
      if (is_f32(input) && input->is_constant() && input->uses.front().node == &node)
        input->stored_as_half = std::ranges::all_of(input->uses, is_read_as_half);
    }
  });
}

}  // namespace onnxplan::compiler
