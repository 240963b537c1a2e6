#include "compiler/mutators/backend/half_needs.h"

#include <algorithm>
#include <ranges>

#include "compiler/mutators/backend/half_range.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/normalization/softmax.h"
#include "runtime/ops/reductions/reduce.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::compiler {
namespace {

using enum Need;

// A factor up to this leaves the rounding of faint numbers, 3e-8, far below anything that matters.
constexpr float kHarmlessGain = 1024;

bool is_named(const Node& node, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, node.op.signature().name) != names.end();
}

Need need_of(kernels::UnaryFunction function) {
  using enum kernels::UnaryFunction;
  switch (function) {
    case kThresholdedRelu:
    case kShrink:
    case kSign:
    case kFloor:
    case kCeil:
    case kRound: return kExact;
    case kSin:
    case kCos:
    case kTan: return kAngle;
    // These have a pole or an edge, which rounding could reach.
    case kReciprocal:
    case kSqrt:
    case kLog:
    case kLog1p:
    case kAsin:
    case kAcos:
    case kAcosh:
    case kAtanh: return kFine;
    default: return kRough;
  }
}

Need need_of(const ops::Binary& binary, const Node& node) {
  using enum kernels::BinaryFunction;
  switch (binary.function) {
    case kAdd:
    case kSub:
    case kMul:
    case kMin:
    case kMax:
    case kPRelu: return kRough;
    case kDiv: return node.input(1)->is_constant() ? kRough : kFine;
    case kMod:
    case kFmod: return kExact;
    default: return kFine;
  }
}

bool is_position(const Node& node, size_t operand) {
  if (is_named(node, {"GridSample", "RoiAlign", "MaxRoiPool", "Resize"})) return operand > 0;
  if (is_named(node, {"DeformConv"})) return operand == 2;
  return is_named(node, {"Range", "OneHot", "Unique", "BitCast"});
}

// Rounding keeps numbers in order, so it changes these only between near-ties.
bool only_ranks_or_rounds(const Node& node) {
  const auto* softmax = node.op.as<ops::Softmax>();
  return is_named(node, {"ArgExtreme", "TopK", "Multinomial", "FromFloat", "Quantize", "DynamicQuantize"}) ||
         (softmax && softmax->kind == ops::Softmax::Kind::kHardmax);
}

bool magnifies(const Node& node) {
  if (node.op.signature().has_weights)
    return !node.input(ops::kWeights)->is_constant() ||
           largest_in(node.input(ops::kWeights)) > kHarmlessGain * largest_in(node.input(ops::kBias));
  const auto* binary = node.op.as<ops::Binary>();
  const bool divides = binary && binary->function == kernels::BinaryFunction::kDiv;
  return is_layer(node) ||
         is_named(node, {"BatchNormalization", "GroupNormalization", "LayerNormalization"}) ||
         std::ranges::any_of(node.inputs, [&](const Value* input) {
           const float factor = largest_in(input);
           return factor > kHarmlessGain || (divides && factor > 0 && factor < 1 / kHarmlessGain);
         });
}

}  // namespace

bool is_layer(const Node& node) {
  // A list of sizes or positions has one axis.
  if (node.op.as<ops::Gather>()) return node.input(0)->is_constant() && node.input(0)->type.rank() > 1;
  return is_named(node, {"Attention", "Conv", "ConvTranspose", "Linear", "MatMul"});
}

Need own_need(const Node& node, size_t operand) {
  if (node.op.signature().role == Role::kReadsShape) return kRough;
  if (only_ranks_or_rounds(node)) return kFine;
  if (!is_float(node.output()->element()) || is_position(node, operand)) return kExact;
  const auto* reduce = node.op.as<ops::Reduce>();
  if (reduce && reduce->kind == ops::Reduce::Kind::kLogSum) return kFine;
  const auto* binary = node.op.as<ops::Binary>();
  return std::max(need_of(function_of(node).function), binary ? need_of(*binary, node) : kRough);
}

HalfNeeds::Demand HalfNeeds::demand_on(const Value* value) const {
  const auto found = demands_.find(value);
  return found != demands_.end() ? found->second : Demand{};
}

void HalfNeeds::raise(const Value* value, Demand demand) {
  if (value && is_float(value->element())) demands_[value] = demand_on(value).joined(demand);
}

HalfNeeds::Demand HalfNeeds::after(const Node& node) const {
  Demand most;
  for (const Value* output : node.outputs) most = most.joined(demand_on(output));
  return most;
}

void HalfNeeds::trace(const Graph& graph, Demand on_outputs) {
  for (const Value* output : graph.outputs()) raise(output, on_outputs);
  for (const Node& node : std::views::reverse(graph.nodes())) {
    if (node.bodies.empty()) trace_step(node);
    for (const std::unique_ptr<Graph>& body : node.bodies) trace_body(node, *body);
  }
}

// A loop's outputs come back as its inputs, and what it carries may grow by many small steps.
void HalfNeeds::trace_body(const Node& node, const Graph& body) {
  const auto on_outputs = [&] {
    Demand most = after(node);
    if (!is_named(node, {"Loop"})) return most;
    for (const Value* input : body.inputs()) most = most.joined(demand_on(input));
    return most.joined({kFine, true});
  };
  for (std::optional<Demand> traced; traced != on_outputs();) trace(body, traced.emplace(on_outputs()));
  // The two lists of inputs end alike.
  for (size_t back = 1; back <= std::min(node.inputs.size(), body.inputs().size()); ++back)
    raise(node.inputs[node.inputs.size() - back], demand_on(body.inputs()[body.inputs().size() - back]));
}

void HalfNeeds::trace_step(const Node& node) {
  if (node.op.signature().role == Role::kReadsShape) return;
  const Demand later = after(node);
  const bool is_magnified = magnifies(node);
  for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
    const Need own = own_need(node, operand);
    Demand demand{std::max(own, later.need), later.is_exposed || is_magnified || own != kRough};
    if (node.op.signature().has_weights && operand == ops::kResidual) {
      // The layers of a long residual stream would otherwise all stay f32.
      demand = {demand.need > kFine ? kFine : kRough, later.is_exposed};
    } else if (is_layer(node)) {
      demand = {kRough, is_magnified};
    }
    raise(node.inputs[operand], demand);
  }
}

}  // namespace onnxplan::compiler
