#include "compiler/mutators/backend/half_needs.h"

#include <algorithm>
#include <ranges>

#include "compiler/mutators/backend/half_range.h"
#include "runtime/ops/control/control_flow.h"
#include "runtime/ops/elementwise/elementwise.h"
#include "runtime/ops/indexing/gather.h"
#include "runtime/ops/windows/conv.h"

namespace onnxplan::compiler {
namespace {

using enum Need;

// A factor up to this leaves the rounding of faint numbers, 3e-8, far below anything that matters.
constexpr float kHarmlessGain = 1024;

Need need_of(Effect effect) {
  switch (effect) {
    case Effect::kSteep:
    case Effect::kRounds:
    case Effect::kRanks: return kFine;
    case Effect::kPhase: return kAngle;
    case Effect::kShifts:
    case Effect::kJumps:
    case Effect::kDecides: return kExact;
    default: return kRough;
  }
}

bool magnifies(const Node& node) {
  if (node.op.signature().has_weights)
    return !node.input(ops::kWeights)->is_constant() ||
           largest_in(node.input(ops::kWeights)) > kHarmlessGain * largest_in(node.input(ops::kBias));
  const auto* binary = node.op.as<ops::Binary>();
  const bool divides = binary && binary->function == kernels::BinaryFunction::kDiv;
  const Precision precision = node.op.traits().precision;
  return is_layer(node) || precision == Precision::kRescales || precision == Precision::kNormalizes ||
         std::ranges::any_of(node.inputs, [&](const Value* input) {
           const float factor = largest_in(input);
           return factor > kHarmlessGain || (divides && factor > 0 && factor < 1 / kHarmlessGain);
         });
}

}  // namespace

bool is_layer(const Node& node) {
  // A list of sizes or positions has one axis.
  if (node.op.as<ops::Gather>()) return node.input(0)->is_constant() && node.input(0)->type.rank() > 1;
  return node.op.traits().precision == Precision::kLayer;
}

Need own_need(const Node& node, size_t operand) {
  if (node.op.traits().role == Role::kReadsShape) return kRough;
  const Effect effect = node.op.effect(operand);
  if (effect == Effect::kRanks || effect == Effect::kRounds) return kFine;
  if (!is_float(node.output()->element())) return kExact;
  Need need = need_of(definition_of(node.op.activation().function).effect);
  // Near a pole every operand counts, but a constant stays as far from one as it is.
  for (size_t other = 0; other < node.inputs.size(); ++other) {
    if (node.op.effect(other) == Effect::kSteep && node.input(other) && !node.input(other)->is_constant())
      need = std::max(need, kFine);
  }
  return effect == Effect::kSteep ? need : std::max(need, need_of(effect));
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
    if (!node.op.as<ops::Loop>()) return most;
    for (const Value* input : body.inputs()) most = most.joined(demand_on(input));
    return most.joined({kFine, true});
  };
  for (std::optional<Demand> traced; traced != on_outputs();) trace(body, traced.emplace(on_outputs()));
  // The two lists of inputs end alike.
  for (size_t back = 1; back <= std::min(node.inputs.size(), body.inputs().size()); ++back)
    raise(node.inputs[node.inputs.size() - back], demand_on(body.inputs()[body.inputs().size() - back]));
}

void HalfNeeds::trace_step(const Node& node) {
  if (node.op.traits().role == Role::kReadsShape) return;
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
